/** One fault at a time, from a proxy in front of the real daemons. */
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { MiB } from '../../src/base/units';
import type { FileSystem } from '../../src/fs';
import { readBytes, readText } from '../../src/fs/content';
import { copy } from '../../src/fs/copy';
import { localFileSystem } from '../../src/fs/local';
import { walk } from '../../src/fs/walk';
import { startHttpFs } from '../cluster/httpfs';
import { cluster, hdfsFolder } from '../cluster/shared';
import { type Exchange, type Fault, type FaultProxy, startFaultProxy } from '../support/fault-proxy';
import { mrh, mrhOk, startMrh } from '../support/mrh';
import { readTree, scratch } from '../support/scratch';
import { fingerprint, hdfsAt, namesIn, noise, remoteException, streamOf } from './helpers';

const BYTES = noise(3 * MiB);
const isUpload = ({ op, redirected }: Exchange) => op === 'CREATE' && redirected;
const is =
  (name: string) =>
  ({ op }: Exchange) =>
    op === name;
const local = (path: string) => ({ fs: localFileSystem, path });

let httpFs;
beforeAll(async () => {
  httpFs = await startHttpFs(cluster);
});
afterAll(() => httpFs?.stop());

describe.each(['WebHDFS', 'HttpFS'])('%s', (server) => {
  const isDownload = ({ op, redirected }: Exchange) => op === 'OPEN' && (redirected || server === 'HttpFS');
  let proxy: FaultProxy;
  let direct: FileSystem;
  let fs: FileSystem;
  let impatient: FileSystem;
  let dir: string;
  let notes: string[];

  beforeAll(async () => {
    proxy = await startFaultProxy(server === 'HttpFS' ? httpFs.url : cluster.webhdfs);
  });
  afterAll(() => proxy.stop());
  beforeEach(async () => {
    proxy.reset();
    notes = [];
    dir = await hdfsFolder();
    direct = await hdfsAt(cluster.webhdfs, cluster.user);
    impatient = await hdfsAt(proxy.url, cluster.user, { retry: 0 });
    fs = await hdfsAt(proxy.url, cluster.user, { notes });
  });
  const stored = async (name: string) => fingerprint(await readBytes(direct, `${dir}/${name}`));
  const visible = async () => (await namesIn(direct, dir)).filter((name) => !name.startsWith('.mrh-tmp-'));

  it.each<[string, Fault]>([
    ['is cut', { kind: 'cut', of: 'request', at: MiB }],
    ['is stored short, with success', { kind: 'end', of: 'request', at: MiB }],
    ['has a flipped bit', { kind: 'flip', of: 'request', at: MiB }],
    ['loses its reply', { kind: 'lose-reply' }],
  ])('repeats an upload that %s', async (_, fault) => {
    proxy.inject(isUpload, fault);
    await fs.write(`${dir}/f`, streamOf(BYTES));
    expect([proxy.injected.length, await stored('f'), await visible()]).toEqual([1, fingerprint(BYTES), ['f']]);
  });

  it('fails a damaged stream that is too long to repeat', async () => {
    proxy.inject(isUpload, { kind: 'flip', of: 'request', at: 5 });
    await expect(fs.write(`${dir}/f`, streamOf(noise(10 * MiB)))).rejects.toThrow("do not match HDFS's checksum");
    expect(await namesIn(direct, dir)).toEqual([]);
  });

  it("shows nothing under the name when the DataNode's close fails", async () => {
    proxy.inject(isUpload, {
      kind: 'page',
      status: 403,
      body: remoteException('IOException', 'Unable to close file'),
      afterWork: true,
    });
    await expect(fs.write(`${dir}/f`, BYTES)).rejects.toThrow('Unable to close file');
    expect(await namesIn(direct, dir)).toEqual([]);
  });

  it('does not take a 500 for "absent"', async () => {
    await direct.write(`${dir}/d/f`, 'kept');
    proxy.inject(({ op }) => op === 'GETFILESTATUS' || op === 'CREATE', { kind: 'page', status: 500 }, Infinity);
    await expect(
      copy(local(`${scratch({ f: 'new' })}/f`), { fs: impatient, path: `${dir}/d` }, { overwrite: true }),
    ).rejects.toThrow('500');
    expect(await readText(direct, `${dir}/d/f`)).toBe('kept');
  });

  it.each<[string, () => Promise<unknown>, Record<string, string>]>([
    ['RENAME', () => fs.write(`${dir}/g`, 'new'), { f: 'old', g: 'new' }],
    ['RENAME', () => fs.write(`${dir}/f`, 'new', { overwrite: true }), { f: 'new' }],
    ['RENAME', () => fs.rename(`${dir}/f`, `${dir}/g`), { g: 'old' }],
    ['CONCAT', () => fs.append(`${dir}/f`, 'new'), { f: 'oldnew' }],
    ['DELETE', async () => expect(await fs.remove(`${dir}/f`)).toBe(true), {}],
  ])('does the work once when the reply to %s is lost (%#)', async (op, work, expected) => {
    await direct.write(`${dir}/f`, 'old');
    proxy.inject(is(op), { kind: 'lose-reply' }, 3);
    await work();
    const to = scratch();
    await copy({ fs: direct, path: dir }, local(to));
    expect(proxy.injected).not.toEqual([]);
    expect(readTree(to)).toEqual(expected);
  });

  it('takes an empty reply neither for "absent" nor for "renamed"', async () => {
    await direct.write(`${dir}/f`, 'old');
    proxy.inject(is('GETFILESTATUS'), { kind: 'page', status: 200, body: '' });
    expect(await fs.stat(`${dir}/f`)).toMatchObject({ size: 3 });
    proxy.inject(is('RENAME'), { kind: 'page', status: 200, body: '' });
    await fs.write(`${dir}/f`, 'new', { overwrite: true });
    expect([await readText(direct, `${dir}/f`), await namesIn(direct, dir)]).toEqual(['new', ['f']]);
  });

  it.each(['cut', 'end', 'stall'] as const)('resumes a download from where it met the fault "%s"', async (kind) => {
    await direct.write(`${dir}/f`, BYTES);
    const reader = kind === 'stall' ? await hdfsAt(proxy.url, cluster.user, { idle: 1000, retry: 120_000 }) : fs;
    const offsets: number[] = [];
    proxy.plan = (exchange) =>
      isDownload(exchange) && offsets.push(Number(exchange.query.get('offset'))) === 1
        ? { kind, of: 'response', at: 2 * MiB }
        : undefined;
    expect(fingerprint(await readBytes(reader, `${dir}/f`))).toBe(fingerprint(BYTES));
    expect(offsets.at(-1)).toBeGreaterThan(0);
  });

  it('never joins the halves of two versions', async () => {
    await direct.write(`${dir}/f`, BYTES);
    proxy.inject(isDownload, { kind: 'cut', of: 'response', at: 2 * MiB });
    const read = async () => {
      const chunks = fs.read(`${dir}/f`)[Symbol.asyncIterator]();
      await chunks.next();
      await direct.write(`${dir}/f`, noise(3 * MiB, 1), { overwrite: true });
      while (!(await chunks.next()).done);
    };
    await expect(read()).rejects.toMatchObject({ code: 'ESTALE' });
  });

  describe('a file of many blocks', () => {
    const bytes = noise(9 * MiB);
    const refuseChecksums = () =>
      proxy.inject(
        is('GETFILECHECKSUM'),
        { kind: 'page', status: 403, body: remoteException('IOException') },
        Infinity,
      );
    const readWith = async (afterFirstChunk: () => unknown) => {
      const chunks: Buffer[] = [];
      for await (const chunk of fs.read(`${dir}/f`)) if (chunks.push(chunk) === 1) await afterFirstChunk();
      return fingerprint(Buffer.concat(chunks));
    };
    beforeEach(() => direct.write(`${dir}/f`, bytes, { blockSize: MiB }));

    it('starts to arrive before its checksum is asked for, and all of it is checked', async () => {
      const ops: string[] = [];
      proxy.plan = ({ op }) => void ops.push(op);
      expect(await readWith(() => expect(ops).not.toContain('GETFILECHECKSUM'))).toBe(fingerprint(bytes));
      proxy.inject(isDownload, { kind: 'flip', of: 'response', at: 50 });
      await expect(readWith(() => {})).rejects.toMatchObject({ code: 'EBADMSG' });
    });

    it('may grow while the reader looks at its start', async () => {
      expect(await readWith(() => direct.append(`${dir}/f`, 'more'))).toBe(await stored('f'));
    });

    it('is put again in one piece if it gets longer meanwhile and there is no checksum', async () => {
      refuseChecksums();
      const file = `${scratch()}/f`;
      const put = (change) => {
        writeFileSync(file, bytes);
        const changes = [change];
        const options = { blockSize: MiB, overwrite: true, onProgress: () => changes.pop()?.() };
        return copy(local(file), { fs, path: `${dir}/f` }, options);
      };
      await put(() => writeFileSync(file, noise(10 * MiB, 1)));
      expect(await stored('f')).toBe(fingerprint(readFileSync(file)));
      await put(() => appendFileSync(file, 'more'));
      expect([await stored('f'), await namesIn(direct, dir)]).toEqual([fingerprint(readFileSync(file)), ['f']]);
    });

    it('is read whole without a checksum, but never from two versions', async () => {
      refuseChecksums();
      expect(await readWith(() => {})).toBe(fingerprint(bytes));
      const replace = () => direct.write(`${dir}/f`, noise(9 * MiB, 1), { overwrite: true });
      await expect(readWith(replace)).rejects.toMatchObject({ code: 'ESTALE' });
    });
  });

  it('repeats a damaged download, and keeps no file if it stays damaged', async () => {
    const to = scratch();
    const get = (name: string) => copy({ fs, path: `${dir}/f` }, local(`${to}/${name}`));
    for (const bytes of [noise(100), BYTES, noise(17 * MiB)]) {
      await direct.write(`${dir}/f`, bytes, { overwrite: true });
      proxy.inject(isDownload, { kind: 'flip', of: 'response', at: 50 });
      await get(`${bytes.length}`);
      expect([proxy.injected.length, fingerprint(readFileSync(`${to}/${bytes.length}`))]).toEqual([
        1,
        fingerprint(bytes),
      ]);
    }
    proxy.inject(isDownload, { kind: 'flip', of: 'response', at: 50 }, Infinity);
    await expect(get('bad')).rejects.toMatchObject({ code: 'EBADMSG' });
    expect(readdirSync(to)).toHaveLength(3);
  });

  it('fetches a small file with one request to the NameNode, and takes the careful way if that fails', async () => {
    const files = Object.fromEntries(['c', 'g +%41'].map((name) => [name, `all of ${name}`]));
    await copy(local(scratch(files)), { fs: direct, path: dir });
    const get = async (faultFor: (exchange: Exchange) => Fault | undefined) => {
      const [to, seen] = [scratch(), [] as Exchange[]];
      proxy.plan = (exchange) => (seen.push(exchange) ? faultFor(exchange) : undefined);
      await copy({ fs, path: dir }, local(to), { parallel: 1 });
      expect(readTree(to)).toEqual(files);
      return seen.filter(({ path, redirected }) => path === `${dir}/c` && !redirected).map(({ op }) => op);
    };
    expect(await get(() => undefined)).toEqual(server === 'HttpFS' ? ['OPEN', 'GETFILECHECKSUM'] : ['OPEN']);
    let faults = 0;
    const once = (exchange: Exchange) => isDownload(exchange) && exchange.path === `${dir}/c` && faults++ === 0;
    expect(await get((exchange) => (once(exchange) ? { kind: 'lose-reply' } : undefined))).toContain('GETFILESTATUS');
  });

  it.each(['old, and more', 'NEW', 'o'])('fetches a small file that became "%s" after it was listed', async (text) => {
    const status = await direct.write(`${dir}/f`, 'old');
    await direct.write(`${dir}/f`, text, { overwrite: true });
    const to = scratch();
    await localFileSystem.write(`${to}/f`, { fs, status });
    expect(readTree(to)).toEqual({ f: text });
  });

  it.each<[number, string]>([
    [503, '<html>Down</html>'],
    [401, ''],
    [200, '<html>Log in</html>'],
  ])('never takes a %i page for the file', async (status, body) => {
    await direct.write(`${dir}/f`, 'the real content, which is longer than the page');
    proxy.inject(is('OPEN'), { kind: 'page', status, body }, Infinity);
    await expect(readText(impatient, `${dir}/f`)).rejects.toThrow(`cannot read ${dir}/f`);
  });

  it('says so when only the length could be checked', async () => {
    proxy.inject(
      is('GETFILECHECKSUM'),
      { kind: 'page', status: 403, body: remoteException('IOException', 'no checksums here') },
      Infinity,
    );
    await fs.write(`${dir}/f`, 'text');
    expect([await readText(fs, `${dir}/f`), notes]).toEqual(['text', ['Checked by length only: no checksums here']]);
  });

  it('does without the operations that old servers lack', async () => {
    const newer = ['LISTSTATUS_BATCH', 'GETSERVERDEFAULTS', 'GETFILEBLOCKLOCATIONS', 'CONCAT'];
    proxy.inject(
      ({ op }) => newer.includes(op),
      { kind: 'page', status: 400, body: remoteException('IllegalArgumentException') },
      Infinity,
    );
    await copy(local(`${scratch({ f: BYTES })}/f`), { fs, path: `${dir}/f` }, { blockSize: MiB });
    expect([await namesIn(fs, dir), fingerprint(await readBytes(fs, `${dir}/f`))]).toEqual([['f'], fingerprint(BYTES)]);
    expect(new Set(proxy.injected.map(({ op }) => op))).toEqual(new Set(newer));
  });

  it.each(['..', '../outside', '/outside'])('refuses the listed name %s', async (pathSuffix) => {
    const FileStatus = [{ pathSuffix, type: 'FILE', length: 1, permission: '644' }];
    const body = JSON.stringify({
      DirectoryListing: { partialListing: { FileStatuses: { FileStatus } }, remainingEntries: 0 },
    });
    proxy.inject(({ op, path }) => op === 'LISTSTATUS_BATCH' && path === dir, { kind: 'page', status: 200, body });
    const to = scratch();
    await expect(copy({ fs, path: dir }, local(`${to}/a/b`))).rejects.toThrow('impossible name');
    expect(readdirSync(to)).toEqual([]);
  });

  it('leaves a whole file when a replacement is killed before any one of its changes', async () => {
    const cwd = scratch({ f: 'new' });
    const seen = new Set<string>();
    for (let fatal = 1, status = null as number | null; status !== 0; fatal++) {
      const path = `${dir}/${fatal}/f`;
      await direct.write(path, 'old');
      const { child, result } = startMrh(['put', '-f', 'f', path], { cwd });
      let changes = 0;
      proxy.plan = async ({ method }) => {
        if (method === 'GET' || ++changes !== fatal) return undefined;
        child.kill('SIGKILL');
        await result;
        return { kind: 'page', status: 503 };
      };
      ({ status } = await result);
      proxy.reset();
      const next = await mrhOk(['cat', path]);
      seen.add(`${next.stdout}${next.stderr.startsWith('Put back') ? ', put back' : ''}`);
      // The next change in the folder clears what was left, and what it removes stays removed.
      await mrhOk(['rm', '--skip-trash', path]);
      for await (const left of walk(fs, `${dir}/${fatal}`)) expect.unreachable(left.path);
    }
    expect([...seen]).toEqual(server === 'HttpFS' ? ['old', 'old, put back', 'new'] : ['old', 'new']);
  });

  it('prints nothing but the data while many reads wait at once', async () => {
    const names = [...'abcdefghijklmnop'];
    await copy(local(scratch(Object.fromEntries(names.map((name) => [name, `${name}\n`])))), { fs: direct, path: dir });
    proxy.plan = () => sleep(50, undefined);
    expect(await mrhOk(['cat', dir])).toMatchObject({ stdout: `${names.join('\n')}\n`, stderr: '' });
  });

  it('tidies up after Ctrl-C', async () => {
    const { child, result } = startMrh(['put', 'f', `${dir}/f`], { cwd: scratch({ f: BYTES }) });
    proxy.plan = async ({ op }) => {
      if (op !== 'GETFILECHECKSUM') return undefined;
      child.kill('SIGINT');
      await result;
    };
    expect([(await result).status, await namesIn(direct, dir)]).toEqual([130, []]);
  });

  it('answers "test" with 2 when the server cannot say', async () => {
    proxy.inject(() => true, { kind: 'page', status: 503 }, Infinity);
    expect(await mrh(['test', '-e', dir], { env: { MRH_RETRY_FOR: '0s' } })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('503'),
    });
  });
});
