/** Reads the files of an output as one stream. */

import { setMaxListeners } from 'node:events';
import { MiB } from '../base/units';
import { readBytes } from '../fs/content';
import type { CallOptions, FileSystem } from '../fs/file-system';
import type { DataFile } from './scan';

export interface JoinOptions extends CallOptions {
  /** Unpack `.gz`, `.bz2` and `.deflate` files. Otherwise gzip files join into one valid gzip file. */
  decompress?: boolean;
  onNote?(text: string): void;
}

export const PACKED = /\.(gz|bz2|deflate|snappy|lz4|zst|lzo|lzo_deflate|xz)$/i;

/** Small files are fetched whole and ahead of their turn, since each costs round trips and little else. */
const SMALL_FILE = MiB;
const FILES_AHEAD = 16;

type Part = Pick<DataFile, 'path' | 'size' | 'headerBytes' | 'special'>;

/** The bytes of the files in turn. A CSV header that repeats the one before it is left out. */
export async function* joinFiles(fs: FileSystem, files: Part[], options: JoinOptions = {}): AsyncIterable<Buffer> {
  const { signal, decompress, onNote } = options;
  // Each read that is ahead listens to it, and Node would print a warning at the eleventh.
  if (signal) setMaxListeners(0, signal);
  const fetch = (file: Part | undefined) => {
    const bytes = file && file.size <= SMALL_FILE && !file.special ? readBytes(fs, file.path, { signal }) : undefined;
    // A failure counts when the file's turn comes.
    bytes?.catch(() => {});
    return bytes;
  };
  const ahead = files.slice(0, FILES_AHEAD).map(fetch);
  let current: Buffer | undefined;
  for (const [index, { path, size, headerBytes: length = 0 }] of files.entries()) {
    const whole = await ahead.shift();
    ahead.push(fetch(files[index + FILES_AHEAD]));
    const header =
      length > 0 ? (whole?.subarray(0, length) ?? (await readBytes(fs, path, { length, signal }))) : undefined;
    const repeats = header && current?.equals(header);
    if (header && current && !repeats) onNote?.(`${path} has other columns than the file before it; its header stays.`);
    current = header ?? current;
    const start = repeats ? length : 0;
    if (whole?.length === start) continue;
    const chunks = whole ? [whole.subarray(start)] : fs.read(path, { start: start || undefined, signal });
    yield* decompress && PACKED.test(path) ? (await import('./unpack')).unpack(path, size - start, chunks) : chunks;
  }
}
