/** The library behind the file commands, on whichever file system the environment names. */
import { once } from 'node:events';
import { appendFileSync, chmodSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { MiB } from '../../src/base/units';
import type { Files } from '../../src/fs';
import { collect } from '../../src/fs/content';
import { readTree, scratch } from '../support/scratch';
import { fingerprint, noise } from './helpers';

const TREE = { 'site/.hidden': 'h', 'site/a.txt': 'a', 'site/sub/b.txt': 'bb', 'site/sub/empty': '' };

export function filesSuite(open: () => Promise<{ hdfs: Files; dir: string }>) {
  const test = (name: string, body: (hdfs: Files, dir: string, tree: () => Promise<string[]>) => Promise<void>) =>
    it(name, async () => {
      const { hdfs, dir } = await open();
      await body(hdfs, dir, async () =>
        (await collect(hdfs.ls(dir, { recursive: true }))).map(({ path }) => path.slice(dir.length + 1)),
      );
    });

  test('puts, copies and gets a tree, with its empty folders', async (hdfs, dir) => {
    const [from, to] = [scratch(TREE), scratch()];
    mkdirSync(`${from}/site/void`);
    expect(await hdfs.put(`${from}/site`, dir)).toEqual({ files: 4, bytes: 4, skipped: 0 });
    await hdfs.cp(`${dir}/site`, `${dir}/copy`);
    await hdfs.get(`${dir}/copy`, `${to}/site`);
    expect(readTree(to)).toEqual(TREE);
    expect(statSync(`${to}/site/void`).isDirectory()).toBe(true);
    await expect(hdfs.cp(`${dir}/site`, `${dir}/site/sub`)).rejects.toThrow('inside itself');
  });

  test('chooses targets as cp does', async (hdfs, dir, tree) => {
    const site = `${scratch(TREE)}/site`;
    await hdfs.put(`${site}/a.txt`, `${dir}/named`);
    await hdfs.put(`${site}/*.txt`, `${dir}/made/`);
    await hdfs.put(`${site}/sub/.`, `${dir}/made`);
    await expect(hdfs.put(`${site}/sub/*`, `${dir}/none`)).rejects.toMatchObject({ code: 'ENOTDIR' });
    await expect(hdfs.put(`${site}/a.txt`, `${dir}/named/`, { overwrite: true })).rejects.toMatchObject({
      code: 'ENOTDIR',
    });
    expect(await tree()).toEqual(['made', 'made/a.txt', 'made/b.txt', 'made/empty', 'named']);
  });

  test('sends nothing of a copy that cannot finish', async (hdfs, dir, tree) => {
    await hdfs.write(`${dir}/site/sub/b.txt`, 'theirs');
    const local = scratch({ ...TREE, 'bad/a': '', 'bad/z 12:00': '', 'x/same': '1', 'y/same': '2' });
    await expect(hdfs.put(`${local}/site`, dir)).rejects.toMatchObject({
      code: 'EEXIST',
      hint: expect.stringContaining('--force'),
    });
    await expect(hdfs.put(`${local}/bad`, dir)).rejects.toThrow('colon');
    await expect(hdfs.put(`${local}/*/same`, dir, { overwrite: true })).rejects.toThrow('would get the same name');
    expect(await tree()).toEqual(['site', 'site/sub', 'site/sub/b.txt']);
  });

  test('skips files by their content, and not by size or time', async (hdfs, dir) => {
    const local = scratch(TREE);
    await hdfs.put(`${local}/site`, dir);
    writeFileSync(`${local}/site/a.txt`, 'A');
    await expect(hdfs.put(`${local}/site`, dir, { skipSame: true })).rejects.toThrow('it exists, with other content');
    expect(await hdfs.put(`${local}/site`, dir, { skipSame: true, overwrite: true })).toEqual({
      files: 1,
      bytes: 1,
      skipped: 3,
    });
    writeFileSync(`${local}/site/sub/b.txt`, 'BB');
    expect(await hdfs.get(`${dir}/site`, local, { skipSame: true, overwrite: true })).toEqual({
      files: 1,
      bytes: 2,
      skipped: 3,
    });
    expect(readTree(local)).toEqual({ ...TREE, 'site/a.txt': 'A' });
  });

  test('moves a file of many blocks whole, with the checksum of an ordinary upload', async (hdfs, dir, tree) => {
    const bytes = noise(19 * MiB + 13);
    const local = scratch({ big: bytes });
    let last;
    await hdfs.put(`${local}/big`, dir, { blockSize: MiB, onProgress: (progress) => (last = progress) });
    expect(last).toMatchObject({ bytes: bytes.length, totalBytes: bytes.length, files: 1 });
    const [stored, computed] = await Promise.all(
      [`${dir}/big`, `file://${local}/big`].map((path) => collect(hdfs.checksum(path, { blockSize: MiB }))),
    );
    expect(stored![0]!.value).toBe(computed![0]!.value);
    // Appending leaves a short block in the middle, which changes how the checksum is made.
    await hdfs.append(`${dir}/big`, 'more');
    await hdfs.get(`${dir}/big`, `${local}/back`);
    expect(fingerprint(readFileSync(`${local}/back`))).toBe(fingerprint(Buffer.concat([bytes, Buffer.from('more')])));
    expect(await tree()).toEqual(['big']);
  });

  test('preserves times and permissions both ways', async (hdfs, dir) => {
    const local = scratch({ 'd/f': 'x' });
    chmodSync(`${local}/d/f`, 0o440);
    for (const path of ['d/f', 'd']) utimesSync(`${local}/${path}`, 1e9, 1e9);
    await hdfs.put(`${local}/d`, dir, { preserve: true });
    await hdfs.get(`${dir}/d`, `${local}/back`, { preserve: true });
    const [file, folder] = [statSync(`${local}/back/f`), statSync(`${local}/back`)];
    expect([file.mode & 0o777, file.mtimeMs, folder.mtimeMs]).toEqual([0o440, 1e12, 1e12]);
  });

  test('moves, and replaces only with overwrite', async (hdfs, dir, tree) => {
    for (const name of ['a', 'b', 'c']) await hdfs.write(`${dir}/${name}`, name);
    await hdfs.mv(`${dir}/[ab]`, `${dir}/d/`);
    await expect(hdfs.mv(`${dir}/c`, `${dir}/d/a`)).rejects.toMatchObject({ code: 'EEXIST' });
    await expect(hdfs.mv(`${dir}/c`, `file://${scratch()}`)).rejects.toMatchObject({ code: 'EXDEV' });
    await hdfs.mv(`${dir}/c`, `${dir}/d/a`, { overwrite: true });
    expect([await tree(), await hdfs.readText(`${dir}/d/a`)]).toEqual([['d', 'd/a', 'd/b'], 'c']);
  });

  test('removes a folder only with recursive', async (hdfs, dir, tree) => {
    await hdfs.write(`${dir}/d/f`, 'x');
    await expect(hdfs.rm(`${dir}/d`, { skipTrash: true })).rejects.toMatchObject({ code: 'EISDIR' });
    await expect(hdfs.rm(`${dir}/none`)).rejects.toMatchObject({ code: 'ENOENT' });
    expect(await hdfs.rm(`${dir}/none`, { force: true })).toEqual([]);
    expect(await hdfs.rm(`${dir}/d*`, { recursive: true, skipTrash: true })).toEqual([
      { path: `${dir}/d`, trash: null },
    ]);
    expect(await tree()).toEqual([]);
  });

  test('makes folders and empty files, changes modes and adds up sizes', async (hdfs, dir) => {
    await expect(hdfs.mkdir(`${dir}/a/b`)).rejects.toMatchObject({ code: 'ENOENT' });
    await hdfs.mkdir(`${dir}/a/b`, { parents: true });
    await expect(hdfs.mkdir(`${dir}/a`)).rejects.toMatchObject({ code: 'EEXIST' });
    await hdfs.write(`${dir}/a/b/f`, 'abc');
    await hdfs.touch(`${dir}/a/b/f`, { time: new Date(2e12) });
    await hdfs.touch(`${dir}/a/new`);
    await hdfs.touch(`${dir}/a/never`, { create: false });
    await hdfs.chmod(`${dir}/a`, 'u=rwX,g=rX,o=', { recursive: true });
    expect(await collect(hdfs.ls(`${dir}/a`, { recursive: true }))).toMatchObject([
      { mode: 0o750 },
      { mode: 0o640, size: 3, modified: 2e12 },
      { size: 0 },
    ]);
    expect(await collect(hdfs.du(dir))).toEqual([{ path: `${dir}/a`, size: 3, spaceUsed: 3, files: 2, folders: 2 }]);
  });

  test('puts a file that grows meanwhile, but not a longer one written over it', async (hdfs, dir, tree) => {
    const [file, content] = [`${scratch()}/f`, noise(3 * MiB)];
    function put(blockSize, change) {
      writeFileSync(file, content);
      const changes = [change];
      return hdfs.put(file, `${dir}/f`, { blockSize, onProgress: () => changes.pop()?.() });
    }
    for (const blockSize of [undefined, MiB]) {
      await expect(put(blockSize, () => writeFileSync(file, Buffer.alloc(4 * MiB)))).rejects.toMatchObject({
        code: 'ESTALE',
      });
      expect(await tree()).toEqual([]);
      await put(blockSize, () => appendFileSync(file, 'more'));
      expect(
        Buffer.concat(await collect(hdfs.read(`${dir}/f`)))
          .subarray(0, content.length)
          .equals(content),
      ).toBe(true);
      await hdfs.rm(`${dir}/f`, { skipTrash: true });
    }
  });

  test('refuses a range that is no count of bytes', async (hdfs, dir) => {
    await hdfs.write(`${dir}/f`, 'text');
    for (const range of [{ start: -3 }, { start: Number.NaN }, { start: '2' }, { length: 1.5 }]) {
      await expect(hdfs.readText(`${dir}/f`, range)).rejects.toThrow('must be a whole number');
    }
  });

  test('stops following a quiet file when its reader leaves', async (hdfs, dir) => {
    await hdfs.write(`${dir}/log`, 'one\n');
    const stream = hdfs.tail(`${dir}/log`, { follow: true, interval: 600_000 });
    await once(stream, 'data');
    await once(stream.destroy(), 'close', { signal: AbortSignal.timeout(10_000) });
    expect(stream.closed).toBe(true);
  });

  test('follows a file as it grows and when it is replaced', async (hdfs, dir) => {
    await hdfs.write(`${dir}/log`, 'one\ntwo\n');
    expect(await text(hdfs.tail(`${dir}/log`, { bytes: 3 }))).toBe('wo\n');
    const controller = new AbortController();
    let seen = '';
    hdfs
      .tail(`${dir}/log`, { lines: 1, follow: true, interval: 20, signal: controller.signal })
      .on('data', (chunk) => (seen += chunk))
      .on('error', () => {});
    const sees = (expected: string) => expect.poll(() => seen, { timeout: 60_000 }).toBe(expected);
    await sees('two\n');
    await hdfs.append(`${dir}/log`, 'three\n');
    await sees('two\nthree\n');
    await hdfs.write(`${dir}/log`, 'new\n', { overwrite: true });
    await sees('two\nthree\nnew\n');
    controller.abort();
  });
}
