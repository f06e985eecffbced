/** Values as JSON. Whatever JSON would quietly change or drop is refused, and bigints, -0 and bare objects are kept. */

import { JobError } from '../../job/error';
import { MAX_DEPTH } from '../limits';
import { type ByteWriter, Stops } from './bytes';
import { ShapedJson, smallInteger } from './json-shapes';
import { BARE_MARK, parseExactly, parseJson } from './parse-json';

const QUOTE = 0x22;
const COMMA = 0x2c;
const SPACE = 0x20;
const BIGINT_MARK = 'E0';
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

/** Made by `Object.create(null)`, so that a word such as `constructor` is not found in it. */
export function isBare(value: object): boolean {
  return Object.getPrototypeOf(value) === null;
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

let marksWritten = 0;

function write(out: ByteWriter, value: unknown, isMarked: boolean, depth: number): void {
  if (typeof value === 'number') writeNumber(out, value);
  else if (typeof value === 'string') writeString(out, value);
  else if (Array.isArray(value)) {
    checkDepth(depth);
    out.byte(0x5b);
    for (let i = 0; i < value.length; i++) {
      if (i > 0) out.byte(COMMA);
      write(out, value[i], isMarked, depth + 1);
    }
    out.byte(0x5d);
  } else if (isPlainObject(value)) {
    checkDepth(depth);
    out.byte(0x7b);
    if (isMarked && isBare(value)) mark(out, BARE_MARK);
    const start = out.length;
    for (const name in value) {
      if (out.length > start) out.byte(COMMA);
      writeString(out, name);
      out.byte(0x3a);
      write(out, value[name], isMarked, depth + 1);
    }
    out.byte(0x7d);
  } else if (typeof value === 'boolean' || value === null) out.ascii(String(value));
  else if (typeof value === 'bigint') {
    out.ascii(String(value));
    if (isMarked) mark(out, BIGINT_MARK);
  } else throw badValue(value);
}

function mark(out: ByteWriter, text: string): void {
  marksWritten++;
  out.ascii(text);
}

/** Standard JSON, for an output file. A bigint is written as its digits. */
export function writeJson(out: ByteWriter, value: unknown): void {
  write(out, value, false, 1);
}

/** JSON for `readValue`. Marks end a bigint and open a bare object, and a value that has one ends in a space. */
export function writeValue(out: ByteWriter, value: unknown): void {
  const before = marksWritten;
  write(out, value, true, 1);
  if (marksWritten !== before) out.byte(SPACE);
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
  return parseExactly(json, (token) => (token.endsWith(BIGINT_MARK) ? token.slice(0, -BIGINT_MARK.length) : undefined));
}
