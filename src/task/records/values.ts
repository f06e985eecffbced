/** Values as JSON. Whatever JSON would quietly change or drop is refused, and bigints and -0 are kept. */

import { JobError } from '../../job/error';
import { MAX_DEPTH } from '../limits';
import { type ByteWriter, Stops } from './bytes';
import { ShapedJson, smallInteger } from './json-shapes';
import { parseExactly, parseJson } from './parse-json';

const QUOTE = 0x22;
const COMMA = 0x2c;
const SPACE = 0x20;
const NEEDS_ESCAPE = new Stops((character) => character < ' ' || character === '"' || character === '\\');

/** What a value is, for a message. */
export function kindOf(value: unknown): string {
  if (value === undefined || value === null || typeof value === 'number') return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  return isPlainObject(value) ? 'an object' : `an instance of ${value.constructor?.name}`;
}

export function badValue(value: unknown): JobError {
  return new JobError(
    `cannot emit ${kindOf(value)}, as a value or inside one: it would not arrive unchanged`,
    'Values are strings, finite numbers, bigints, booleans, null, arrays and plain objects.',
  );
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new JobError(`a value contains itself, or is nested over ${MAX_DEPTH} levels deep`);
}

export function writeNumber(out: ByteWriter, number: number): void {
  if (number > 0 && number < 2 ** 31 && Number.isInteger(number)) {
    let rest = number | 0;
    let digits = 1;
    for (let bound = 10; bound <= rest; bound *= 10) digits++;
    const bytes = out.reserve(digits);
    out.length += digits;
    for (let at = out.length - 1; rest > 0; rest = (rest / 10) | 0) bytes[at--] = 0x30 + (rest % 10);
  } else if (!Number.isFinite(number)) throw badValue(number);
  else out.ascii(Object.is(number, -0) ? '-0' : String(number));
}

function writeString(out: ByteWriter, text: string): void {
  const start = out.length;
  out.byte(QUOTE);
  if (out.text(text, 0, NEEDS_ESCAPE) === text.length) out.byte(QUOTE);
  else {
    out.length = start;
    out.utf8(JSON.stringify(text));
  }
}

let bigintsWritten = 0;

function write(out: ByteWriter, value: unknown, bigintSuffix: string, depth: number): void {
  if (typeof value === 'number') writeNumber(out, value);
  else if (typeof value === 'string') writeString(out, value);
  else if (Array.isArray(value)) {
    checkDepth(depth);
    out.byte(0x5b);
    for (let i = 0; i < value.length; i++) {
      if (i > 0) out.byte(COMMA);
      write(out, value[i], bigintSuffix, depth + 1);
    }
    out.byte(0x5d);
  } else if (isPlainObject(value)) {
    checkDepth(depth);
    out.byte(0x7b);
    const start = out.length;
    for (const name in value) {
      if (out.length > start) out.byte(COMMA);
      writeString(out, name);
      out.byte(0x3a);
      write(out, value[name], bigintSuffix, depth + 1);
    }
    out.byte(0x7d);
  } else if (typeof value === 'boolean' || value === null) out.ascii(String(value));
  else if (typeof value === 'bigint') {
    bigintsWritten++;
    out.ascii(value + bigintSuffix);
  } else throw badValue(value);
}

/** Standard JSON, for an output file. A bigint is written as its digits. */
export function writeJson(out: ByteWriter, value: unknown): void {
  write(out, value, '', 1);
}

/** JSON for `readValue`. A bigint ends in `E0`, and a value that holds one ends in a space. */
export function writeValue(out: ByteWriter, value: unknown): void {
  const before = bigintsWritten;
  write(out, value, 'E0', 1);
  if (bigintsWritten !== before) out.byte(SPACE);
}

const shaped = new ShapedJson(parseJson);

/** Reads back what `writeValue` wrote at `text[start..end)`. */
export function readValue(text: string, start: number, end: number): unknown {
  const number = smallInteger(text, start, end);
  if (number !== undefined) return number;
  const last = text.charCodeAt(end - 1);
  if (last === QUOTE) {
    const inner = text.slice(start + 1, end - 1);
    if (!inner.includes('\\')) return inner;
  }
  const json = text.slice(start, end);
  if (last !== SPACE) return shaped.parse(json);
  return parseExactly(json, (token) => (token.endsWith('E0') ? token.slice(0, -2) : undefined));
}
