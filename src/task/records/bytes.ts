/** A growing byte buffer. Records are short, so its loops beat a call into Buffer's native methods. */

export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;

/** The lengths from which a native call is faster than a loop. */
const TEXT_NATIVE_FROM = 24;
const COPY_NATIVE_FROM = 256;

/** The ASCII characters at which `ByteWriter.text` stops. */
export class Stops {
  readonly table: Uint8Array;

  constructor(isStop: (character: string) => boolean) {
    this.table = new Uint8Array(256).map((_, code) => Number(code < 0x80 && isStop(String.fromCharCode(code))));
  }
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function indexOrEnd(text: string, wanted: string, from: number): number {
  const index = text.indexOf(wanted, from);
  return index < 0 ? text.length : index;
}

/** The index of the first CR or LF from `from` on, or -1. */
export function findLineEnd(bytes: Uint8Array, from: number): number {
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === LF || byte === CR) return at;
  }
  return -1;
}

/** The index just past the line ending at `end`, where CRLF counts as one. */
export function pastLineEnd(bytes: Uint8Array, end: number): number {
  return bytes[end] === CR && bytes[end + 1] === LF ? end + 2 : end + 1;
}

export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  length = 0;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.view = viewOf(this.bytes);
  }

  /** Makes room for `count` more bytes, and for whole words to be read or written across their end. */
  reserve(count: number): Buffer {
    if (this.length + count + 8 > this.bytes.length) this.grow(this.length + count + 8);
    return this.bytes;
  }

  private grow(needed: number): void {
    const bytes = Buffer.allocUnsafeSlow(Math.max(needed, this.bytes.length * 2));
    this.bytes.copy(bytes, 0, 0, this.length);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** Hands over what was written, which stays valid until the next write. */
  take(): Buffer {
    const bytes = this.bytes.subarray(0, this.length);
    this.length = 0;
    return bytes;
  }

  byte(byte: number): void {
    this.reserve(1)[this.length++] = byte;
  }

  ascii(text: string): void {
    const bytes = this.reserve(text.length);
    let at = this.length;
    for (let i = 0; i < text.length; i++) bytes[at++] = text.charCodeAt(i);
    this.length = at;
  }

  /** Appends a string that is known to be well formed. */
  utf8(text: string): void {
    this.length += this.reserve(3 * text.length).write(text, this.length);
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Appends a part of another writer's bytes. */
  copy(from: ByteWriter, start: number, end: number): void {
    const count = end - start;
    if (count > COPY_NATIVE_FROM) {
      this.append(from.bytes.subarray(start, end));
      return;
    }
    this.reserve(count);
    const source = from.view;
    const { view, length } = this;
    for (let i = 0; i < count; i += 4) view.setInt32(length + i, source.getInt32(start + i, true), true);
    this.length = length + count;
  }

  /** Appends the line at `start` with its LF, watching each word for that. Returns the line's length. */
  copyLine(from: ByteWriter, start: number): number {
    this.reserve(COPY_NATIVE_FROM);
    const source = from.view;
    const { view, length } = this;
    for (let i = 0; i < COPY_NATIVE_FROM; i += 4) {
      const word = source.getInt32(start + i, true);
      view.setInt32(length + i, word, true);
      const zeroed = word ^ 0x0a0a0a0a;
      const found = (zeroed - 0x01010101) & ~zeroed & 0x80808080;
      if (found === 0) continue;
      const count = i + ((32 - Math.clz32(found & -found)) >> 3);
      this.length = length + count;
      return count;
    }
    this.copy(from, start, from.bytes.indexOf(LF, start) + 1);
    return this.length - length;
  }

  /** Appends `text` from index `from` as UTF-8, up to a stop or half a surrogate pair. Returns the index reached. */
  text(text: string, from: number, stops: Stops): number {
    const end = text.length;
    if (end >= TEXT_NATIVE_FROM && from === 0 && this.wholeText(text, stops)) return end;
    const bytes = this.reserve((end - from) * 3);
    const table = stops.table;
    let at = this.length;
    let i = from;
    for (; i < end; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x80) {
        if (table[code] !== 0) break;
        bytes[at++] = code;
      } else if (code < 0x800) {
        bytes[at++] = 0xc0 | (code >> 6);
        bytes[at++] = 0x80 | (code & 0x3f);
      } else if (code < 0xd800 || code > 0xdfff) {
        bytes[at++] = 0xe0 | (code >> 12);
        bytes[at++] = 0x80 | ((code >> 6) & 0x3f);
        bytes[at++] = 0x80 | (code & 0x3f);
      } else {
        const point = text.codePointAt(i)!;
        if (point === code) break;
        bytes[at++] = 0xf0 | (point >> 18);
        bytes[at++] = 0x80 | ((point >> 12) & 0x3f);
        bytes[at++] = 0x80 | ((point >> 6) & 0x3f);
        bytes[at++] = 0x80 | (point & 0x3f);
        i++;
      }
    }
    this.length = at;
    return i;
  }

  /** Appends nothing unless all of `text` can go. Bytes are quicker to check than a string's characters. */
  private wholeText(text: string, stops: Stops): boolean {
    const start = this.length;
    this.utf8(text);
    const { view, length: end } = this;
    const { table } = stops;
    let found = 0;
    for (let at = start; at < end; at += 4) {
      const word = view.getInt32(Math.min(at, end - 4));
      found |= table[word & 255]! | table[(word >> 8) & 255]! | table[(word >> 16) & 255]! | table[word >>> 24]!;
    }
    if (found === 0 && (end - start === text.length || text.isWellFormed())) return true;
    this.length = start;
    return false;
  }
}
