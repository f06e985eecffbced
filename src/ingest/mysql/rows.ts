/** A query's result as chunks of whole rows. The server is read ahead of the upload, by a bounded amount. */
import { Readable } from 'node:stream';
import { usageError } from '../../base/errors';
import { KiB, MiB } from '../../base/units';
import { ByteSink } from '../byte-sink';
import { type Chunk, type Store, writeParts } from '../parts';
import { type BinaryEncoding, type Column, describeFields, kindOf } from './columns';
import type { Database } from './database';
import { csvHeader, type RowFormat, rowWriter } from './row-writer';

export interface RowOptions {
  /** `csv`, with a header, by default. */
  format?: RowFormat;
  /** How binary values are written: `base64` by default. BIT values are always hex. */
  binary?: BinaryEncoding;
  gzip?: boolean;
  /** The most bytes that a file holds before compression, unless one row is larger: 128 MiB by default. */
  fileSize?: number;
}

export type RowFilter = (row: Buffer, start: number, end: number) => boolean;

interface ReadOptions extends Required<RowOptions> {
  /** The table's own account of the columns to write. Any that the query has after them are for `accept` alone. */
  declared?: Column[];
  accept?: RowFilter;
}

/** Enough to keep the server busy while HDFS closes one file and opens the next. */
const READ_AHEAD = 32 * MiB;

export function checkRowOptions(options: RowOptions): Required<RowOptions> {
  const { format = 'csv', binary = 'base64', gzip = false, fileSize = 128 * MiB } = options;
  if (format !== 'csv' && format !== 'jsonl') throw usageError(`"${format}" is no format`, 'Use csv or jsonl.');
  if (binary !== 'base64' && binary !== 'hex') throw usageError(`"${binary}" is no encoding`, 'Use base64 or hex.');
  if (!(fileSize >= KiB)) throw usageError(`a file size of ${fileSize} bytes is too small`, 'Write it like 64m or 1g.');
  return { format, binary, gzip, fileSize };
}

export function readRows(db: Database, sql: string, options: ReadOptions) {
  const { format, binary, declared, accept, fileSize } = options;
  const chunkSize = Math.min(MiB, Math.floor(fileSize / 8));
  const sink = new ByteSink(chunkSize + 16 * KiB);
  let [records, queued] = [0, 0];
  const queue = new Readable({ objectMode: true, read() {} }).on('error', () => {});

  function flush() {
    const bytes = sink.take();
    queue.push({ bytes, records });
    records = 0;
    queued += bytes.buffer.byteLength;
    if (queued >= READ_AHEAD) db.pause();
  }

  async function* chunks(): AsyncGenerator<Chunk> {
    for await (const chunk of queue as AsyncIterable<Chunk>) {
      queued -= chunk.bytes.buffer.byteLength;
      if (queued < READ_AHEAD) db.resume();
      yield chunk;
    }
    await db.checkWhole();
  }

  return new Promise<{ columns: Column[]; chunks: AsyncIterable<Chunk> }>((resolve, reject) => {
    db.stream(sql, {
      onFields(all) {
        const fields = all.slice(0, declared?.length);
        resolve({ columns: describeFields(fields, binary, declared), chunks: chunks() });
        const columns = fields.map((field, i) => ({ name: field.name, kind: kindOf(field, binary, declared?.[i]) }));
        const write = rowWriter(format, columns, sink, all.length > fields.length);
        return (row, start, end) => {
          if (accept && !accept(row, start, end)) return;
          if (records > 0 && sink.length + end - start > chunkSize) flush();
          write(row, start, end);
          records++;
        };
      },
      onEnd(error) {
        if (error) {
          reject(error);
          queue.destroy(error as Error);
          return;
        }
        if (records > 0) flush();
        queue.push(null);
      },
    });
  });
}

/** Stores rows as `part-00000.csv` and so on, and returns the part of a manifest that describes them. */
export async function writeRows(
  store: Store,
  { columns, chunks }: { columns: Column[]; chunks: AsyncIterable<Chunk> },
  { format, gzip, fileSize, atLeastOne }: Required<RowOptions> & { atLeastOne?: boolean },
) {
  const header = format === 'csv' ? csvHeader(columns.map((column) => column.name)) : undefined;
  const files = await writeParts(store, chunks, { extension: format, fileSize, header, gzip, atLeastOne });
  return { files, columns, emptyIsNull: format === 'csv' };
}
