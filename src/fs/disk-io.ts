/**
 * Moves bytes to and from local files. A regular file is read and written in blocking calls, with a turn of the event
 * loop after each: most reach only the kernel's cache, and handing them to a thread costs more than they do.
 */
import { fstatSync, readSync, writevSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { BUFFER_BYTES, filledPart, giveBack, takeBuffer } from '../base/buffers';
import { chunksOf, isSourceFile } from './content';
import type { Content, ReadOptions, WriteOptions } from './file-system';

const PIECES_PER_WRITE = 512;

export async function* readFile(
  file: string,
  { start, length = Infinity, signal }: ReadOptions,
): AsyncGenerator<Buffer> {
  const handle = await open(file);
  try {
    const isRegular = fstatSync(handle.fd).isFile();
    for (let done = 0; done < length; ) {
      signal?.throwIfAborted();
      const buffer = takeBuffer();
      const wanted = Math.min(length - done, buffer.length);
      // A pipe has no positions.
      const position = start ? start + done : null;
      const count = isRegular
        ? await setImmediate(readSync(handle.fd, buffer, 0, wanted, position))
        : (await handle.read(buffer, 0, wanted, position)).bytesRead;
      done += count;
      const chunk = filledPart(buffer, count);
      if (count === 0) return;
      yield chunk;
    }
  } finally {
    await handle.close();
  }
}

/** Makes a new file of `content`. */
export async function fillFile(file: string, content: Content, { mode, signal, onBytes }: WriteOptions): Promise<void> {
  const handle = await open(file, 'wx', mode === undefined ? undefined : 0o600);
  const sink = async (chunks: AsyncIterable<Uint8Array>, start: number, onWritten?: typeof giveBack) => {
    let position = start;
    for await (const { pieces, size } of inBatches(chunks)) {
      writeAll(handle.fd, pieces, position);
      position += size;
      for (const piece of pieces) onWritten?.(piece);
      onBytes?.(size);
      await setImmediate();
    }
  };
  try {
    if (isSourceFile(content) && content.fs.server?.readRanges)
      await content.fs.server.readRanges(content.status, (chunks, at) => sink(chunks, at, giveBack), { signal });
    else await sink(chunksOf(content, { signal }), 0, isSourceFile(content) ? giveBack : undefined);
    if (mode !== undefined) await handle.chmod(mode);
  } finally {
    await handle.close();
  }
}

async function* inBatches(chunks: AsyncIterable<Uint8Array>) {
  let batch = { pieces: [] as Uint8Array[], size: 0 };
  for await (const chunk of chunks) {
    batch.pieces.push(chunk);
    batch.size += chunk.length;
    if (batch.size < BUFFER_BYTES && batch.pieces.length < PIECES_PER_WRITE) continue;
    yield batch;
    batch = { pieces: [], size: 0 };
  }
  if (batch.size) yield batch;
}

/** A disk that fills up takes part of a write, and reports its error only at the next. */
function writeAll(fd: number, pieces: Uint8Array[], position: number): void {
  const written = writevSync(fd, pieces, position);
  if (written === pieces.reduce((sum, piece) => sum + piece.length, 0)) return;
  writeAll(fd, [Buffer.concat(pieces).subarray(written)], position + written);
}
