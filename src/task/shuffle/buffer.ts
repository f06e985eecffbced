/** Collects a map task's shuffle lines, and hands them on in batches, by partition and if need be in order. */
import { JobError } from '../../job/error';
import type { ShuffleSink } from '../host';
import { MAX_RECORD_BYTES, overLimit } from '../limits';
import { ByteWriter, LF } from '../records/bytes';
import { partitionOf } from '../records/keys';
import { RecordSorter } from './sort';

const CHUNK_BYTES = 128 * 1024;
/** A record's share of the sorter's arrays. */
const INDEX_BYTES = 20;
const BATCH = 256;
/** A line that starts anywhere in one of the processor's cache lines is likely to reach this far, into the next. */
const LINE_REACH = 32;

export class ShuffleBuffer {
  private readonly lines: ByteWriter;
  private lineStart = 0;
  /** Once set, part of a batch has gone out, so the task must fail even if the job catches the error. */
  private failure: unknown;
  private readonly sorter = new RecordSorter();
  private readonly chunk = new ByteWriter(2 * CHUNK_BYTES);
  /** What the touching read. It is stored so that the compiler keeps those reads. */
  private readonly touched = new Int32Array(1);

  constructor(
    private readonly sink: ShuffleSink,
    private readonly partitions: number,
    private readonly budget: number,
  ) {
    this.lines = new ByteWriter(budget + 65_536);
  }

  /** Where to write the next line, with its tab and without its LF. Drops what a failed emit may have left. */
  startLine(): ByteWriter {
    this.lines.length = this.lineStart;
    return this.lines;
  }

  endLine(): void {
    const { lines, sorter, lineStart } = this;
    if (lines.length - lineStart > MAX_RECORD_BYTES) throw new JobError(overLimit('an emitted record'));
    lines.byte(LF);
    sorter.add(lineStart);
    this.lineStart = lines.length;
    if (lines.length + sorter.count * INDEX_BYTES >= this.budget) this.flush();
  }

  flush(): void {
    if (this.failure) throw this.failure;
    try {
      if (this.sorter.count > 0) this.sendBatch();
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }

  private sendBatch(): void {
    const { sorter, lines, partitions } = this;
    sorter.prepare();
    const { count, order, ranks } = sorter;
    if (partitions === 1) ranks.fill(0);
    else for (let i = 0; i < count; i++) ranks[i] = partitionOf(lines.bytes, order[i]!, partitions);
    sorter.sortRanks(0, count);
    for (let from = 0; from < count; ) {
      const partition = ranks[from]!;
      const to = sorter.endOfTie(from, count);
      if (this.sink.sorted) sorter.startKeys(lines.view, from, to);
      while (from < to) {
        from = this.fillChunk(from, to);
        this.sink.write(partition, this.chunk.take());
      }
    }
    sorter.count = this.lineStart = 0;
    this.sink.endBatch?.();
  }

  /** Sorted lines lie all over memory. Touching a batch of them first lets the processor fetch them side by side. */
  private fillChunk(from: number, to: number): number {
    const { chunk, lines, sorter, touched, lineStart } = this;
    const { order } = sorter;
    const { bytes } = lines;
    let next = from;
    while (next < to && chunk.length < CHUNK_BYTES) {
      const end = Math.min(next + BATCH, to);
      let read = 0;
      for (let i = next; i < end; i++) read ^= bytes[order[i]!]! ^ bytes[Math.min(order[i]! + LINE_REACH, lineStart)]!;
      touched[0] = read;
      if (this.sink.sorted) sorter.finishKeys(lines.view, end);
      while (next < end && chunk.length < CHUNK_BYTES) chunk.copyLine(lines, order[next++]!);
    }
    return next;
  }
}
