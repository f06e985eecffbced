/**
 * Reads JSON records several times as fast as JSON.parse, where they repeat a few shapes, as a job's records do.
 * A shape is one record's names and nesting, compiled to a pattern that captures the values and a literal that
 * takes them. A pattern accepts only plain values: no escape, and no integer that could be past 2^53.
 */
import { detached } from './detached';
import { propertyName } from './literals';

const MAX_SHAPES = 4;
/** Names and values in one shape. */
const MAX_PARTS = 200;
const MAX_SAMPLE = 8192;
/** Compiling costs as much as reading some hundreds of records, so each lesson waits twice as long as the last. */
const FIRST_LESSON = 256;
/** A shape is forgotten if it fitted fewer than one record for this many that none did. */
const MISSES_PER_HIT = 4;

const SCALAR = String.raw`(?:"([^"\\\0-\x1f]*)"|(-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null))`;

interface Shape {
  pattern: RegExp;
  build(captures: RegExpExecArray): unknown;
  hits: number;
}

/** The number at `text[start..end)` if it is a few digits and no more, which is quicker to add up than to convert. */
export function smallInteger(text: string, start: number, end: number): number | undefined {
  if (end - start > 9) return undefined;
  let number = 0;
  for (let at = start; at < end; at++) {
    const digit = text.charCodeAt(at) - 0x30;
    if (digit < 0 || digit > 9) return undefined;
    number = number * 10 + digit;
  }
  return number;
}

function scalar(quoted: string | undefined, token: string): unknown {
  if (quoted !== undefined) return detached(quoted);
  if (token.charCodeAt(0) <= 0x39) return smallInteger(token, 0, token.length) ?? Number(token);
  return token === 'null' ? null : token === 'true';
}

/** Undefined for a sample that is too large. */
function compile(sample: unknown): Shape | undefined {
  let parts = 0;
  let captures = 0;
  /** Gives the pattern and the literal. */
  function describe(value: unknown): [string, string] {
    if (++parts > MAX_PARTS) return ['', ''];
    if (typeof value !== 'object' || value === null) return [SCALAR, `scalar(m[${++captures}], m[${++captures}])`];
    const isArray = Array.isArray(value);
    const fields = Object.entries(value).map(([name, field]) => {
      const [pattern, literal] = describe(field);
      if (isArray) return [pattern, literal];
      return [
        `${JSON.stringify(name).replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}: ?${pattern}`,
        `${propertyName(name)}: ${literal}`,
      ];
    });
    const [open, close] = isArray ? '[]' : '{}';
    return [
      `\\${open}${fields.map(([pattern]) => pattern).join(', ?')}\\${close}`,
      `${open}${fields.map(([, literal]) => literal).join(', ')}${close}`,
    ];
  }
  const [pattern, literal] = describe(sample);
  if (parts > MAX_PARTS) return undefined;
  const build = new Function('scalar', `return (m) => (${literal});`)(scalar);
  return { pattern: new RegExp(`^${pattern}$`), build, hits: 0 };
}

export class ShapedJson {
  private shapes: Shape[] = [];
  private misses = 0;
  private nextLesson = FIRST_LESSON;

  /** `parseAny` reads the records that fit no shape. */
  constructor(private readonly parseAny: (json: string) => unknown) {}

  parse(json: string): unknown {
    for (const shape of this.shapes) {
      const captures = shape.pattern.exec(json);
      if (!captures) continue;
      shape.hits++;
      return shape.build(captures);
    }
    const value = this.parseAny(json);
    if (++this.misses === this.nextLesson) this.learn(json, value);
    return value;
  }

  private learn(json: string, value: unknown): void {
    this.shapes = this.shapes.filter(({ hits }) => hits * MISSES_PER_HIT >= this.misses).slice(0, MAX_SHAPES - 1);
    for (const shape of this.shapes) shape.hits = 0;
    const shape = json.length <= MAX_SAMPLE ? compile(value) : undefined;
    if (shape?.pattern.test(json)) this.shapes.unshift(shape);
    this.misses = 0;
    this.nextLesson *= 2;
  }
}
