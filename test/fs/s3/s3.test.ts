import { readFileSync, statSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { MiB } from '../../../src/base/units';
import { files } from '../../../src/fs';
import { collect, readBytes, readText } from '../../../src/fs/content';
import { inParallel } from '../../../src/fs/parallel';
import { S3FileSystem } from '../../../src/fs/s3';
import { PAGE_SIZE, withMoto } from '../../aws/moto';
import { type FaultProxy, startFaultProxy } from '../../support/fault-proxy';
import { mrh, mrhOk } from '../../support/mrh';
import { readTree, scratch } from '../../support/scratch';
import { fileSystemSuite } from '../file-system-suite';
import { fingerprint, namesIn, noise, streamOf } from '../helpers';

const moto = withMoto();

async function open() {
  const [fs, bucket] = await Promise.all([S3FileSystem.open(), moto.bucket()]);
  await fs.mkdir(`${bucket}/d`);
  const put = (Key: string, text = '') =>
    moto.s3.putObject({ Bucket: new URL(bucket).host, Key, Body: Buffer.from(text) });
  const uploads = async () => (await moto.s3.listMultipartUploads({ Bucket: new URL(bucket).host })).Uploads ?? [];
  return { fs, bucket, dir: `${bucket}/d`, put, uploads };
}

afterEach(() => vi.unstubAllEnvs());

describe('S3 as a file system', () => fileSystemSuite(open, ['append', 'attributes', 'folder renames', 'HDFS names']));

it('lists and removes a folder of more than one page', async () => {
  const { fs, dir, put } = await open();
  const names = Array.from({ length: 2 * PAGE_SIZE + 1 }, (_, index) => `f${1000 + index}`);
  await inParallel(names, { limit: 4 }, (name) => put(`d/${name}`));
  expect(await namesIn(fs, dir)).toEqual(names);
  await fs.remove(dir, { recursive: true });
  expect(await moto.keys(dir)).toEqual([]);
});

it('uploads, copies and downloads a large file in parts', async () => {
  const { fs, dir } = await open();
  const bytes = noise(65 * MiB);
  const status = await fs.write(`${dir}/big`, streamOf(bytes));
  const copy = await fs.write(`${dir}/copy`, { fs, status });
  expect([status.id, copy.id]).toEqual([expect.stringMatching(/-9"$/), expect.stringMatching(/-2"$/)]);
  const local = `${scratch()}/back`;
  await files().get(copy.path, local);
  expect(fingerprint(readFileSync(local))).toBe(fingerprint(bytes));
});

it('aborts an upload whose source fails, that is interrupted, or that loses its name', async () => {
  const { fs, dir, put, uploads } = await open();
  async function* source(midway: () => unknown) {
    yield noise(17 * MiB);
    await expect.poll(uploads, { timeout: 30_000 }).toHaveLength(1);
    await midway();
    yield noise(1);
  }
  const stop = new AbortController();
  const write = (midway, signal?) => fs.write(`${dir}/f`, source(midway), { signal });
  await expect(write(() => Promise.reject(new Error('source failed')))).rejects.toThrow('source failed');
  await expect(write(() => stop.abort(), stop.signal)).rejects.toThrow(/abort/);
  await expect(write(() => put('d/f', 'rival'))).rejects.toMatchObject({ code: 'EEXIST' });
  expect([await uploads(), await readText(fs, `${dir}/f`)]).toEqual([[], 'rival']);
});

it("copies what other tools wrote: empty parts in keys, and EMR's folder markers", async () => {
  const { dir, put } = await open();
  await Promise.all([put('d/a//b', 'b'), put('d/a_$folder$'), put('d/12:00+x', 'c')]);
  const local = scratch();
  await files().get(dir, local);
  expect(readTree(local)).toEqual({ 'd/12:00+x': 'c', 'd/a/b': 'b' });
});

describe('under faults', () => {
  let proxy: FaultProxy;
  beforeAll(async () => {
    proxy = await startFaultProxy(moto.url);
  });
  afterAll(() => proxy.stop());
  const behindProxy = () => {
    proxy.reset();
    vi.stubEnv('AWS_ENDPOINT_URL', proxy.url);
    return open();
  };

  it.each([
    ['a small file', 10, ({ method }) => method === 'PUT'],
    ['a file in parts', 9 * MiB, ({ method, query }) => method === 'POST' && query.has('uploadId')],
  ])('does not take its own write of %s for a rival when the reply is lost', async (_, size, isLast) => {
    const { fs, dir } = await behindProxy();
    proxy.inject(isLast, { kind: 'lose-reply' });
    expect(await fs.write(`${dir}/f`, noise(size))).toMatchObject({ size });
    expect(proxy.injected).toHaveLength(1);
  });

  it.each(['cut', 'stall'] as const)('resumes a download after a %s', async (kind) => {
    const { fs, dir } = await behindProxy();
    const bytes = noise(MiB);
    await fs.write(`${dir}/f`, bytes);
    vi.stubEnv('MRH_IDLE_TIMEOUT', '1s');
    proxy.inject(({ method }) => method === 'GET', { kind, of: 'response', at: 300_000 }, 2);
    expect(fingerprint(await readBytes(fs, `${dir}/f`))).toBe(fingerprint(bytes));
    expect(proxy.injected).toHaveLength(2);
  });

  it('never joins two versions of an object', async () => {
    const { fs, dir, put } = await behindProxy();
    await fs.write(`${dir}/f`, noise(MiB));
    let requests = 0;
    proxy.plan = async () => {
      if (requests++ === 0) return { kind: 'cut', of: 'response', at: 300_000 };
      await put('d/f', 'x'.repeat(MiB));
    };
    await expect(collect(fs.read(`${dir}/f`))).rejects.toMatchObject({ code: 'ESTALE' });
  });

  it('does not take a refusal for an absent path', async () => {
    const { fs, dir } = await behindProxy();
    proxy.inject(({ method }) => method === 'HEAD', { kind: 'page', status: 403 }, 2);
    await expect(fs.stat(`${dir}/f`)).rejects.toMatchObject({ code: 'EACCES' });
    expect(await fs.stat(dir)).toMatchObject({ type: 'directory' });
  });
});

it('works in the file commands, with no cluster and no word of the sandbox', async () => {
  const bucket = await moto.bucket();
  const cwd = scratch({ 'site/a.txt': 'a\n', 'site/sub/b.txt': 'b\n' });
  expect((await mrhOk(['put', '--quiet', 'site', bucket], { cwd })).stderr).toBe('');
  await files().mv(`${bucket}/site`, `${bucket}/moved`);
  await files().cp(`${bucket}/moved/*.txt`, `${bucket}/copies/`);
  const listed = await mrhOk(['ls', `${bucket.replace('s3', 's3a')}/copies/`]);
  expect([listed.stdout, listed.stderr]).toEqual([expect.stringContaining(` ${bucket}/copies/a.txt\n`), '']);
  expect((await mrhOk(['cat', `${bucket}/moved`])).stdout).toBe('a\nb\n');
  await files().rm(`${bucket}/moved`, { recursive: true });
  await expect(files().rm(bucket, { recursive: true })).rejects.toThrow('it is a whole bucket');
  expect(await moto.keys(bucket)).toEqual(['copies/a.txt']);
});

it('explains a missing bucket and missing credentials', async () => {
  await expect(collect(files().ls('s3://none/a'))).rejects.toThrow('there is no such bucket');
  await expect(collect(files().ls('s3:///a'))).rejects.toThrow('names no bucket');
  const env = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined };
  const { status, stderr } = await mrh(['ls', 's3://none/a'], { env });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/no usable AWS credentials.*\n.*AWS_PROFILE.*\n$/)]);
});

it('preserves only the times of what comes from S3, and refuses to preserve into it before anything is sent', async () => {
  const { dir, put } = await open();
  await put('d/sub/f', 'x');
  const local = scratch();
  await files().get(dir, local, { preserve: true });
  const [file, folder] = [statSync(`${local}/d/sub/f`), statSync(`${local}/d/sub`)];
  expect([file.mode & process.umask(), folder.mode & process.umask()]).toEqual([0, 0]);
  expect(file.mtimeMs).toBe((await files().stat(`${dir}/sub/f`))!.modified);
  await expect(files().put(local, `${dir}/back`, { preserve: true })).rejects.toMatchObject({ code: 'ENOTSUP' });
  expect(await moto.keys(dir)).toEqual(['d/', 'd/sub/f']);
});
