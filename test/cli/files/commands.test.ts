/** The file commands as typed, in the sandbox. What they do on each file system is tested under test/fs. */
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, it } from 'vitest';
import { MiB } from '../../../src/base/units';
import { files } from '../../../src/fs';
import { formatManifest, MANIFEST_NAME } from '../../../src/outputs/manifest';
import { noise } from '../../fs/helpers';
import { LAUNCHER, type MrhOptions, mrh, mrhOk } from '../../support/mrh';
import { readTree, scratch } from '../../support/scratch';

const hdfs = files();
const out = async (line: string, options?: MrhOptions) =>
  (await mrhOk(['-q', ...line.split(' ')], { env: { TZ: 'UTC' }, ...options })).stdout;
const inShell = (script: string, cwd = scratch()) =>
  execFileSync('bash', ['-o', 'pipefail', '-c', `mrh() { "$0" "${LAUNCHER}" -q "$@"; }; ${script}`, process.execPath], {
    cwd,
    encoding: 'utf8',
  });

beforeAll(async () => {
  const parts = { 'part-r-00000': 'w,n\na,1\n', 'part-r-00001': 'w,n\nb,2\n', 'odd/odd-r-00000': 'w,n\nc,3\n' };
  const listed = Object.entries(parts).map(([path, text]) => ({
    path,
    records: 1,
    bytes: text.length,
    headerBytes: 4,
    ...(path.startsWith('odd') && { name: 'odd' }),
  }));
  const manifest = formatManifest({ kind: 'job', run: 'r', created: '', inputs: [], outputs: ['odd'], files: listed });
  await hdfs.put(`${scratch({ ...parts, _SUCCESS: '', [MANIFEST_NAME]: manifest })}/.`, '/output');
  await hdfs.put(`${scratch({ small: 'one\ntwo\nthree', large: 'x'.repeat(3000), _hidden: 'h' })}/.`, '/data');
  await hdfs.chmod('/data/*', 0o644);
  await hdfs.touch('/data/*', { time: new Date('2020-01-02T03:04:05Z') });
});

it('puts and prints a file, and says once that this is the sandbox', async () => {
  const { stdout, stderr } = await mrhOk(['put', 'data.txt', '/content/'], { cwd: scratch({ 'data.txt': 'hello\n' }) });
  expect([stdout, stderr]).toEqual(['', `No cluster is set; using the sandbox in ${process.env.MRH_HOME}/sandbox\n`]);
  expect(await out('cat /content/data.txt')).toBe('hello\n');
});

it('takes standard input, pipes and relative paths, and appends', async () => {
  const script = 'echo a | mrh put - log; echo b >b; mrh put -a b <(echo c) log; mrh put <(echo d) d; mrh get log d -';
  expect(inShell(script)).toBe('a\nb\nc\nd\n');
});

it("reads a job's folder as its main output or a named one, with one header", async () => {
  const [main, glob, named, head] = await Promise.all([
    mrhOk(['cat', '/output']),
    out('cat /output/part-*'),
    out('cat --named odd /output'),
    out('head -n 2 /output'),
  ]);
  expect([main.stdout, glob, named, head]).toEqual(['w,n\na,1\nb,2\n', 'w,n\na,1\nb,2\n', 'w,n\nc,3\n', 'w,n\na,1\n']);
  expect(main.stderr).toContain('Left out the named outputs');
  const cwd = scratch();
  await Promise.all(
    [
      'get --merge /output all.csv',
      'get --named odd /output named',
      'get -m --newline /data/small /data/small twice',
    ].map((line) => out(line, { cwd })),
  );
  expect(readTree(cwd)).toEqual({
    'all.csv': main.stdout,
    'named/odd/odd-r-00000': named,
    twice: 'one\ntwo\nthree\n'.repeat(2),
  });
  await hdfs.write('/packed/a.gz', gzipSync('a\n'));
  expect(inShell('mrh get -m --newline /packed/a.gz /packed/a.gz both.gz; gunzip <both.gz')).toBe('a\na\n');
});

