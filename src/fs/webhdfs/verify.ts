/** Asks the server what a file should hold. */
import { GiB } from '../../base/units';
import { blockChecker, type Checker, compositeChecker, parseChecksum } from '../checksum';
import { fileError } from '../errors';
import type { Checksum, FileStatus } from '../file-system';
import { type Call, type Extras, ifUnsupported, isRefusal, type WebHdfsClient } from './client';

/** The DataNode is silent while it visits every block. */
const EXTRA_MILLISECONDS_PER_GIB = 1000;
/** These are about the file or the user. Any other refusal is about the checksum, as for a file that is open. */
const FINAL_REFUSAL = /^(FileNotFound|AccessControl|Authorization|Security|InvalidToken)/;

export async function fetchChecksum(
  client: WebHdfsClient,
  path: string,
  size: number,
  call: Call,
  extras?: Extras,
): Promise<Checksum> {
  type Reply = { FileChecksum?: { algorithm: string; bytes: string; length: number } };
  const idle = client.cluster.timeouts.idle + Math.floor(size / GiB) * EXTRA_MILLISECONDS_PER_GIB;
  const found = (await client.json<Reply>('GETFILECHECKSUM', path, call, { ...extras, idle }))?.FileChecksum;
  if (!found) throw fileError(call.action, 'EPROTO', { reason: 'the server sent no checksum' });
  return { algorithm: found.algorithm, value: found.bytes.slice(0, 2 * found.length) };
}

/** The checksum to compare a file's bytes with. Where there is none, it says so and gives undefined. */
export async function usableChecksum(
  client: WebHdfsClient,
  status: FileStatus,
  call: Call,
): Promise<Checksum | undefined> {
  if (status.encoded)
    return noteLengthOnly(client, 'HDFS gives no usable checksum for encrypted or erasure-coded files');
  try {
    return await fetchChecksum(client, status.path, status.size, call);
  } catch (error) {
    if (!isRefusal(error) || FINAL_REFUSAL.test(error.exception ?? '')) throw error;
    return noteLengthOnly(client, error.reason, 'refused');
  }
}

export function noteLengthOnly(client: WebHdfsClient, reason: string, topic = reason): undefined {
  client.note(`Checked by length only: ${reason}`, topic);
}

/** Blocks can be short anywhere in a file that was joined from parts, so the server is asked. */
export async function blockSizesOf(client: WebHdfsClient, status: FileStatus, call: Call): Promise<number[]> {
  type Reply = { BlockLocations?: { BlockLocation: { length: number }[] } };
  const { path, size, blockSize = size } = status;
  const query = { offset: '0', length: String(size) };
  const reply = await client.json<Reply>('GETFILEBLOCKLOCATIONS', path, call, { query }).catch(ifUnsupported);
  const sizes = reply?.BlockLocations?.BlockLocation.map((block) => block.length) ?? [];
  return sizes.reduce((sum, length) => sum + length, 0) === size
    ? sizes
    : cut(size, blockSize).map((range) => range.length);
}

export async function checkerFor(
  client: WebHdfsClient,
  status: FileStatus,
  checksum: Checksum,
  call: Call,
): Promise<Checker | undefined> {
  if (status.size === 0) return { update() {}, passes: () => true };
  const parsed = parseChecksum(checksum);
  if (!parsed)
    return (
      compositeChecker(checksum) ?? noteLengthOnly(client, `the checksum is of the unknown kind ${checksum.algorithm}`)
    );
  return blockChecker(parsed.rule, parsed.isOneBlock ? [] : await blockSizesOf(client, status, call), parsed.digest);
}

/** Whether the file holds `bytes`; undefined if its checksum cannot tell. */
export async function holds(
  client: WebHdfsClient,
  status: FileStatus,
  bytes: () => AsyncIterable<Uint8Array>,
  call: Call,
): Promise<boolean | undefined> {
  const checksum = await usableChecksum(client, status, call);
  const checker = checksum && (await checkerFor(client, status, checksum, call));
  if (!checker) return undefined;
  let size = 0;
  for await (const chunk of bytes()) {
    checker.update(chunk);
    size += chunk.length;
  }
  return size === status.size && checker.passes();
}

export function damaged({ action }: Call, reason = "the bytes do not match HDFS's checksum") {
  return fileError(action, 'EBADMSG', { reason, hint: 'Something on the way damaged them. Try again.' });
}

export interface Range {
  start: number;
  length: number;
}

/** Cuts `total` bytes, from `offset` on, into ranges of `step` and a rest. */
export function cut(total: number, step: number, offset = 0): Range[] {
  return Array.from({ length: Math.ceil(total / step) }, (_, i) => ({
    start: offset + i * step,
    length: Math.min(step, total - i * step),
  }));
}
