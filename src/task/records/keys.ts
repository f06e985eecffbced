/**
 * Keys as bytes that sort as the keys do, and hold no tab or line break.
 *
 *   string  UTF-8, with each byte b up to 0x0E written as 0x0E, 0x40 + b
 *   number  0x0C, then 16 hex digits of its bits, arranged to sort
 *   tuple   0x0B before each field
 *
 * In a shuffle line the key may be followed by 0x08 and a field that orders the values. A tab ends both.
 */
import { JobError, quote } from '../../job/error';
import type { Key } from '../../job/types';
import { ByteWriter, indexOrEnd, Stops, TAB } from './bytes';
import { kindOf } from './values';

export const ORDER_MARK = 0x08;
const FIELD_MARK = 0x0b;
const NUMBER_MARK = 0x0c;
export const ESCAPE = 0x0e;
export const ESCAPE_SHIFT = 0x40;

const ESCAPED = new Stops((character) => character.charCodeAt(0) <= ESCAPE);
const HEX = Buffer.from('0123456789abcdef');
const bits = new DataView(new ArrayBuffer(8));
const scratch = new ByteWriter();

function writeString(out: ByteWriter, text: string): void {
  for (let at = out.text(text, 0, ESCAPED); at < text.length; at = out.text(text, at + 1, ESCAPED)) {
    const code = text.charCodeAt(at);
    if (code > ESCAPE) throw halfPairError('key', text);
    out.byte(ESCAPE);
    out.byte(ESCAPE_SHIFT + code);
  }
}

export function halfPairError(what: string, text: string): JobError {
  return new JobError(
    `the ${what} ${quote(text)} holds half a surrogate pair, which UTF-8 cannot carry`,
    'An emoji or a rare character was cut in two. Split strings with [...text], not by index.',
  );
}

function writeHex(out: ByteWriter, word: number, digits: number): void {
  const bytes = out.reserve(digits);
  const start = out.length;
  out.length += digits;
  for (let at = start + digits - 1, rest = word; at >= start; at--, rest >>= 4) bytes[at] = HEX[rest & 15]!;
}

function writeNumber(out: ByteWriter, number: number): void {
  bits.setFloat64(0, number === 0 ? 0 : number);
  // Negative numbers have every bit flipped, and the others only the sign.
  const flip = number < 0 ? -1 : 0;
  out.byte(NUMBER_MARK);
  writeHex(out, bits.getInt32(0) ^ (flip | 0x80000000), 8);
  writeHex(out, bits.getInt32(4) ^ flip, 8);
}

function badKey(found: string): JobError {
  return new JobError(`cannot use ${found} as a key`, 'A key is a string, a finite number, or an array of those.');
}

function isField(field: unknown): field is string | number {
  return typeof field === 'string' || Number.isFinite(field);
}

export function checkKey(key: unknown): asserts key is Key {
  if (isField(key)) return;
  if (!Array.isArray(key)) throw badKey(kindOf(key));
  if (key.length === 0) throw badKey('an empty array');
  for (const field of key) if (!isField(field)) throw badKey(`an array that holds ${kindOf(field)}`);
}

function writeField(out: ByteWriter, field: string | number): void {
  if (typeof field === 'string') writeString(out, field);
  else writeNumber(out, field);
}

export function writeKey(out: ByteWriter, key: unknown): void {
  if (typeof key === 'string') {
    writeString(out, key);
    return;
  }
  checkKey(key);
  if (typeof key !== 'object') writeField(out, key);
  else {
    for (const field of key) {
      out.byte(FIELD_MARK);
      writeField(out, field);
    }
  }
}

/** Appends the field that orders a key's values. It is never read back. */
export function writeOrder(out: ByteWriter, order: unknown, descending: boolean): void {
  out.byte(ORDER_MARK);
  if (!descending) {
    writeKey(out, order);
    return;
  }
  scratch.length = 0;
  writeKey(scratch, order);
  scratch.byte(TAB);
  for (let i = 0; i < scratch.length; i++) writeHex(out, ~scratch.bytes[i]!, 2);
}

