import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { failureOf, runOn } from '../support/jobs';
import { mrh, mrhOk, startMrh } from '../support/mrh';
import { PYTHON_PIPE } from '../support/python-pipe';
import { scratch } from '../support/scratch';

it('runs a Python pipe unchanged on Korean text saved by Windows, and sends its scripts along', async () => {
  const korean = '똠방 각하 똠방\r\n하둡\r\n';
  const cwd = scratch({
    ...PYTHON_PIPE,
    'in.txt': execFileSync('iconv', ['-f', 'utf-8', '-t', 'cp949'], { input: korean }),
  });
  const piped = execFileSync('bash', ['-c', 'python3 mapper.py | LC_ALL=C sort | python3 reducer.py'], {
    cwd,
    input: korean,
    stdio: 'pipe',
  });
  const commands = ['--mapper', 'python3 mapper.py', '--reducer', 'python3 reducer.py'];
  const { stdout } = await mrhOk(['run', ...commands, '--encoding', 'euc-kr', 'in.txt'], { cwd });
  expect(stdout).toBe('각하\t1\n똠방\t2\n하둡\t1\n');
  expect(stdout).toBe(piped.toString());
});

it('gives the reducer lines exactly as sort would, and keeps lines without a tab', async () => {
  const input = 'b\t2\na\nb\t1\n\na\t\x01\x0e\na b\t\t\n';
  const sorted = execFileSync('sort', { input, env: { ...process.env, LC_ALL: 'C' } }).toString();
  expect((await runOn({ mapper: 'cat', reducer: 'cat' }, { input })).files).toEqual({ 'part-r-00000': sorted });
});

it('combines each batch, with the same result', async () => {
  const sum = `awk -F'\\t' '{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }' | LC_ALL=C sort`;
  const properties = { 'mrh.buffer.bytes': '2000' };
  const job = {
    mapper: `sed 's/$/\\t1/'`,
    combiner: `echo reporter:counter:g,batches,1 >/dev/stderr; ${sum}`,
    reducer: sum,
  };
  const { files, counters } = await runOn(job, { input: 'a\nb\na\n'.repeat(100) }, { properties, reducers: 2 });
  expect(files).toEqual({ 'part-r-00000': 'a\t200\n', 'part-r-00001': 'b\t100\n' });
  expect(counters.g.batches).toBeGreaterThan(2);
});

it('breaks a line on stderr that has no end, and still hears the reports after it', async () => {
  const mapper = 'cat; head -c 2500000 /dev/zero | tr "\\0" x >&2; printf "\\nreporter:counter:g,heard,1\\n" >&2';
  const { stderr } = await mrhOk(['run', '--mapper', mapper, 'in.txt'], { cwd: scratch({ 'in.txt': 'a\n' }) });
  const pieces = stderr.match(/^x+$/gm);
  expect([pieces.length, pieces.join('').length]).toEqual([3, 2_500_000]);
  expect(stderr).toMatch(/heard\D+1/);
});

it('partitions on the leading fields that the properties name', async () => {
  const input = 'k\ta\t1\nk\tb\t1\n';
  const partsWith = async (properties) =>
    Object.values((await runOn({ reducer: 'cat' }, { input }, { reducers: 2, properties })).files).sort();
  const twoFields = { 'stream.num.map.output.key.fields': '2' };
  expect(await partsWith(twoFields)).toEqual(['k\ta\t1\n', 'k\tb\t1\n']);
  expect(await partsWith({ ...twoFields, 'mapreduce.partition.keypartitioner.options': '-k1,1' })).toEqual(['', input]);
});

it("sets Streaming's variables for each file", async () => {
  const mapper =
    'printf "%s %s %s %s\\r\\n" "$(basename $mapreduce_map_input_file)" $mapreduce_task_ismap "$my_note" "$(cat /dev/stdin)"';
  const { files } = await runOn({ mapper }, { a: 'x', b: 'y' }, { properties: { 'my.note': 'a $b' } });
  expect(files).toEqual({ 'part-m-00000': 'a true a $b x\nb true a $b y\n' });
});

