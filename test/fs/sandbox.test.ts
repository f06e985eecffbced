import { spawn, spawnSync } from 'node:child_process';
import { createReadStream, existsSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { MiB } from '../../src/base/units';
import { files } from '../../src/fs';
import { draftBeside, turnOn } from '../../src/fs/drafts';
import { LocalFileSystem } from '../../src/fs/local';
import { mrhOk, ROOT } from '../support/mrh';
import { readTree, scratch } from '../support/scratch';
import { fileSystemSuite } from './file-system-suite';
import { filesSuite } from './files-suite';
import { noise } from './helpers';

let folders = 0;

async function open() {
  const [hdfs, dir] = [files(), `/${folders++}`];
  await hdfs.mkdir(dir);
  return { hdfs, dir, fs: (await hdfs.locate(dir)).fs };
}

describe('the sandbox as a file system', () => fileSystemSuite(open));
describe('the library on the sandbox', () => filesSuite(open));

it('keeps every path inside the sandbox, and never removes its root', async () => {
  const parent = scratch({ outside: 'x', 'box/inside': 'y' });
  const fs = new LocalFileSystem(`${parent}/box`);
  expect(await fs.stat('/../outside')).toBeUndefined();
  await expect(fs.remove('/a/..', { recursive: true })).rejects.toThrow('root folder');
  for (const root of ['/', '//', '/a/../'])
    await expect(files().rm(root, { recursive: true })).rejects.toThrow(/cannot remove/);
  expect(readTree(parent)).toEqual({ outside: 'x', 'box/inside': 'y' });
});

it('keeps each append whole, from several processes and calls at once', async () => {
  const cwd = scratch(Object.fromEntries([...'abc'].map((name) => [name, name.repeat(8 * MiB)])));
  const target = `file://${cwd}/to/all`;
  await Promise.all([
    ...[...'abc'].map((name) => mrhOk(['put', '--append', name, target], { cwd })),
    ...[...'def'].map((letter) => files().append(target, letter.repeat(MiB))),
  ]);
  const { all, ...others } = readTree(`${cwd}/to`);
  const runs = all.match(/a+|b+|c+|d+|e+|f+/g).map((run) => `${run[0]}${run.length / MiB}`);
  expect([runs.sort(), others]).toEqual([['a8', 'b8', 'c8', 'd1', 'e1', 'f1'], {}]);
});

it("appends past a turn that was left by another container's process", async () => {
  const folder = scratch({ log: 'a' });
  const turn = turnOn(`${folder}/log`).replace(/-tmp-\w+/, `-tmp-${'f'.repeat(12)}`);
  writeFileSync(turn, '');
  symlinkSync('log', `${folder}/current`);
  const append = (wait) => files().append(`file://${folder}/current`, 'b', { signal: AbortSignal.timeout(wait) });
  await expect(append(300)).rejects.toThrow(/abort/);
  for (const path of [turn, `${folder}/log`]) utimesSync(path, Date.now() / 1000 - 60, Date.now() / 1000 - 60);
  await append(10_000);
  expect([await files().readText(`file://${folder}/log`), existsSync(turn)]).toEqual(['ab', false]);
});

it('goes up from where a link leads, as the shell does', async () => {
  const root = scratch({ k: 'beside the link', 'real/k': 'beside its target', 'real/deep/x': '' });
  symlinkSync(`${root}/real/deep`, `${root}/link`);
  expect(await files().readText(`file://${root}/link/../k`)).toBe('beside its target');
});

it("heeds a call's time-out beside the signal of all calls, though memory is collected meanwhile", () => {
  const script = `const { PassThrough } = require('node:stream');
    const hdfs = require(${JSON.stringify(ROOT)}).files({ signal: new AbortController().signal });
    const collecting = setInterval(gc, 20);
    hdfs.write('/stalled', new PassThrough(), { signal: AbortSignal.timeout(500) })
      .catch((error) => console.log(error.name)).finally(() => clearInterval(collecting));`;
  const { stdout } = spawnSync(process.execPath, ['--expose-gc', '-e', script], { encoding: 'utf8', timeout: 20_000 });
  expect(stdout).toBe('TimeoutError\n');
});

it('clears only the drafts whose writers are gone', async () => {
  const local = scratch({ f: 'x', 'to/.mrh-tmp-mine': 'not a draft' });
  const live = draftBeside(`${local}/to/f`);
  const dead = live.replace(`-${process.pid}-`, `-${spawnSync('true').pid}-`);
  const [recent, old] = ['a', 'b'].map((digit) => `${local}/to/.mrh-tmp-${digit.repeat(12)}-1-${'0'.repeat(12)}`);
  const drafts = [live, dead, recent!, old!];
  for (const draft of drafts) writeFileSync(draft, '');
  for (const path of [old!, live, `${local}/to/.mrh-tmp-mine`]) utimesSync(path, 1e9, 1e9);
  await files().put(`${local}/f`, `file://${local}/to`);
  expect([...drafts, `${local}/to/.mrh-tmp-mine`].map(existsSync)).toEqual([true, false, true, false, true]);
});

it('copies what links point to, and refuses loops and broken links', async () => {
  const { hdfs, dir } = await open();
  const local = scratch({ 'real/f': 'x', 'good/g': '', 'loop/g': '', 'broken/g': '' });
  symlinkSync('../real', `${local}/good/link`);
  symlinkSync('.', `${local}/loop/self`);
  symlinkSync('nowhere', `${local}/broken/link`);
  await hdfs.put(`${local}/good`, dir);
  expect(await hdfs.readText(`${dir}/good/link/f`)).toBe('x');
  await expect(hdfs.put(`${local}/loop`, dir)).rejects.toMatchObject({ code: 'ELOOP' });
  await expect(hdfs.put(`${local}/broken`, dir)).rejects.toThrow('broken link');
});

it('refuses a file that is rewritten while it is copied', async () => {
  const local = scratch({ f: noise(5 * MiB) });
  const onProgress = () => writeFileSync(`${local}/f`, 'short');
  await expect(files().put(`${local}/f`, `file://${local}/copy`, { onProgress })).rejects.toThrow(
    'it changed while it was being read',
  );
  expect(readdirSync(local)).toEqual(['f']);
});

it('replaces the file behind a link, and never moves a link onto its own file', async () => {
  const local = scratch({ real: 'old', fresh: 'new' });
  symlinkSync('real', `${local}/link`);
  await files().put(`${local}/fresh`, `file://${local}/link`, { overwrite: true });
  await expect(files().mv(`file://${local}/link`, `file://${local}/real`, { overwrite: true })).rejects.toThrow(
    'the same file',
  );
  expect(readTree(local)).toEqual({ real: 'new', fresh: 'new' });
});

it('matches a glob under a folder whose own name looks like one', async () => {
  const local = scratch({ '[2020] {logs}/a.log': '', '2 logs/b.log': '' });
  expect(await files().glob(`file://${local}/[2020] {logs}/*.log`)).toMatchObject([
    { path: `${local}/[2020] {logs}/a.log` },
  ]);
});

it('takes hold of a stream at once, and lets go of it when the write is refused', async () => {
  const { hdfs, dir } = await open();
  await files().write(`${dir}/f`, spawn('echo', ['a']).stdout);
  await files().append(`${dir}/f`, spawn('echo', ['b']).stdout);
  expect(await hdfs.readText(`${dir}/f`)).toBe('a\nb\n');
  const unread = createReadStream('/no/such');
  await expect(hdfs.write(`${dir}/f`, unread)).rejects.toMatchObject({ code: 'EEXIST' });
  expect(unread.destroyed).toBe(true);
});

it('gives a new folder exactly the mode that is asked for', async () => {
  const { hdfs, dir } = await open();
  await hdfs.mkdir(`${dir}/shared`, { mode: 0o777 });
  expect(await hdfs.stat(`${dir}/shared`)).toMatchObject({ mode: 0o777 });
});

it('refuses a copy with no files at once, which would pass for done', async () => {
  await expect(files().put(scratch({ f: 'x' }), '/none', { parallel: 0 })).rejects.toThrow(
    'cannot copy 0 files at once',
  );
});
