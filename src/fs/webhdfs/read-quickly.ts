/** One cheap try at a small file whose status is known already. All that goes wrong is left to the careful way. */
import type { FileStatus } from '../file-system';
import type { Call, WebHdfsClient } from './client';
import { Shortcuts } from './shortcuts';
import { checkerFor, fetchChecksum } from './verify';

const shortcutsOf = new WeakMap<WebHdfsClient, Shortcuts>();

/** Gives the bytes only if they match the checksum of the whole file as it is now. */
export async function readQuickly(client: WebHdfsClient, listed: FileStatus, call: Call): Promise<Buffer | undefined> {
  const { path, size, encoded } = listed;
  if (size === 0 || encoded) return undefined;
  const shortcuts = shortcutsOf.get(client) ?? new Shortcuts();
  shortcutsOf.set(client, shortcuts);
  const once = (op: string, query?: Record<string, string>) =>
    ({ ...shortcuts.extrasFor(op, path, query), retry: 'never' }) as const;
  try {
    const checksum = await fetchChecksum(client, path, size, call, once('GETFILECHECKSUM'));
    const checker = await checkerFor(client, listed, checksum, call);
    const response = await client.send('OPEN', path, call, once('OPEN', { offset: '0', length: String(size) }));
    const bytes = await response.bytes(size);
    checker?.update(bytes);
    if (bytes.length === size && checker?.passes()) return bytes;
  } catch {
    call.signal?.throwIfAborted();
  }
  shortcuts.forget();
  return undefined;
}
