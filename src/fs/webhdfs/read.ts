/** Reads files. A cut read resumes where it stopped, and a whole file is compared with HDFS's checksum. */
import { createHash } from 'node:crypto';
import { codeOf } from '../../base/errors';
import { MiB } from '../../base/units';
import { fileDigest, parseChecksum } from '../checksum';
import { ChunkSummer } from '../chunk-crcs';
import { chunksOf, collect } from '../content';
import { fileError } from '../errors';
import type { FileStatus, RangeSink, ReadOptions } from '../file-system';
import { type Call, isSameFile, isTransient, type WebHdfsClient } from './client';
import { inLanes, MOST_CONNECTIONS } from './lanes';
import { lookUp } from './listing';
import { readQuickly } from './read-quickly';
import { blockSizesOf, checkerFor, cut, damaged, usableChecksum } from './verify';

/** Up to here a file is checked before any of it is handed on, so that damage can be put right unseen. */
const SMALL_FILE = MiB;
const SMALL_FILE_ATTEMPTS = 4;
const FEW_BLOCKS = 8;
const MIN_RANGE = 8 * MiB;
const MAX_RANGE = 128 * MiB;

export async function* read(
  client: WebHdfsClient,
  path: string,
  { start = 0, length }: ReadOptions,
  call: Call,
): AsyncGenerator<Buffer> {
  for (let attempt = 1; ; attempt++) {
    const status = await fileAt(client, path, call);
    const end = Math.min(status.size, start + (length ?? Infinity));
    // Only a whole file can be checked, which is worth fetching a header that the caller skips.
    const isWhole = start <= SMALL_FILE && end === status.size && length !== 0;
    if (!isWhole) return yield* readRange(client, status, start, end, call);
    const hasFewBlocks = status.size <= FEW_BLOCKS * Math.max(status.blockSize ?? 0, SMALL_FILE);
    const whole = (hasFewBlocks ? readWhole : readHeadFirst)(client, status, call);
    const chunks = slice(whole, start, start + (length ?? Infinity));
    if (status.size > SMALL_FILE) return yield* chunks;

    const held: Buffer[] = [];
    let heldBytes = 0;
    try {
      for await (const chunk of chunks) {
        held.push(chunk);
        heldBytes += chunk.length;
        // A file that is still being written can be far longer than its status says.
        if (heldBytes > SMALL_FILE) yield* held.splice(0);
      }
    } catch (error) {
      const mayPass = ['EBADMSG', 'ESTALE'].includes(codeOf(error) ?? '');
      if (mayPass && heldBytes <= SMALL_FILE && attempt < SMALL_FILE_ATTEMPTS) continue;
      throw error;
    }
    return yield* held;
  }
}

/** One connection seldom fills a long link, so a large file comes in ranges, side by side. */
export async function readRanges(
  client: WebHdfsClient,
  listed: FileStatus,
  sink: RangeSink,
  call: Call,
): Promise<void> {
  const bytes = listed.size <= SMALL_FILE && (await readQuickly(client, listed, call));
  if (bytes) return sink(chunksOf(bytes), 0);
  const status = await fileAt(client, listed.path, call);
  const checksum = status.size >= 2 * MIN_RANGE && (await usableChecksum(client, status, call));
  const expected = checksum && parseChecksum(checksum);
  if (!expected) return sink(readWhole(client, status, call), 0);

  const { bytesPerChunk } = expected.rule;
  const share = Math.min(Math.max(status.size / MOST_CONNECTIONS, MIN_RANGE), MAX_RANGE);
  const rangeSize = Math.ceil(share / bytesPerChunk) * bytesPerChunk;
  const digests: Buffer[] = [];
  let offset = 0;
  const ranges = (await blockSizesOf(client, status, call)).flatMap((blockSize, index) => {
    const pieces = cut(blockSize, rangeSize, offset);
    offset += blockSize;
    const block = { index, missing: pieces.length, sums: pieces.map((): Buffer[] => []) };
    return pieces.map((range, piece) => ({ ...range, block, piece }));
  });

  await inLanes(ranges, call, async ({ start, length, block, piece }, signal) => {
    const summer = new ChunkSummer(expected.rule, (sums) => block.sums[piece]?.push(Buffer.from(sums)));
    await sink(observed(readRange(client, status, start, start + length, { ...call, signal }), summer), start);
    summer.flush();
    if (--block.missing > 0) return;
    digests[block.index] = createHash('md5')
      .update(Buffer.concat(block.sums.splice(0).flat()))
      .digest();
  });
  if (fileDigest(digests) !== expected.digest) throw await mismatch(client, status, call);
}

