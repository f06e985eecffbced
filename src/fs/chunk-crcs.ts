/**
 * The CRC of every chunk of a file, as HDFS keeps them. A chunk is so short that calling the CRC library costs more
 * than its work, two million times a GiB. So runs of whole chunks go through tables here, which is twice as fast.
 */
import { crc32, crc32c } from '@node-rs/crc32';
import type { ChunkRule } from './hdfs-defaults';

export const CRCS = { CRC32: crc32, CRC32C: crc32c };

const SUMS_PER_BATCH = 4096;
/** Below this, the tables would not pay for their making. */
const TABLES_FROM = 32 * 1024;

/** Writes the CRCs of the four chunks of `size` bytes from `start` to `sums`, from `at`. */
type SumFour = (bytes: DataView, start: number, size: number, sums: DataView, at: number) => void;

/** One CRC is a chain in which each step waits for the last, so four run side by side. */
function sumFourWith(crc: typeof crc32): SumFour {
  // A CRC is linear, so a word's effect is the sum of the effects of its three parts.
  const ofWord = (word: number) => crc(Uint8Array.of(word, word >> 8, word >> 16, word >> 24));
  const zero = ofWord(0);
  const tableAt = (shift: number) => new Int32Array(2048).map((_, bits) => ofWord(bits << shift) ^ zero);
  const [low, middle, high] = [tableAt(0), tableAt(11), tableAt(22)];
  const step = (word: number) => low[word & 2047]! ^ middle[(word >>> 11) & 2047]! ^ high[word >>> 22]!;
  return (bytes, start, size, sums, at) => {
    let a = -1;
    let b = -1;
    let c = -1;
    let d = -1;
    for (let i = start, end = start + size; i < end; i += 4) {
      a = step(a ^ bytes.getInt32(i, true));
      b = step(b ^ bytes.getInt32(i + size, true));
      c = step(c ^ bytes.getInt32(i + 2 * size, true));
      d = step(d ^ bytes.getInt32(i + 3 * size, true));
    }
    sums.setInt32(at, ~a);
    sums.setInt32(at + 4, ~b);
    sums.setInt32(at + 8, ~c);
    sums.setInt32(at + 12, ~d);
  };
}

const sumsOfFour: Partial<Record<ChunkRule['crc'], SumFour>> = {};

/** Turns bytes into big-endian chunk CRCs. `onSums` must be done with its argument when it returns. */
export class ChunkSummer {
  private readonly batch = new DataView(new ArrayBuffer(4 * (SUMS_PER_BATCH + 3)));
  private batchBytes = 0;
  private sum = 0;
  private summedBytes = 0;

  constructor(
    private readonly rule: ChunkRule,
    private readonly onSums: (sums: Uint8Array) => void,
  ) {}

  update(bytes: Uint8Array): void {
    const { crc, bytesPerChunk } = this.rule;
    const { length } = bytes;
    const view = new DataView(bytes.buffer, bytes.byteOffset, length);
    if (length >= TABLES_FROM) sumsOfFour[crc] ??= sumFourWith(CRCS[crc]);
    const sumFour = bytesPerChunk % 4 === 0 ? sumsOfFour[crc] : undefined;
    for (let at = 0; at < length; ) {
      if (sumFour && this.summedBytes === 0 && at + 4 * bytesPerChunk <= length) {
        sumFour(view, at, bytesPerChunk, this.batch, this.batchBytes);
        at += 4 * bytesPerChunk;
        this.added(4);
        continue;
      }
      const count = Math.min(bytesPerChunk - this.summedBytes, length - at);
      this.sum = CRCS[crc](bytes.subarray(at, at + count), this.sum);
      this.summedBytes += count;
      at += count;
      if (this.summedBytes === bytesPerChunk) this.endChunk();
    }
  }

  /** Ends a short last chunk, and hands over all that is left. */
  flush(): void {
    if (this.summedBytes) this.endChunk();
    this.endBatch();
  }

  private endChunk(): void {
    this.batch.setUint32(this.batchBytes, this.sum);
    this.sum = this.summedBytes = 0;
    this.added(1);
  }

  private added(sums: number): void {
    this.batchBytes += 4 * sums;
    if (this.batchBytes >= 4 * SUMS_PER_BATCH) this.endBatch();
  }

  private endBatch(): void {
    this.onSums(new Uint8Array(this.batch.buffer, 0, this.batchBytes));
    this.batchBytes = 0;
  }
}
