/** A local file may grow while it is copied, as logs do. After any other change the copy may mix two versions. */
import { crc32 } from '@node-rs/crc32';
import { fileError } from './errors';
import type { CallOptions, SourceFile } from './file-system';

/**
 * Call once all of the file has been read. A longer file may also have been written over it, so the caller must then
 * compare what it read with what is there now. Any other change throws.
 */
export async function hasGrown(source: SourceFile, { signal }: CallOptions): Promise<boolean> {
  const { fs, status } = source;
  const now = await fs.stat(status.path, { signal });
  if (now && now.id === status.id) {
    if (now.size > status.size) return true;
    if (now.size === status.size && now.modified === status.modified) return false;
  }
  throw rewritten(source);
}

export function rewritten({ status }: SourceFile) {
  return fileError(`copy ${status.path}`, 'ESTALE', {
    reason: 'it changed while it was being read',
    hint: 'Try again once its writer has finished.',
  });
}

/** The file's bytes, and then an error if they may be of two versions. */
export async function* readSteadily(source: SourceFile, { signal }: CallOptions): AsyncGenerator<Buffer> {
  const { fs, status } = source;
  let length = 0;
  let crc = 0;
  for await (const chunk of fs.read(status.path, { signal })) {
    length += chunk.length;
    crc = crc32(chunk, crc);
    yield chunk;
  }
  if (!(await hasGrown(source, { signal }))) return;
  let crcNow = 0;
  for await (const chunk of fs.read(status.path, { length, signal })) crcNow = crc32(chunk, crcNow);
  if (crcNow !== crc || length < status.size) throw rewritten(source);
}
