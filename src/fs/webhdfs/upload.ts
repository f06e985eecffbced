/**
 * Gets bytes into a checked draft. A DataNode closes a cut upload as if it were whole, and old ones
 * report success for a failed one, so only the length and the checksum count.
 */

import { giveBack } from '../../base/buffers';
import { codeOf } from '../../base/errors';
import { MiB } from '../../base/units';
import { BlockDigester, fileDigest, parseChecksum } from '../checksum';
import { chunksOf, isRepeatable, isSourceFile } from '../content';
import { draftBeside } from '../drafts';
import type { Content, FileStatus, SourceFile, WriteOptions } from '../file-system';
import { type ChunkRule, DEFAULT_RULE } from '../hdfs-defaults';
import { dirname } from '../paths';
import { Replay } from '../replay';
import { hasGrown, rewritten } from '../steady-source';
import { type Call, isRefusal, isTransient, type WebHdfsClient } from './client';
import { inLanes } from './lanes';
import { partsOf } from './parts';
import { cut, damaged, holds, noteLengthOnly, usableChecksum } from './verify';

/** HDFS allows no smaller block, so a file of this size has one whatever the cluster's settings. */
const MIN_BLOCK = MiB;
/** Gateways limit the length of a URL. */
const SOURCES_PER_CONCAT = 16;
const DAMAGED_ATTEMPTS = 4;

/** How to store a file, and who to tell of progress. */
export interface Upload extends Pick<WriteOptions, 'replication' | 'blockSize' | 'onBytes'> {
  client: WebHdfsClient;
  call: Call;
  mode: number | undefined;
  rule: ChunkRule;
}

interface Body {
  chunks(): AsyncIterable<Uint8Array>;
  length?: number | undefined;
  readonly isRepeatable: boolean;
  /** We read the chunks ourselves, so nothing else holds them. */
  readonly isOwn?: boolean;
}

export async function prepareUpload(
  client: WebHdfsClient,
  content: Content,
  options: WriteOptions,
  call: Call,
): Promise<Upload> {
  const { replication, blockSize, onBytes, mode } = options;
  const size = isSourceFile(content) && !content.status.special ? content.status.size : lengthOf(content);
  const defaults = (size ?? Infinity) > MIN_BLOCK ? await client.defaults(call) : undefined;
  return {
    client,
    call,
    mode,
    replication,
    onBytes,
    blockSize: blockSize ?? defaults?.blockSize,
    rule: defaults?.rule ?? DEFAULT_RULE,
  };
}

/** Uploads under a hidden name beside `path`. A failed draft is removed, by a later command if the DataNode makes it late. */
export async function uploadDraft(upload: Upload, path: string, content: Content): Promise<FileStatus> {
  const joined = isSourceFile(content) && (await uploadInParts(upload, path, content));
  if (joined) return joined;
  const { signal } = upload.call;
  if (isRepeatable(content)) return sendUntilWhole(upload, path, repeatableBody(content, upload.call));
  const replay = new Replay(chunksOf(content, { signal }));
  return sendUntilWhole(upload, path, replay).finally(() => replay.close());
}

/** One try at a new file under its own name. */
export function uploadInPlace(upload: Upload, path: string, content: Content): Promise<FileStatus> {
  return sendOnce(upload, path, repeatableBody(content, upload.call));
}

/** Moves the blocks of `sources` to the end of `target`, in one step. */
export async function concat(client: WebHdfsClient, target: string, sources: string[], call: Call): Promise<void> {
  let tries = 0;
  const isDone = async () => tries > 1 && !(await client.stat(sources[0] as string, call));
  await client.retrying(call, async () => {
    tries++;
    try {
      await client.text('CONCAT', target, call, {
        method: 'POST',
        query: { sources: sources.join(',') },
        retry: 'never',
      });
    } catch (error) {
      // Sending it twice is safe, since the sources are gone once it has worked.
      if (!(await isDone())) throw error;
    }
  });
}

export async function canConcatIn(client: WebHdfsClient, folder: string, call: Call): Promise<boolean> {
  return !folder.includes(',') && !(await client.stat(folder, call))?.encoded;
}

