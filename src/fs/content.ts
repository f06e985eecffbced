/** The forms that a file's bytes take on their way in and out. */
import { usageError } from '../base/errors';
import type { CallOptions, Content, FileSystem, ReadOptions, SourceFile } from './file-system';
import { Held } from './hold';

export function isSourceFile(content: Content): content is SourceFile {
  return content instanceof Object && 'fs' in content && 'status' in content;
}

/** Whether a failed write can start again from the first byte. */
export function isRepeatable(content: Content): boolean {
  if (isSourceFile(content)) return !content.status.special;
  return typeof content !== 'object' || content instanceof Uint8Array;
}

export async function* chunksOf(content: Content, { signal }: CallOptions = {}): AsyncGenerator<Uint8Array> {
  if (typeof content === 'string') yield Buffer.from(content);
  else if (content instanceof Uint8Array) yield content;
  else if (isSourceFile(content)) {
    const { fs, status } = content;
    if (!fs.localPath || status.special) return yield* fs.read(status.path, { signal });
    yield* (await import('./steady-source')).readSteadily(content, { signal });
  } else {
    const chunks: unknown = typeof content === 'function' ? content() : content;
    if (chunks instanceof Held) return yield* bytesOf(chunks);
    const held = new Held(asAsync(chunks), { signal });
    try {
      yield* bytesOf(held);
    } finally {
      held.close();
    }
  }
}

function asAsync(chunks: unknown): AsyncIterable<unknown> {
  if (Symbol.asyncIterator in Object(chunks)) return chunks as AsyncIterable<unknown>;
  if (!(Symbol.iterator in Object(chunks))) throw notBytes(chunks);
  return (async function* () {
    yield* chunks as Iterable<unknown>;
  })();
}

/** Chunks that can be queued and kept. Readable.from(['text']) and streams with an encoding give strings. */
async function* bytesOf(held: Held<unknown>): AsyncGenerator<Uint8Array> {
  /** The first half of a surrogate pair, from the end of the last string. */
  let half = '';
  for await (const chunk of held) {
    if (typeof chunk === 'string') {
      const text = half + chunk;
      half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      yield Buffer.from(text.slice(0, text.length - half.length));
    } else if (chunk instanceof Uint8Array) {
      if (half) yield Buffer.from(half);
      half = '';
      yield held.lendsChunks ? Buffer.from(chunk) : chunk;
    } else throw notBytes(chunk);
  }
  if (half) yield Buffer.from(half);
}

function notBytes(value: unknown) {
  const kind = value?.constructor?.name ?? String(value);
  return usageError(`cannot write a value of the type ${kind}`, 'Give text, a Buffer, or a stream of either.');
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A whole file, or a range of it, in memory. */
export async function readBytes(fs: FileSystem, path: string, options?: ReadOptions): Promise<Buffer> {
  return Buffer.concat(await collect(fs.read(path, options)));
}

export async function readText(fs: FileSystem, path: string, options?: ReadOptions): Promise<string> {
  return (await readBytes(fs, path, options)).toString();
}