async function fileAt(client: WebHdfsClient, path: string, call: Call): Promise<FileStatus> {
  const status = await lookUp(client, path, call);
  if (status?.type !== 'file') throw fileError(call.action, status ? 'EISDIR' : 'ENOENT');
  return status;
}

/** HDFS visits every block for a checksum. A reader that only wants a look should not wait for that. */
async function* readHeadFirst(client: WebHdfsClient, status: FileStatus, call: Call): AsyncGenerator<Buffer> {
  const head = await collect(readRange(client, status, 0, SMALL_FILE, call));
  yield Buffer.concat(head);
  // The reader may have taken long, and the checksum covers what has been appended since.
  const now = await client.stat(status.path, call);
  if (!now || !isSameFile(now, status) || now.size < status.size) throw changed(call);
  yield* readWhole(client, now, call, Buffer.concat(head));
}

/** Gives what follows `head`, and checks both. */
async function* readWhole(
  client: WebHdfsClient,
  status: FileStatus,
  call: Call,
  head = Buffer.alloc(0),
): AsyncGenerator<Buffer> {
  const checksum = await usableChecksum(client, status, call);
  const checker = checksum && (await checkerFor(client, status, checksum, call));
  // An open file has no checksum, and its status leaves out the block that is being written.
  if (!checker) return yield* readRange(client, status, head.length, undefined, call);
  checker.update(head);
  yield* observed(readRange(client, status, head.length, status.size, call), checker);
  if (!checker.passes()) throw await mismatch(client, status, call);
}

/** With no `end`, it reads all that the DataNode has, which is at least the size in `status`. */
async function* readRange(
  client: WebHdfsClient,
  status: FileStatus,
  start: number,
  end: number | undefined,
  call: Call,
): AsyncGenerator<Buffer> {
  let position = start;
  const needed = end ?? status.size;

  // Each try goes as far as its first bytes, so that only tries that bring nothing use up the patience.
  const open = async (isResumed: boolean) => {
    if (isResumed) await assertUnchanged(client, status, call);
    const query = { offset: String(position), ...(end !== undefined && { length: String(end - position) }) };
    const isLarge = needed - position > SMALL_FILE;
    const { body } = await client.send('OPEN', status.path, call, { query, isLarge, retry: 'never' });
    const rest = body[Symbol.asyncIterator]();
    const first = await rest.next();
    if (first.done && position < needed) throw damaged(call, `only ${position} of ${needed} bytes arrived`);
    return { first, rest };
  };

  for (let tries = 0; position < (end ?? Infinity); ) {
    const { first, rest } = await client.retrying(call, () => open(tries++ > 0));
    try {
      for (let next = first; !next.done; next = await rest.next()) {
        position += next.value.length;
        if (position > (end ?? Infinity)) throw damaged(call, 'more bytes arrived than were asked for');
        yield next.value;
      }
      if (position >= needed) return;
    } catch (error) {
      // The NameNode refuses an offset past the length that it knows.
      if (!isTransient(error) || (end === undefined && position >= status.size)) throw error;
    } finally {
      await rest.return?.();
    }
  }
}

async function assertUnchanged(client: WebHdfsClient, status: FileStatus, call: Call): Promise<void> {
  const now = await client.stat(status.path, call);
  if (isSameFile(now, status) && now?.size === status.size && now.modified === status.modified) return;
  throw changed(call);
}

function changed({ action }: Call): Error {
  return fileError(action, 'ESTALE', { reason: 'it changed while it was being read', hint: 'Try again.' });
}

async function mismatch(client: WebHdfsClient, status: FileStatus, call: Call): Promise<Error> {
  await assertUnchanged(client, status, call);
  return damaged(call);
}

async function* observed(chunks: AsyncIterable<Buffer>, observer: { update(bytes: Uint8Array): void }) {
  for await (const chunk of chunks) {
    observer.update(chunk);
    yield chunk;
  }
}

async function* slice(chunks: AsyncIterable<Buffer>, start: number, end: number) {
  let position = 0;
  for await (const chunk of chunks) {
    const piece = chunk.subarray(Math.max(0, start - position), Math.max(0, end - position));
    position += chunk.length;
    if (piece.length) yield piece;
  }
}
