/**
 * HDFS's file checksum, computed here: a CRC of every chunk, an MD5 of each block's CRCs, and an MD5
 * of those. It depends on where the blocks end as well as on the bytes.
 */
import { createHash } from 'node:crypto';
import { ChunkSummer, CRCS } from './chunk-crcs';
import type { Checksum } from './file-system';
import { type ChunkRule, DEFAULT_BLOCK_SIZE, DEFAULT_RULE } from './hdfs-defaults';

/** Takes a file's bytes in order, and says whether they are the expected ones. */
export interface Checker {
  update(bytes: Uint8Array): void;
  passes(): boolean;
}

/** Turns a file's bytes into the MD5s of its blocks. */
export class BlockDigester {
  private readonly digests: Buffer[] = [];
  private readonly summer: ChunkSummer;
  private hash = createHash('md5');
  private blockBytes = 0;

  constructor(
    rule: ChunkRule,
    private readonly sizeOfBlock: (index: number) => number,
  ) {
    this.summer = new ChunkSummer(rule, (sums) => this.hash.update(sums));
  }

  update(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; ) {
      const size = this.sizeOfBlock(this.digests.length);
      const piece = bytes.subarray(at, at + size - this.blockBytes);
      this.summer.update(piece);
      this.blockBytes += piece.length;
      at += piece.length;
      if (this.blockBytes === size) this.endBlock();
    }
  }

  finish(): Buffer[] {
    if (this.blockBytes) this.endBlock();
    return this.digests;
  }

  private endBlock(): void {
    this.summer.flush();
    this.digests.push(this.hash.digest());
    this.hash = createHash('md5');
    this.blockBytes = 0;
  }
}

/** Hadoop hashes the whole of a buffer that grows by doubling, so the zeros after the digests count too. */
export function fileDigest(blockDigests: Buffer[]): string {
  const padded = 2 ** Math.ceil(Math.log2(Math.max(32, 16 * blockDigests.length)));
  return createHash('md5')
    .update(Buffer.concat([...blockDigests, Buffer.alloc(padded - 16 * blockDigests.length)]))
    .digest('hex');
}

/** The parts of a checksum in HDFS's default form; undefined for any other form. */
export function parseChecksum({ algorithm, value }: Checksum) {
  const [, chunksPerBlock, bytesPerChunk, crc] = /^MD5-of-(\d+)MD5-of-([1-9]\d*)(CRC32C?)$/.exec(algorithm) ?? [];
  if (!crc) return undefined;
  const rule = { crc, bytesPerChunk: Number(bytesPerChunk) } as ChunkRule;
  return { rule, isOneBlock: chunksPerBlock === '0', digest: value.slice(24, 56) };
}

export function blockChecker(rule: ChunkRule, blockSizes: number[], digest: string): Checker {
  const digester = new BlockDigester(rule, (index) => blockSizes[index] ?? Infinity);
  return { update: (bytes) => digester.update(bytes), passes: () => fileDigest(digester.finish()) === digest };
}

/** For the plain CRC of a whole file, which HttpFS gives where the cluster is set so. */
export function compositeChecker({ algorithm, value }: Checksum): Checker | undefined {
  const name = /^COMPOSITE-(CRC32C?)$/.exec(algorithm)?.[1] as ChunkRule['crc'] | undefined;
  if (!name) return undefined;
  let sum = 0;
  return {
    update(bytes) {
      sum = CRCS[name](bytes, sum);
    },
    passes: () => sum === Number.parseInt(value.slice(0, 8), 16),
  };
}

/** The checksum that HDFS, with its default settings, would give these bytes. */
export async function computeChecksum(
  chunks: AsyncIterable<Uint8Array>,
  blockSize = DEFAULT_BLOCK_SIZE,
): Promise<Checksum> {
  const digester = new BlockDigester(DEFAULT_RULE, () => blockSize);
  for await (const chunk of chunks) digester.update(chunk);
  const digests = digester.finish();
  const { crc, bytesPerChunk } = digests.length ? DEFAULT_RULE : { crc: 'CRC32', bytesPerChunk: 0 };
  const chunksPerBlock = digests.length > 1 ? blockSize / bytesPerChunk : 0;
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
  return {
    algorithm: `MD5-of-${chunksPerBlock}MD5-of-${bytesPerChunk}${crc}`,
    value: hex(bytesPerChunk, 8) + hex(chunksPerBlock, 16) + fileDigest(digests),
  };
}
