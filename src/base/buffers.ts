/** Buffers for bulk transfers. New memory costs more than the bytes that pass through it, so they are used again. */
import { MiB } from './units';

/** Larger ones cost fewer calls, but every connection holds one or two. */
export const BUFFER_BYTES = MiB;
/** Large memory starts 16 bytes into a page, where some AMD processors copy a file's pages at a quarter of the speed. */
const SKIPPED_BYTES = 48;

const inUse = new WeakSet<ArrayBufferLike>();
/** Weakly, so that a program which has finished its transfers does not keep their memory. */
const spare: WeakRef<ArrayBufferLike>[] = [];

/** A spare buffer, or else a new one. One that is never given back is collected like any other. */
export function takeBuffer(): Buffer {
  const memory = spare.pop()?.deref() ?? Buffer.allocUnsafeSlow(SKIPPED_BYTES + BUFFER_BYTES).buffer;
  inUse.add(memory);
  return Buffer.from(memory, SKIPPED_BYTES);
}

/** The one chunk that a buffer becomes. A short one is copied, so that keeping it does not keep the whole buffer. */
export function filledPart(buffer: Buffer, length: number): Buffer {
  if (2 * length > buffer.length) return buffer.subarray(0, length);
  const copy = Buffer.from(buffer.subarray(0, length));
  giveBack(buffer);
  return copy;
}

/** Only for a chunk that nothing else can still hold. One that did not come from `takeBuffer` is ignored. */
export function giveBack({ buffer }: Uint8Array): void {
  if (inUse.delete(buffer)) spare.push(new WeakRef(buffer));
}
