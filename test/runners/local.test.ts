import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { failureOf, jobFile, runOn } from '../support/jobs';
import { LAUNCHER, mrh, mrhOk, startMrh } from '../support/mrh';
import { scratch } from '../support/scratch';

describe.each(['local', 'inline'])('%s', (runner) => {
  it('names the TypeScript line, the step, the input file and the record when a mapper throws', async () => {
    const job = jobFile(`import { check } from './check';\nexport default job('picky').map((line) => check(line));`, {
      'check.ts': `export function check(line: string): void {\n  if (line === 'bad') throw new RangeError('too bad');\n}\n`,
    });
    const cwd = scratch({ 'in.txt': 'good\nbad\n' });
    const { status, stderr } = await mrh(['run', job, 'in.txt', '-o', 'out', '-r', runner, '-q'], { cwd });
    expect(status).toBe(1);
    expect(stderr).toMatch(
      /RangeError: too bad\n +code: +\S+check\.ts:2:\d+ +if \(line.*\n +step: +1 \(map\)\n +input: +\S*in\.txt, line 2\n +record: bad\n/,
    );
    expect(readdirSync(cwd)).toEqual(['in.txt']);
  });

  it("sends a job's own printing to stderr", async () => {
    const job = jobFile(`console.log('loading');
      export default job('noisy').map((line, emit) => { console.log('log'); process.stdout.write('raw\\n'); emit(line, 1); });`);
    const { stdout, stderr } = await mrhOk(['run', job, '-r', runner], { stdin: 'a\n' });
    expect(stdout).toBe('a\t1\n');
    expect(stderr).toMatch(/loading[\s\S]*log\nraw\n/);
  });

  it('fails when a callback can never finish', async () => {
    const { status, stderr } = await mrh(
      ['run', jobFile(`job('stuck').map(() => new Promise(() => {}))`), '-r', runner],
      { stdin: 'a\n' },
    );
    expect([status, stderr]).toEqual([1, expect.stringContaining('ended before its work was done')]);
  });

  it.each([
    ['does not await its work', `(line, emit) => void setTimeout(() => emit(line, 1), 600)`, 'the job wrote a record'],
    [
      'catches the failure of a late record',
      `(line, emit) => void new Promise((done) => setTimeout(done, 600)).then(() => emit(line, 1)).catch(() => {})`,
      'the job wrote a record',
    ],
    [
      "does not await work in Node's own threads",
      `(line, emit) => require('node:crypto').pbkdf2(line, 'salt', 200_000, 8, 'sha256', () => emit(line, 1))`,
      'the job wrote a record',
    ],
    ['calls exit from node:process', `() => require('node:process').exit(0)`, 'a job cannot call process.exit'],
    ['leaves a rejection unhandled', `() => void Promise.reject(new Error('lost'))`, 'Error: lost'],
    ['calls process.exit(0)', `() => process.exit(0)`, 'a job cannot call process.exit'],
  ])('fails a job that %s', async (_what, mapper, message) => {
    const cwd = scratch({ input: 'a\nb\n' });
    const job = jobFile(`job('odd').map(${mapper})`);
    const { status, stderr } = await mrh(['run', job, 'input', '-o', 'out', '-r', runner, '-q'], { cwd });
    expect([status, readdirSync(cwd)]).toEqual([1, ['input']]);
    expect(stderr).toMatch(new RegExp(`^mrh: odd failed: ${message}.*\\n +code: +\\S*job\\.ts:2`));
  });

  it('shares no variables between tasks', async () => {
    const job = jobFile(`let seen = 0; export default job('globals').map((line, emit) => emit(line, ++seen));`);
    const properties = { 'mapreduce.input.fileinputformat.split.maxsize': '10' };
    const { files } = await runOn(job, { a: 'a', b: 'b', c: 'c' }, { runner, properties });
    expect(Object.values(files)).toEqual(['a\t1\n', 'b\t1\n', 'c\t1\n']);
  });
});

it("names the step and the key when a later step's reducer throws", async () => {
  const job = jobFile(
    `job('late').map((line, emit) => emit([line, 2], 1)).combine((a) => a)\n.map((k, v, emit) => emit(k, v))\n.reduce(() => JSON.parse('{'))`,
  );
  expect(await failureOf(runOn(job, { input: 'a' }))).toMatch(
    /SyntaxError[\s\S]*job\.ts:4:[\s\S]*step: +2 \(reduce\)\n +key: +\["a",2\]/,
  );
});

it.each([
  ['ends its thread', `() => process.getBuiltinModule('process').exit(0)`, /ended before its work was done/],
  [
    'emits a record over the limit',
    `(line, emit) => emit(line, 'x'.repeat(2 ** 26))`,
    /an emitted record is over the limit of 64 MiB/,
  ],
])('fails a job that %s', async (_what, mapper, message) => {
  expect(await failureOf(runOn(jobFile(`job('odd').map(${mapper})`), { input: 'a' }))).toMatch(message);
});

it('reads side files and folders', async () => {
  const job = jobFile(
    `import { readFileSync } from 'node:fs';
    export default job('side', { files: ['own.txt'] }).map((name, emit, task) => emit(name, readFileSync(task.sideFile(name), 'utf8')));`,
    { 'own.txt': 'own' },
  );
  const files = [join(scratch({ 'lists/a.txt': 'given' }), 'lists')];
  expect((await runOn(job, { input: 'own.txt\nlists/a.txt' }, { files })).files).toEqual({
    'part-m-00000': 'own.txt\town\nlists/a.txt\tgiven\n',
  });
  expect(await failureOf(runOn(job, { input: 'other' }))).toMatch(/no side file "other"[\s\S]*has: own\.txt\./);
});

it('refuses a job whose side files have one name', async () => {
  const job = jobFile(`job('twins', { files: ['a/x', 'b/x'] }).map(() => {})`, { 'a/x': '', 'b/x': '' });
  expect(await failureOf(runOn(job, { input: 'a' }))).toMatch(/two side files are named x/);
});

it('succeeds on an empty input, with no records', async () => {
  const { files, output } = await runOn('wordcount', { empty: '' });
  expect(files).toEqual({ 'part-r-00000': '' });
  expect(readdirSync(output)).toContain('_SUCCESS');
});

it('leaves no output and no spill files after Ctrl-C, even in an endless loop', async () => {
  const job = jobFile(`job('endless').map((line, emit) => { emit(line, 1); for (;;); }).reduce(() => {})`);
  const [cwd, TMPDIR] = [scratch({ input: 'a\n' }), scratch()];
  const { child, result } = startMrh(['run', job, 'input', '-o', 'out', '-D', 'mrh.buffer.bytes=1'], {
    cwd,
    env: { TMPDIR },
  });
  await vi.waitUntil(() => readdirSync(TMPDIR, { recursive: true }).some((name) => name.includes('spill')), 60_000);
  child.kill('SIGINT');
  expect((await result).status).toBe(130);
  expect([readdirSync(cwd), readdirSync(TMPDIR)]).toEqual([['input'], []]);
});

it.each(['TMPDIR=small mrh -o out', 'mrh -o small/out'])('leaves nothing behind when the disk fills: %s', (command) => {
  const cwd = scratch({ input: Array.from({ length: 100_000 }, (_, i) => `word${i}`).join('\n') });
  const script = `mkdir small; mount -t tmpfs -o size=256k tmpfs small
    mrh() { '${process.execPath}' '${LAUNCHER}' run -q wordcount input "$@" 2>&1; }
    ${command}; echo "status $?"; find . -mindepth 1 | sort`;
  const printed = execFileSync('unshare', ['--map-root-user', '--mount', 'bash', '-c', script], {
    cwd,
    encoding: 'utf8',
  });
  expect(printed).toMatch(/no space left on device[\s\S]*A disk is full[\s\S]*status 1\n\.\/input\n\.\/small\n$/);
});

it('ends quietly when its reader has seen enough', () => {
  const cwd = scratch({ input: Array.from({ length: 100_000 }, (_, i) => `word${i}`).join('\n') });
  const script = `'${process.execPath}' '${LAUNCHER}' run -q wordcount input 2>errors | head -n 1; cat errors`;
  expect(execFileSync('bash', ['-eo', 'pipefail', '-c', script], { cwd, encoding: 'utf8' })).toBe('word0\t1\n');
});
