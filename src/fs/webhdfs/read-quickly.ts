/** One cheap try at a small file whose status is known already. All that goes wrong is left to the careful way. */
import type { FileStatus } from '../file-system';
import type { Call, WebHdfsClient } from './client';
import { checkerFor, fetchChecksum } from './verify';

/** Gives the bytes only if they match the checksum of the whole file as it is now. */
export async function readQuickly(client: WebHdfsClient, listed: FileStatus, call: Call): Promise<Buffer | undefined> {
  const { path, size, encoded } = listed;
  if (size === 0 || encoded) return undefined;
  try {
    const response = await client.send('OPEN', path, call, { query: { length: String(size) }, retry: 'never' });
    const bytes = await response.bytes(size);
    const startAt = checksumBeside(response.url);
    const checksum = await fetchChecksum(client, path, size, call, { startAt, retry: 'never' });
    const checker = await checkerFor(client, listed, checksum, call);
    checker?.update(bytes);
    return bytes.length === size && checker?.passes() ? bytes : undefined;
  } catch {
    call.signal?.throwIfAborted();
    return undefined;
  }
}

/**
 * The DataNode that served a file can be asked for its checksum at once, which spares the NameNode a request.
 * A gateway's address is good for one request only, and does not name the NameNode.
 */
function checksumBeside(opened: URL): URL | undefined {
  if (!opened.searchParams.has('namenoderpcaddress')) return undefined;
  return new URL(opened.search.replace(/(?<=[?&]op=)OPEN\b/, 'GETFILECHECKSUM'), opened);
}
