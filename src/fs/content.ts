/** The forms that a file's bytes take on their way in and out. */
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
  } else if (content instanceof Held) yield* content;
  else {
    const held = new Held(typeof content === 'function' ? content() : content, { signal });
    try {
      yield* held;
    } finally {
      held.close();
    }
  }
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