function readHex(text: string, start: number): number {
  let word = 0;
  for (let at = start; at < start + 8; at++) {
    const code = text.charCodeAt(at);
    word = (word << 4) | ((code & 15) + 9 * (code >> 6));
  }
  return word;
}

function readField(text: string): string | number {
  if (text === '') return text;
  if (text.charCodeAt(0) === NUMBER_MARK) {
    const high = readHex(text, 1);
    const flip = high < 0 ? 0 : -1;
    bits.setInt32(0, high ^ (flip | 0x80000000));
    bits.setInt32(4, readHex(text, 9) ^ flip);
    return bits.getFloat64(0);
  }
  if (text.indexOf('\x0e') < 0) return text;
  return text.replace(/\cN./g, (pair) => String.fromCharCode(pair.charCodeAt(1) - ESCAPE_SHIFT));
}

export function readKey(text: string): Key {
  if (text === '' || text.charCodeAt(0) !== FIELD_MARK) return readField(text);
  const fields = [];
  for (let start = 1, end = 0; end < text.length; start = end + 1) {
    end = indexOrEnd(text, '\x0b', start);
    fields.push(readField(text.slice(start, end)));
  }
  return fields;
}

/**
 * Four bytes of a shuffle line's key as a number that sorts as they do if unsigned, with zeros from its tab on.
 * No key holds a zero byte, so a last byte of zero means that the key has ended.
 */
export function keyWord(line: DataView, at: number): number {
  const word = line.getInt32(at);
  const zeroed = word ^ 0x09090909;
  const bitsBeforeTab = Math.clz32(~(((zeroed & 0x7f7f7f7f) + 0x7f7f7f7f) | zeroed | 0x7f7f7f7f));
  // In two halves, since a shift by 32 is none.
  return word & ~((-1 >>> (bitsBeforeTab >> 1)) >>> (bitsBeforeTab >> 1));
}

/** Hadoop's hash of a Text key, over the key at `start` with its escapes undone and without its order field. */
export function partitionOf(bytes: Uint8Array, start: number, partitions: number): number {
  let hash = 1;
  for (let at = start; bytes[at]! > TAB; at++) {
    const byte = bytes[at] === ESCAPE ? bytes[++at]! - ESCAPE_SHIFT : bytes[at]!;
    hash = (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0;
  }
  return (hash & 0x7fffffff) % partitions;
}

/** Holds keys to the shape of the first, since 1 and '1' would otherwise be two keys that print alike. */
export class KeyShape {
  name: string | undefined;
  private fields: string[] = [];
  private isString = false;

  constructor(private readonly what: string) {}

  check(key: unknown): void {
    if (!(this.isString && typeof key === 'string') && !this.fits(key)) this.adopt(key);
  }

  private fits(key: unknown): boolean {
    if (!Array.isArray(key)) return typeof key === 'number' && this.name === 'number';
    const { fields } = this;
    if (key.length !== fields.length) return false;
    for (let i = 0; i < fields.length; i++) if (typeof key[i] !== fields[i]) return false;
    return true;
  }

  private adopt(key: unknown): void {
    checkKey(key);
    const fields = typeof key === 'object' ? key.map((field) => typeof field) : [];
    const name = typeof key === 'object' ? `[${fields.join(', ')}]` : typeof key;
    if (this.name) throw mixedShapesError(this.what, this.name, name);
    this.name = name;
    this.fields = fields;
    this.isString = name === 'string';
  }
}

export function mixedShapesError(what: string, first: string, second: string): JobError {
  return new JobError(
    `the ${what} of one step must have one shape, but there are both ${first} and ${second}`,
    'Convert them to one type, or use a tuple whose first field tells them apart.',
  );
}