/** Sends whole blocks side by side and joins them. Undefined where that does not apply. */
async function uploadInParts(upload: Upload, path: string, source: SourceFile): Promise<FileStatus | undefined> {
  const { client, call, blockSize = Infinity } = upload;
  const { fs, status } = source;
  // A range of a remote file cannot be checked as it is read.
  if (!fs.localPath || status.size <= blockSize || !(await canConcatIn(client, dirname(path), call))) return undefined;
  /** By the number of the first block, and so with gaps. */
  const sent: string[] = [];
  try {
    await inLanes(partsOf(cut(status.size, blockSize)), call, async (part, signal) => {
      if (!part.claim()) return;
      async function* chunks() {
        for (const block of part.blocks()) yield* fs.read(status.path, { ...block, signal });
      }
      const body = { chunks, isRepeatable: true, isOwn: true };
      sent[part.first] = (await sendUntilWhole({ ...upload, call: { ...call, signal } }, path, body)).path;
    });
    const isGrown = await hasGrown(source, call);
    const giveUp = () => void upload.onBytes?.(-status.size);
    const [first, ...rest] = Object.values(sent) as [string, ...string[]];
    try {
      while (rest.length) await concat(client, first, rest.splice(0, SOURCES_PER_CONCAT), call);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return giveUp();
    }
    const whole = await client.stat(first, call);
    if (whole && isGrown) {
      const start = () => fs.read(status.path, { length: status.size, signal: call.signal });
      const isSame = await holds(client, whole, start, call);
      if (isSame === undefined) return giveUp();
      if (!isSame) throw rewritten(source);
    }
    if (whole?.size !== status.size)
      throw damaged(call, `only ${whole?.size ?? 0} of ${status.size} bytes were stored`);
    sent.length = 0;
    return whole;
  } finally {
    await Promise.all(sent.map((draft) => client.discard(draft)));
  }
}

/** Each try has a name of its own, because one that was given up can still be written late. */
function sendUntilWhole(upload: Upload, path: string, body: Body): Promise<FileStatus> {
  let damagedTries = 0;
  const attempt = async () => {
    const draft = draftBeside(path);
    try {
      return await sendOnce(upload, draft, body);
    } catch (error) {
      await upload.client.discard(draft);
      throw error;
    }
  };
  const mayPass = (error: unknown) =>
    isTransient(error) || (codeOf(error) === 'EBADMSG' && ++damagedTries < DAMAGED_ATTEMPTS);
  return upload.client.retrying(upload.call, attempt, (error) => body.isRepeatable && mayPass(error));
}

async function sendOnce(upload: Upload, path: string, body: Body): Promise<FileStatus> {
  const { client, call, mode, rule, blockSize, replication, onBytes } = upload;
  const digester = new BlockDigester(rule, () => blockSize ?? Infinity);
  let size = 0;
  let isSent = false;
  let hasFailed = false;
  async function* chunks() {
    for await (const chunk of body.chunks()) {
      if (hasFailed) throw damaged(call, 'the upload was given up');
      digester.update(chunk);
      size += chunk.length;
      onBytes?.(chunk.length);
      if (chunk.length) yield chunk;
    }
    isSent = true;
  }
  const query = {
    overwrite: 'false',
    // The owner must be able to check the file and to join it to others.
    ...client.permissionQuery(mode === undefined ? mode : mode | 0o600, 0o666),
    ...(blockSize && { blocksize: String(blockSize) }),
    ...(replication && { replication: String(replication) }),
  };
  try {
    await client.text('CREATE', path, call, {
      method: 'PUT',
      query,
      upload: chunks,
      uploadLength: body.length,
      onSent: body.isOwn ? giveBack : undefined,
      retry: 'never',
    });
    const status = await client.stat(path, call);
    if (!isSent || status?.size !== size) throw damaged(call, `only ${status?.size ?? 0} of ${size} bytes were stored`);
    if (size > 0) await checkStored(upload, status, fileDigest(digester.finish()), body);
    return status;
  } catch (error) {
    hasFailed = true;
    onBytes?.(-size);
    throw error;
  }
}

async function checkStored(
  { client, call, rule }: Upload,
  status: FileStatus,
  digest: string,
  body: Body,
): Promise<void> {
  const checksum = await usableChecksum(client, status, call);
  if (!checksum) return;
  const stored = parseChecksum(checksum);
  if (stored?.digest === digest) return;
  // The DataNode may cut chunks or blocks in another way than the one that we followed while sending.
  if (body.isRepeatable) {
    if ((await holds(client, status, () => body.chunks(), call)) === false) throw damaged(call);
  } else if (stored?.rule.crc === rule.crc && stored.rule.bytesPerChunk === rule.bytesPerChunk) throw damaged(call);
  else noteLengthOnly(client, `a stream cannot be read again to compute ${checksum.algorithm}`);
}

function repeatableBody(content: Content, { signal }: Call): Body {
  return {
    chunks: () => chunksOf(content, { signal }),
    length: lengthOf(content),
    isRepeatable: true,
    isOwn: isSourceFile(content),
  };
}

function lengthOf(content: Content): number | undefined {
  return typeof content === 'string' || content instanceof Uint8Array ? Buffer.byteLength(content) : undefined;
}
