/**
 * Moves bytes to and from local files. A regular file is read and written in blocking calls, with a turn of the event
 * loop after each: most reach only the kernel's cache, and handing them to a thread costs more than they do.
 */
import { fstatSync, readSync, writeSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { filledPart, giveBack, takeBuffer } from '../base/buffers';
import { KiB } from '../base/units';
import { chunksOf, isSourceFile } from './content';
import type { Content, ReadOptions, WriteOptions } from './file-system';

const LEAST_WRITTEN = 16 * KiB;
/** Longer writes cost the kernel more for each byte. */
const MOST_WRITTEN = 256 * KiB;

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
    for await (const bytes of joiningSmall(chunks)) {
      // A disk that fills up takes part of a write, and reports its error only at the next.
      for (let done = 0; done < bytes.length; ) {
        done += writeSync(handle.fd, bytes, done, Math.min(bytes.length - done, MOST_WRITTEN), position + done);
      }
      position += bytes.length;
      onWritten?.(bytes);
      onBytes?.(bytes.length);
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

async function* joiningSmall(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const held: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (chunk.length > 0) held.push(chunk);
    if (size < LEAST_WRITTEN) continue;
    yield held.length === 1 ? (held.pop() as Uint8Array) : Buffer.concat(held.splice(0));
    size = 0;
  }
  if (size > 0) yield Buffer.concat(held);
}
