/** What every FileSystem must do. A new one joins by calling `fileSystemSuite` with a way to get an empty folder. */
import { spawn } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { PassThrough, Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { MiB } from '../../src/base/units';
import { collect, readBytes, readText } from '../../src/fs/content';
import type { FileSystem } from '../../src/fs/file-system';
import { glob } from '../../src/fs/glob';
import { compareBytes } from '../../src/fs/paths';
import { fingerprint, namesIn, noise, streamOf } from './helpers';

/** What an object store may lack. */
type Ability = 'append' | 'attributes' | 'folder renames' | 'HDFS names';

const AWKWARD_NAMES = [
  'a+b',
  'a%3Ab',
  'q%41',
  'dt=1',
  'a b',
  'a;b',
  '词频.txt',
  'a#b?c&d',
  'a,b',
  'a\\b',
  '[x]*',
  '😀',
  'e\u0301',
  '\u00e9',
  "it's",
  ' x ',
];

export function fileSystemSuite(open: () => Promise<{ fs: FileSystem; dir: string }>, lacks: Ability[] = []) {
  const test = (name: string, body: (fs: FileSystem, dir: string) => Promise<void>, needs?: Ability) => {
    if (!needs || !lacks.includes(needs)) it(name, () => open().then(({ fs, dir }) => body(fs, dir)));
  };
  const failsWith = (code: string, work: Promise<unknown>) => expect(work).rejects.toMatchObject({ code });

  test('writes every form of content, making parents and leaving no draft', async (fs, dir) => {
    const bytes = noise(2 * MiB + 7);
    const forms = { array: new Uint8Array(bytes), stream: streamOf(bytes), factory: () => streamOf(bytes) };
    for (const [name, content] of Object.entries(forms)) {
      const written = await fs.write(`${dir}/a/b/${name}`, content);
      expect(written).toMatchObject({ path: `${dir}/a/b/${name}`, type: 'file', size: bytes.length });
      expect(fingerprint(await readBytes(fs, written.path))).toBe(fingerprint(bytes));
    }
    await fs.write(`${dir}/a/b/empty`, '');
    expect(await readText(fs, `${dir}/a/b/empty`)).toBe('');
    expect(await namesIn(fs, `${dir}/a/b`)).toEqual(['array', 'empty', 'factory', 'stream']);
  });

  test('stores what a generator gave, though it fills the same buffer again', async (fs, dir) => {
    const bytes = noise(256 * 1024);
    async function* refilling() {
      const buffer = Buffer.alloc(4096);
      for (let at = 0; at < bytes.length; at += buffer.length) yield buffer.subarray(0, bytes.copy(buffer, 0, at));
    }
    for (const [name, content] of Object.entries({ once: refilling(), factory: refilling })) {
      await fs.write(`${dir}/${name}`, content);
      expect(fingerprint(await readBytes(fs, `${dir}/${name}`))).toBe(fingerprint(bytes));
    }
  });

  test("keeps all of a child's output, even if the child has ended by the time that it is read", async (fs, dir) => {
    await fs.write(`${dir}/said`, spawn('echo', ['hello']).stdout);
    await fs.write(`${dir}/silent`, spawn('true').stdout);
    expect([await readText(fs, `${dir}/said`), await readText(fs, `${dir}/silent`)]).toEqual(['hello\n', '']);
  });

  test('keeps every line of a generator that reads a stream which has already started', async (fs, dir) => {
    async function* shouting(lines) {
      yield 'header\n';
      for await (const line of lines) yield `${line.toUpperCase()}\n`;
    }
    const signal = AbortSignal.timeout(30_000);
    await fs.write(`${dir}/f`, shouting(createInterface({ input: spawn('printf', ['a\\nb\\n']).stdout })), { signal });
    expect(await readText(fs, `${dir}/f`)).toBe('header\nA\nB\n');
  });

  test('joins a character that is cut across two strings', async (fs, dir) => {
    await fs.write(`${dir}/f`, Readable.from('a😀b😀'.split('')));
    expect(await readText(fs, `${dir}/f`)).toBe('a😀b😀');
  });

  test('refuses a source that another write has, and stops waiting for a stalled one', async (fs, dir) => {
    const stream = Readable.from(['x']);
    const [first, second] = [fs.write(`${dir}/f`, stream), fs.write(`${dir}/g`, stream)];
    await expect(second).rejects.toThrow('given to a write before');
    await first;
    await expect(fs.write(`${dir}/g`, () => stream)).rejects.toThrow('has already ended');
    async function* stalled() {
      yield 'x';
      await new Promise(() => {});
    }
    for (const content of [stalled(), stalled]) {
      await expect(fs.write(`${dir}/g`, content, { signal: AbortSignal.timeout(300) })).rejects.toThrow(/abort/);
    }
    expect([await readText(fs, `${dir}/f`), await fs.stat(`${dir}/g`)]).toEqual(['x', undefined]);
  });

  test('fails, and stores nothing, for a stream that cannot open, has ended, never ends or holds no bytes', async (fs, dir) => {
    const path = `${dir}/f`;
    await expect(fs.write(path, createReadStream('/no/such'))).rejects.toThrow('cannot read /no/such: no such file');
    const used = Readable.from(['x']);
    await used.toArray();
    await expect(fs.write(path, used)).rejects.toThrow('the stream has already ended');
    await expect(fs.write(path, new PassThrough(), { signal: AbortSignal.timeout(200) })).rejects.toThrow(/abort/);
    await expect(fs.write(path, Readable.from([{ a: 1 }]))).rejects.toThrow('cannot write a value of the type Object');
    await expect(fs.write(path, undefined as never)).rejects.toThrow('cannot write a value of the type undefined');
    expect(await fs.stat(path)).toBeUndefined();
  });

  test('stores, lists and reads back awkward names exactly', async (fs, dir) => {
    await Promise.all(AWKWARD_NAMES.map((name) => fs.write(`${dir}/${name}/${name}`, name)));
    expect(await namesIn(fs, dir)).toEqual(AWKWARD_NAMES.toSorted(compareBytes));
    for (const name of AWKWARD_NAMES) {
      expect(await namesIn(fs, `${dir}/${name}`)).toEqual([name]);
      expect(await readText(fs, `${dir}/${name}/${name}`)).toBe(name);
    }
  });

  test(
    'refuses a colon before it takes a byte',
    async (fs, dir) => {
      const content = () => expect.unreachable();
      await expect(fs.write(`${dir}/12:00`, content)).rejects.toThrow('HDFS allows no colon in a name');
      expect(await namesIn(fs, dir)).toEqual([]);
    },
    'HDFS names',
  );

  test('reads ranges, up to and past the end', async (fs, dir) => {
    await fs.write(`${dir}/f`, '0123456789');
    const ranges = [
      { start: 3 },
      { length: 2 },
      { start: 4, length: 3 },
      { start: 8, length: 9 },
      { start: 10 },
      { start: 99 },
      { length: 0 },
    ];
    expect(await Promise.all(ranges.map((range) => readText(fs, `${dir}/f`, range)))).toEqual([
      '3456789',
      '01',
      '456',
      '89',
      '',
      '',
      '',
    ]);
  });

  test('tells absent, folder and file apart', async (fs, dir) => {
    await fs.write(`${dir}/d/f`, 'x');
    expect(await fs.stat(`${dir}/none`)).toBeUndefined();
    expect(await fs.stat(`${dir}/d/f/under`)).toBeUndefined();
    expect(await fs.stat(`${dir}/d`)).toMatchObject({ type: 'directory', size: 0 });
    await failsWith('ENOENT', readText(fs, `${dir}/none`));
    await failsWith('EISDIR', readText(fs, `${dir}/d`));
    await failsWith('ENOENT', collect(fs.list(`${dir}/none`)));
    await failsWith('ENOTDIR', collect(fs.list(`${dir}/d/f`)));
    await failsWith('ENOTDIR', fs.write(`${dir}/d/f/under`, 'x'));
    await failsWith('EEXIST', fs.mkdir(`${dir}/d/f`));
  });

  test('replaces a file only when told to, and never a folder', async (fs, dir) => {
    await fs.write(`${dir}/f`, 'old');
    await fs.mkdir(`${dir}/d`);
    await failsWith('EEXIST', fs.write(`${dir}/f`, 'new'));
    await failsWith('EISDIR', fs.write(`${dir}/d`, 'new', { overwrite: true }));
    expect(await readText(fs, `${dir}/f`)).toBe('old');
    await fs.write(`${dir}/f`, 'new', { overwrite: true });
    expect(await readText(fs, `${dir}/f`)).toBe('new');
    for (const text of ['first', 'second']) await fs.write(`${dir}/g`, text, { inPlace: true });
    expect(await readText(fs, `${dir}/g`)).toBe('second');
    expect(await namesIn(fs, dir)).toEqual(['d', 'f', 'g']);
  });

  test('keeps the old file when the source fails or the caller aborts midway', async (fs, dir) => {
    await fs.write(`${dir}/f`, 'old');
    const controller = new AbortController();
    async function* source(stop: () => void) {
      yield noise(MiB);
      stop();
      yield noise(MiB);
    }
    const failing = source(() => {
      throw new Error('source failed');
    });
    await expect(fs.write(`${dir}/f`, failing, { overwrite: true })).rejects.toThrow('source failed');
    await expect(
      fs.write(
        `${dir}/f`,
        source(() => controller.abort()),
        { overwrite: true, signal: controller.signal },
      ),
    ).rejects.toThrow(/abort/);
    expect(await readText(fs, `${dir}/f`)).toBe('old');
    expect((await namesIn(fs, dir)).filter((name) => !name.startsWith('.'))).toEqual(['f']);
  });

  test('lets exactly one of several writers have a name', async (fs, dir) => {
    const outcomes = await Promise.all(
      [0, 1, 2, 3, 4, 5].map((n) =>
        fs.write(`${dir}/f`, `writer ${n}`).then(
          () => 'won',
          (error) => error.code,
        ),
      ),
    );
    expect(outcomes.toSorted()).toEqual(['EEXIST', 'EEXIST', 'EEXIST', 'EEXIST', 'EEXIST', 'won']);
    expect(await readText(fs, `${dir}/f`)).toBe(`writer ${outcomes.indexOf('won')}`);
    expect(await namesIn(fs, dir)).toEqual(['f']);
  });

  test('renames to exactly the name given', async (fs, dir) => {
    await Promise.all([fs.write(`${dir}/a`, 'a'), fs.write(`${dir}/b`, 'b'), fs.mkdir(`${dir}/d`)]);
    await failsWith('EEXIST', fs.rename(`${dir}/a`, `${dir}/b`));
    await failsWith('EEXIST', fs.rename(`${dir}/a`, `${dir}/d`, { overwrite: true }));
    await failsWith('ENOENT', fs.rename(`${dir}/none`, `${dir}/c`));
    await failsWith('ENOENT', fs.rename(`${dir}/a`, `${dir}/none/a`));
    await fs.rename(`${dir}/a`, `${dir}/b`, { overwrite: true });
    await fs.rename(`${dir}/b`, `${dir}/d/b`);
    expect(await namesIn(fs, dir)).toEqual(['d']);
    expect(await readText(fs, `${dir}/d/b`)).toBe('a');
  });

  for (const name of ['out', 'other']) {
    test(
      `lets one of the folders named "${name}" become "out", and nests none`,
      async (fs, dir) => {
        const sources = [0, 1, 2, 3].map((n) => `${dir}/${n}/${name}`);
        await Promise.all(sources.map((source, n) => fs.write(`${source}/part-${n}`, 'x')));
        await failsWith('EINVAL', fs.rename(`${dir}/0`, `${dir}/0/inside`));
        const outcomes = await Promise.all(
          sources.map((source) =>
            fs.rename(source, `${dir}/out`).then(
              () => 'won',
              (error) => error.code,
            ),
          ),
        );
        expect(outcomes.toSorted()).toEqual(['EEXIST', 'EEXIST', 'EEXIST', 'won']);
        for (const [n, source] of sources.entries())
          expect(await namesIn(fs, outcomes[n] === 'won' ? `${dir}/out` : source)).toEqual([`part-${n}`]);
      },
      'folder renames',
    );
  }

  test('removes a full folder only when told to, and never the root', async (fs, dir) => {
    await fs.write(`${dir}/d/f`, 'x');
    await failsWith('ENOTEMPTY', fs.remove(`${dir}/d`));
    await failsWith('EPERM', fs.remove('/'));
    await fs.write(`${dir}/g`, 'x');
    expect(await fs.remove(`${dir}/g`)).toBe(true);
    expect([await fs.remove(`${dir}/d`, { recursive: true }), await fs.remove(`${dir}/d`)]).toEqual([true, false]);
  });

  test(
    'appends all of the content or none, also from several clients',
    async (fs, dir) => {
      await fs.write(`${dir}/empty`, '');
      expect(await fs.append(`${dir}/empty`, 'x')).toMatchObject({ size: 1 });
      await Promise.all(['a\n', 'b\n', '', 'c\n'].map((line) => fs.append(`${dir}/log`, line)));
      async function* failing() {
        yield Buffer.from('half');
        throw new Error('source failed');
      }
      await expect(fs.append(`${dir}/log`, failing())).rejects.toThrow('source failed');
      expect((await readText(fs, `${dir}/log`)).split('\n').sort()).toEqual(['', 'a', 'b', 'c']);
    },
    'append',
  );

  test(
    'sets modes and times',
    async (fs, dir) => {
      await fs.mkdir(`${dir}/open/private`, { mode: 0o700 });
      expect(await fs.write(`${dir}/f`, 'x', { mode: 0o400 })).toMatchObject({ mode: 0o400 });
      await fs.setAttributes(`${dir}/f`, { mode: 0o640, modified: 1_500_000_000_000 });
      expect(await fs.stat(`${dir}/f`)).toMatchObject({ mode: 0o640, modified: 1_500_000_000_000 });
      expect(await fs.stat(`${dir}/open/private`)).toMatchObject({ mode: 0o700 });
      expect((await fs.stat(`${dir}/open`))!.mode).toBe((await fs.stat(dir))!.mode | 0o055);
      await fs.write(`${dir}/f`, 'y', { overwrite: true });
      expect(await fs.stat(`${dir}/f`)).toMatchObject({ mode: 0o640 });
      await failsWith('ENOENT', fs.setAttributes(`${dir}/none`, { mode: 0o600 }));
    },
    'attributes',
  );

  test('lists by prefix and matches globs', async (fs, dir) => {
    const names = ['é', 'aé', '_x', 'a', 'a(1)', 'a+b', 'a0', 'a1', 'ab', 'b', '[b]', 'd/a1', 'e/a2'];
    await Promise.all(names.map((name) => fs.write(`${dir}/${name}`, '')));
    expect(await namesIn(fs, dir, 'a')).toEqual(['a', 'aé', 'a(1)', 'a+b', 'a0', 'a1', 'ab']);
    expect(await namesIn(fs, dir, 'a1')).toEqual(['a1']);
    const matching = async (pattern: string, hidden?: boolean) =>
      (await glob({ fs, path: `${dir}/${pattern}` }, { hidden }))
        .map(({ path }) => path.slice(dir.length + 1))
        .join(' ');
    const expected = {
      'a?': 'aé a0 a1 ab',
      'a[^0b]': 'aé a1',
      'a[0-9]': 'a0 a1',
      '*/a*': 'd/a1 e/a2',
      '{b,d/a1,no}': 'b d/a1',
      'a(*)': 'a(1)',
      'a+*': 'a+b',
      '[b]': '[b]',
      '\\[*': '[b]',
      '*x': '_x',
      'no/*': '',
      'b/*': '',
    };
    for (const [pattern, found] of Object.entries(expected)) expect(await matching(pattern), pattern).toBe(found);
    expect([await matching('*x', false), await matching('_*', false)]).toEqual(['', '_x']);
  });
}
