/**
 * An executable's lines in the shuffle. The key's fields choose the reducer, and the rest of the line is
 * the order field, so lines arrive unchanged and wholly sorted, as they would from `LC_ALL=C sort`.
 */
import { ByteWriter, findLineEnd, LF, pastLineEnd, TAB } from '../records/bytes';
import { ESCAPE, ESCAPE_SHIFT, ORDER_MARK } from '../records/keys';
import type { ShuffleBuffer } from '../shuffle/buffer';

/** Calls `each` with the bounds of every line, less its LF, CRLF or CR. */
export function forEachLine(block: Buffer, each: (start: number, end: number) => void): void {
  for (let start = 0; start < block.length; ) {
    const found = findLineEnd(block, start);
    const end = found < 0 ? block.length : found;
    each(start, end);
    start = pastLineEnd(block, end);
  }
}

export function shuffleLines(block: Buffer, keyFields: number, buffer: ShuffleBuffer): void {
  forEachLine(block, (start, end) => {
    const out = buffer.startLine();
    const bytes = out.reserve(2 * (end - start) + 2);
    let at = out.length;
    let tabs = 0;
    for (let i = start; i < end; i++) {
      const byte = block[i]!;
      if (byte === TAB && ++tabs === keyFields) bytes[at++] = ORDER_MARK;
      if (byte <= ESCAPE) bytes[at++] = ESCAPE;
      bytes[at++] = byte <= ESCAPE ? byte + ESCAPE_SHIFT : byte;
    }
    if (tabs < keyFields) bytes[at++] = ORDER_MARK;
    bytes[at] = TAB;
    out.length = at + 1;
    buffer.endLine();
  });
}

/** The lines that `shuffleLines` was given, each ending in LF. */
export function restoreLines(shuffled: Buffer): Buffer {
  const out = new ByteWriter(shuffled.length);
  const { bytes } = out;
  for (let i = 0; i < shuffled.length; i++) {
    const byte = shuffled[i]!;
    if (byte === ESCAPE) bytes[out.length++] = shuffled[++i]! - ESCAPE_SHIFT;
    else if (byte >= LF) bytes[out.length++] = byte;
  }
  return out.take();
}
