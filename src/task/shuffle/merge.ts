/** Merges sorted runs of shuffle lines into one, comparing and copying bytes. */
import { ByteWriter, TAB } from '../records/bytes';
import { keyWord } from '../records/keys';
import { type ChunkReader, wholeLines } from './whole-lines';

const CHUNK_BYTES = 48 * 1024;
/** Turns the order of unsigned words into that of signed ones, which V8 keeps without boxing. */
const SIGN = 1 << 31;

/** Compares the keys of two lines, from the given offsets to their tabs. */
export function compareKeys(a: Uint8Array, aFrom: number, b: Uint8Array, bFrom: number): number {
  for (let i = aFrom, j = bFrom; ; i++, j++) {
    const difference = a[i]! - b[j]!;
    if (difference !== 0 || a[i] === TAB) return difference;
  }
}

class Cursor {
  /** Holds the chunk at hand, with room to read whole words across its end. */
  readonly chunk = new ByteWriter();
  start = 0;
  /** The key's first eight bytes, which settle most comparisons. */
  private first = 0;
  private second = 0;
  private readonly read: ChunkReader;

  constructor(read: ChunkReader) {
    this.read = wholeLines(read);
  }

  /** Moves on by `count` bytes, to the start of a line. False at the end. */
  advance(count: number): boolean {
    const { chunk } = this;
    this.start += count;
    if (this.start === chunk.length) {
      const lines = this.read();
      if (!lines) return false;
      chunk.length = this.start = 0;
      chunk.append(lines);
    }
    const first = keyWord(chunk.view, this.start);
    this.first = first ^ SIGN;
    this.second = ((first & 255) === 0 ? 0 : keyWord(chunk.view, this.start + 4)) ^ SIGN;
    return true;
  }

  isBefore(other: Cursor): boolean {
    if (this.first !== other.first) return this.first < other.first;
    if (this.second !== other.second || (this.second & 255) === 0) return this.second < other.second;
    return compareKeys(this.chunk.bytes, this.start + 8, other.chunk.bytes, other.start + 8) < 0;
  }
}

function siftDown(heap: Cursor[], from: number): void {
  const cursor = heap[from]!;
  let at = from;
  for (let child = 2 * at + 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && heap[child + 1]!.isBefore(heap[child]!)) child++;
    if (!heap[child]!.isBefore(cursor)) break;
    heap[at] = heap[child]!;
    at = child;
  }
  heap[at] = cursor;
}

export function mergeRuns(runs: ChunkReader[]): ChunkReader {
  if (runs.length <= 1) return runs[0] ?? (() => undefined);
  const heap = runs.map((run) => new Cursor(run)).filter((cursor) => cursor.advance(0));
  for (let i = (heap.length >> 1) - 1; i >= 0; i--) siftDown(heap, i);
  const out = new ByteWriter();
  return () => {
    while (out.length < CHUNK_BYTES && heap.length > 0) {
      const least = heap[0]!;
      if (!least.advance(out.copyLine(least.chunk, least.start))) {
        heap[0] = heap.at(-1)!;
        heap.pop();
      }
      if (heap.length > 1) siftDown(heap, 0);
    }
    return out.length > 0 ? out.take() : undefined;
  };
}
