/** What a task needs from whatever runs it: Hadoop Streaming, a local thread, or a shell pipe. */
import type { Range } from './contract';

/**
 * Gives the bytes of one range, as Range describes them, in chunks of any size. It is called for each
 * of the split's ranges in turn. A chunk must not be changed after it has been handed over.
 */
export type RangeReader = (range: Range) => AsyncIterable<Buffer> | Iterable<Buffer>;

export interface TaskHost {
  /** Holds the side files, under their own names. */
  sideFolder: string;
  /** An empty local folder. The task leaves its named outputs there, at the paths that its report gives. */
  spoolFolder: string;
  /** Appends to the main output file. It is called at least once, if need be with no bytes, and must not keep them. */
  writeMain(path: string, bytes: Buffer): void;
  status(text: string): void;
  /** Called with each change to a counter of the job's own, for live display. The report has the totals. */
  count?(group: string, name: string, by: number): void;
  /** Sees each record that goes to an output; `name` is absent for the main one. */
  observe?(name: string | undefined, key: unknown, value: unknown): void;
  /** Hears of a record that came after the task's end. Without it, that is an uncaught exception. */
  onLate?(error: Error): void;
}

/** Takes a map task's shuffle records. Each is the line `<sort key> TAB <value> LF`, whose last tab ends the key. */
export interface ShuffleSink {
  /** Whether each batch must come in the order of its keys' bytes. */
  sorted: boolean;
  /** Takes whole lines for one partition, and must not keep them. */
  write(partition: number, lines: Buffer): void;
  /** Ends a batch. Within one, partitions come in rising order. */
  endBatch?(): void;
}