it('unpacks on request, and fails on a cut file', async () => {
  await hdfs.write('/gz/a.gz', Buffer.concat([gzipSync('a\n'), gzipSync('b\n')]));
  await hdfs.write('/gz/cut.gz', gzipSync('a\n').subarray(0, -4));
  expect(await out('cat -z /gz/a.gz')).toBe('a\nb\n');
  expect(await mrh(['cat', '-z', '/gz/cut.gz'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cut.gz'),
  });
});

it.concurrent.for<[string, string | RegExp]>([
  ['head /data/large', 'x'.repeat(1024)],
  ['head -n 2 /data/small', 'one\ntwo\n'],
  ['head -c 5 /data/small', 'one\nt'],
  ['tail /data/large', 'x'.repeat(1024)],
  ['tail -n 2 /data/small', 'two\nthree'],
  ['cat /data/*', `${'x'.repeat(3000)}one\ntwo\nthree`],
  ['ls -h /data/large', /^-rw-r--r-- +- \S+ \S+ +2\.9 KiB 2020-01-02 03:04 \/data\/large\n$/],
  ['ls -CSr /data', '/data/_hidden\n/data/small\n/data/large\n'],
  ['ls -Cd /data', '/data\n'],
  ['du -s /data', '3014  3014  /data\n'],
  ['stat %n:%b:%a:%F:%y /data/small', 'small:13:644:regular file:2020-01-02 03:04:05\n'],
])('prints for "%s"', async ([line, expected], { expect }) => {
  const stdout = await out(line);
  if (typeof expected === 'string') expect(stdout).toBe(expected);
  else expect(stdout).toMatch(expected);
});

it('reports as JSON', async () => {
  const json = async (line: string) => JSON.parse(await out(`${line} --json`));
  expect(await json('cp /data /copy')).toEqual({ files: 3, bytes: 3014, skipped: 0 });
  expect(await json('ls /copy')).toMatchObject([{ path: '/copy/_hidden' }, { size: 3000 }, { type: 'file' }]);
  expect(await json('mv /copy/small /copy/tiny')).toEqual([{ from: '/copy/small', to: '/copy/tiny' }]);
  expect(await json('rm -R /copy')).toEqual([{ path: '/copy', trash: null }]);
});

it.concurrent.for<[string, number, string]>([
  ['test -d /data', 0, ''],
  ['test -f -s /data/*', 0, ''],
  ['test -z /data/small', 1, ''],
  ['test /none', 1, ''],
  ['cat /data/small /none', 1, 'cannot read /none: no such file or folder'],
  ['ls /data/*.csv', 1, 'nothing matches it'],
  ['put none /', 1, 'none: no such file or folder'],
  ['put - /data/small', 1, 'Pass --force to replace it.'],
  ['put - /data', 2, 'Give the name of a file'],
  ['rm /data', 1, 'Pass -r'],
  ['rm -r /', 1, 'it is the root folder'],
  ['rm -r ', 2, 'a path is empty'],
  ['ls hdfs:///data', 1, 'never falls back to the sandbox'],
  ['ls ftp://host/data', 2, 'cannot use ftp:// paths'],
  ['mv /data/. /moved', 2, 'Give the folder by its name'],
  ['touch -t 2027-02-30 /data/small', 2, 'Write it like'],
  ['chmod 999 /data', 2, '"999" is not a mode'],
  ['head -n many /data', 2, 'whole number'],
  ['mkdir /data/small/x', 1, 'a file is in the place of a folder'],
])('exits from "%s" with %i', async ([line, status, message], { expect }) => {
  const result = await mrh(['-q', ...line.split(' ')]);
  expect(result).toMatchObject({ status, stdout: '', stderr: message && expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/\n\s+at /);
});

it('goes on after a missing path, and still fails', async () => {
  expect(await mrh(['ls', '-C', '/none', '/data/small'])).toMatchObject({ status: 1, stdout: '/data/small\n' });
});

it('gives a slow pipe every byte, and stops quietly when the reader leaves', async () => {
  const bytes = noise(100 * MiB);
  await hdfs.write('/big', bytes);
  const child = spawn(process.execPath, [LAUNCHER, 'cat', '/big'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [closed, hash] = [once(child, 'close'), createHash('md5')];
  for await (const chunk of child.stdout) await new Promise((resolve) => setTimeout(resolve, 0, hash.update(chunk)));
  expect([await closed, hash.digest('hex')]).toEqual([[0, null], createHash('md5').update(bytes).digest('hex')]);
  expect(inShell('mrh cat /big | head -c 3 | wc -c').trim()).toBe('3');

  const interrupted = spawn(process.execPath, [LAUNCHER, 'cat', '/big']);
  await once(interrupted.stdout, 'readable');
  interrupted.kill('SIGINT');
  await sleep(500);
  interrupted.stdout.destroy();
  expect(await once(interrupted, 'exit')).toEqual([130, null]);
});

it('never replaces the file that an output is redirected to', () => {
  const script =
    'echo kept >log; mrh get -f /data/small /dev/stdout >>log; ! mrh get -f /data/small /dev/stderr 2>>log';
  expect(inShell(`${script}; cat log`)).toMatch(/^kept\none\ntwo\nthreemrh: cannot write \/dev\/stderr: it is not a/);
});