it.each([
  ['cat; echo broken >&2; exit 3', /exited with status 3[\s\S]*broken/],
  ['false | cat', /exited with status 1/],
  ['{ cat; exit 3; } | sort | head -n 1', /exited with status 3/],
  ['({ cat; exit 3; } | sort | head -n 1)', /exited with status 3/],
  ['{ cat; exit 3; } | sort | head -n 1 && true', /exited with status 3/],
  ['sort | head -n 1 && echo second', /skipped what follows &&/],
  ['cat; exit 241', /exited with status 241/],
  ['no-such-program', /status 127[\s\S]*interpreter is missing/],
  ['true', /exited before it had read all its input/],
  ['head -n 1', /exited before it had read all its input/],
])('fails when the mapper is %j', async (mapper, message) => {
  expect(await failureOf(runOn({ mapper }, { input: 'line\n'.repeat(100_000) }))).toMatch(message);
});

it('accepts a pipeline that reads everything and prints only the top', async () => {
  const { files } = await runOn({ reducer: 'sort -r | head -n 1' }, { input: `${'a\n'.repeat(100_000)}z\n` });
  expect(files).toEqual({ 'part-r-00000': 'z\n' });
});

it('gives commands that are joined by ; the status of the last, at any size', async () => {
  const { files } = await runOn(
    { mapper: '{ cat; exit 3; } | sort | head -n 1; echo end' },
    { input: 'a\n'.repeat(100_000) },
  );
  expect(files).toEqual({ 'part-m-00000': 'a\nend\n' });
});

it('ends the command when mrh is killed', async () => {
  const cwd = scratch({ input: 'x\n' });
  const pidFile = join(cwd, 'pid');
  const { child, result } = startMrh(['run', '--mapper', `echo $$ >${pidFile}; exec sleep 600`, 'input'], {
    cwd,
    env: { TMPDIR: cwd },
  });
  const pid = await vi.waitUntil(
    () => Number(execFileSync('bash', ['-c', `cat ${pidFile} 2>/dev/null; true`])),
    60_000,
  );
  child.kill('SIGKILL');
  await result;
  const state = () => {
    try {
      return readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[2];
    } catch {
      return 'Z';
    }
  };
  await expect.poll(state, { timeout: 30_000 }).toBe('Z');
});

describe('scripts', () => {
  const FILES = {
    'in.txt': 'a\n',
    'my scripts/map.py':
      'import sys, marks as m\nfrom tools.case import up\nprint(up(sys.stdin.read().strip()) + m.END)\n',
    'my scripts/marks.py': 'from end import END\n',
    'my scripts/end.py': 'END = "!"\n',
    'my scripts/tools/__init__.py': '',
    'my scripts/tools/case.py': 'up = str.upper\n',
    'my scripts/private.txt': '',
    'twice.sh': '#!/bin/sh\nsed p\n',
  };

  it('travel in their folders, with the modules that they import and nothing else', async () => {
    const mapper = 'python3 "my scripts/map.py"; ls my*';
    const { stdout } = await mrhOk(['run', '--mapper', mapper, 'in.txt'], { cwd: scratch(FILES) });
    expect(stdout).toBe('A!\nend.py\nmap.py\nmarks.py\ntools\n');
  });

  it('may be in a folder that is sent whole, or go by a bare name', async () => {
    const cwd = scratch(FILES);
    chmodSync(join(cwd, 'twice.sh'), 0o755);
    const commands = ['--mapper', 'python3 ./my\\ scripts/map.py', '--reducer', 'twice.sh'];
    expect((await mrhOk(['run', ...commands, '--file', 'my scripts', 'in.txt'], { cwd })).stdout).toBe('A!\nA!\n');
  });

  it('are refused from above the current folder', async () => {
    const cwd = join(scratch(FILES), 'my scripts');
    expect(await mrh(['run', '--mapper', 'sh ../twice.sh'], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Pass --file ../twice.sh, and call it twice.sh'),
    });
  });
});
