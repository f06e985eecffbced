import * as disk from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { homePath } from '../../src/base/home';
import { ingest } from '../../src/ingest';
import { Content } from '../../src/ingest/files/content';
import { foundAt } from '../../src/ingest/files/find';
import { mrh, mrhOk } from '../support/mrh';
import { readTree, scratch } from '../support/scratch';
import { FINISHED, numbered, source } from './file-source';
import { linesIn, SANDBOX } from './reading';

afterEach(() => vi.restoreAllMocks());

describe('a drop folder', () => {
  it('gives CSV and binary files whole and unchanged, once they are finished', async () => {
    const [csv, binary] = ['\uFEFFa,b\r\n1,"x\ny"', '\0\x01\n\x02'];
    const drop = source({ 'a.csv': csv, 'sub/b.dat': binary, 'c.csv.gz': gzipSync(csv), 'd.json': '{\n}' });
    expect(await drop.run()).toEqual({});
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': csv, 'sub/b.dat': binary, 'c.csv.gz': csv, 'd.json': '{\n}' });
    drop.shell('touch a.csv');
    expect(await drop.run(FINISHED)).toEqual({});
  });

  it('gives the new rows of a CSV that grows, and all of one that changes in the middle', async () => {
    const text = `n\n${numbered(0, 900)}`;
    const drop = source({ 'a.csv': text });
    await drop.run(FINISHED);
    drop.append('a.csv', 'more\n');
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': 'n\nmore\n' });
    const edited = `${text.replace('line 450', 'LINE 450')}more\n`;
    drop.write('a.csv', edited);
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': edited });
  });

  it.each([
    ['a.csv', 'latin1', 'n,m\r', '1,2\r', '3,4\r'],
    ['a.csv', 'latin1', 'size 5",m\n', '1,2\n', '3,4\n'],
    ['a.csv', 'utf8', '\uFEFFsep=;\r\n"n\n";m\r\n', '1;2\r\n', '3;4\r\n'],
    ['a.tsv', 'utf16le', '\uFEFF名\t上\r\n', '1\t2\r\n', '3\t4\r\n'],
    ['a.log', 'utf16le', '\uFEFF', 'one\r\n', 'two\r\n'],
    ['a.log', 'utf8', '', 'one\0\0\n', 'two\n'],
  ] as const)(
    'gives only what was added to %s in %s that starts with %j',
    async (name, encoding, header, first, more) => {
      const drop = source({ [name]: Buffer.from(header + first, encoding) });
      await drop.run(FINISHED);
      drop.write(name, Buffer.from(header + first + more, encoding));
      expect(await drop.run(FINISHED)).toEqual({ [name]: Buffer.from(header + more, encoding).toString() });
    },
  );

  it('takes equal files of different names, and gives every file a name that jobs read', async () => {
    const drop = source(
      { 'a-1.txt': 'x\n', '10:30.txt': 'x\n', '_b.txt': 'x\n', 'c.txt.part': 'x\n', '.d': 'x\n' },
      '*',
    );
    expect(Object.keys(await drop.run()).sort()).toEqual(['%5Fb.txt', '10%3A30.txt', 'a-1.txt']);
    drop.shell('cp a-1.txt a-2.txt; rm a-1.txt');
    expect(await drop.run({ gzip: true })).toEqual({ 'a-2.txt.gz': 'x\n' });
  });

  it('takes each delivery that starts like one which it deleted', async () => {
    const drop = source();
    for (const [name, text] of [
      ['feed.001', 'h\n'],
      ['feed.002', 'h\n1\n'],
      ['feed.003', 'h\n1\n'],
    ]) {
      drop.write(name, text);
      expect(await drop.run({ ...FINISHED, delete: true })).toEqual({ [name]: text });
    }
  });

  it.each([
    ['sales.csv', ['h\nA\n', 'h\nB\n', 'h\nA\nD\n']],
    ['status.xml', ['<open/>', '<closed/>', '<open/>']],
    ['note.csv', ['n,note\n1,"a\nb"', 'n,note\n1,"a\nb""c"']],
  ])('takes each version of %s whole', async (name, versions) => {
    const drop = source();
    for (const text of versions) {
      drop.write(name, text);
      expect(await drop.run(FINISHED)).toEqual({ [name]: text });
    }
  });

  it('takes a last row again if it goes on', async () => {
    const drop = source({ 'a.csv': 'day,total\nsun,1\nmon,12' });
    await drop.run(FINISHED);
    drop.append('a.csv', '5\ntue,7\n');
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': 'day,total\nmon,125\ntue,7\n' });
  });

  it.each(['mv a.csv a-20270101.csv', 'gzip <a.csv >a-20270101.csv.gz; rm a.csv'])(
    'takes dated exports for files of their own, even after: %s',
    async (command) => {
      const drop = source({ 'a.csv': 'n\n1\n' });
      await drop.run(FINISHED);
      drop.shell(command);
      drop.write('a.csv', 'n\n2\n');
      await drop.run(FINISHED);
      for (const name of ['a-20270102.csv', 'a-20270103.csv']) {
        drop.write(name, 'n\n3\n');
        expect(await drop.run(FINISHED)).toEqual({ [name]: 'n\n3\n' });
        drop.shell(`rm ${name}`);
      }
    },
  );

  it('leaves the archive of an export alone, though it starts with what was taken', async () => {
    const drop = source({ 'in/a.csv': 'n\n', 'archive/a-2026-01-01.csv': 'n\nold\n' }, 'in');
    await drop.run(FINISHED);
    drop.write('archive/a-2027-01-08.csv', 'n\n1\n');
    drop.shell('cp archive/a-2027-01-08.csv in/.new; mv in/.new in/a.csv');
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': 'n\n1\n' });
  });

  it("gives a header to the rest of a CSV that was first seen under an uploader's name", async () => {
    const drop = source({ 'a.csv.6eF5b5dA': 'id\n1\n2' });
    expect(await drop.run()).toEqual({ 'a.csv.6eF5b5dA': 'id\n1\n' });
    drop.shell('echo 0 >>a.csv.6eF5b5dA; mv a.csv.6eF5b5dA a.csv');
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': 'id\n20\n' });
  });

  it.each([
    ['', 'echo 2 >>a.csv; gzip <a.csv >a-2027-01-08.csv.gz; rm a.csv', { 'a-2027-01-08.csv': 'n\n2\n' }],
    ['a.csv', 'echo 2 >>a.csv; mv a.csv a-2027-01-08.csv', { 'a-2027-01-08.csv': 'n\n2\n' }],
    ['a.csv', 'echo old >a-2026-01-01.csv; mv a.csv a-2027-01-08.csv', {}],
    ['', 'mkdir done; mv a.csv done; gzip done/a.csv', {}],
    ['', 'mkdir b; gzip <a.csv >b/a.csv.gz; touch -d 2020-01-01 b/a.csv.gz; rm a.csv', { 'b/a.csv.gz': 'n\n1\n' }],
    ['', 'mkdir next; sleep 0.1; gzip <a.csv >next/a.csv.gz; rm a.csv', { 'next/a.csv.gz': 'n\n1\n' }],
  ])('follows a CSV from the source "%s" through: %s', async (pattern, command, rest) => {
    const drop = source({ 'a.csv': 'n\n1\n' }, pattern);
    await drop.run(FINISHED);
    drop.shell(command);
    drop.write('a.csv', 'n\n3\n');
    expect([await drop.run(FINISHED), await drop.run(FINISHED)]).toEqual([{ ...rest, 'a.csv': 'n\n3\n' }, {}]);
  });

  it('unpacks a CSV whose compression jobs cannot read', async () => {
    const drop = source({ 'a.csv': 'n\n1\n' });
    drop.shell('xz a.csv');
    expect(await drop.run(FINISHED)).toEqual({ 'a.csv': 'n\n1\n' });
  });

  it('takes more files than it holds open', async () => {
    const drop = source(Object.fromEntries(Array.from({ length: 250 }, (_, i) => [`f${i}`, `${i}\n`])));
    expect([Object.keys(await drop.run()).length, await drop.run()]).toEqual([250, {}]);
  });

  it("closes nobody else's file when a read is abandoned", async () => {
    const drop = source({ a: 'a\n' });
    const content = new Content(foundAt(drop.folder, 'a', disk.statSync(drop.at('a'), { bigint: true })), true);
    const reading = content.stored();
    await reading.next();
    content.close();
    const other = disk.openSync(drop.at('a'), 'r');
    await reading.return(undefined);
    expect(disk.readFileSync(other, 'utf8')).toBe('a\n');
    disk.closeSync(other);
  });

  it('names a damaged archive, and takes the rest', async () => {
    const drop = source({ 'bad.gz': gzipSync(numbered(0, 99)).subarray(0, 50), 'good.txt': 'a\n' });
    await expect(drop.run(FINISHED)).rejects.toThrow(/cannot unpack .*bad.gz: unexpected end of file/);
    expect(await linesIn(drop.to)).toEqual(['a']);
  });

  it('deletes or moves only finished files, only when asked, and never over another', async () => {
    const drop = source({ 'a.txt': 'a\n' });
    await drop.run({ delete: true });
    await drop.run({ ...FINISHED, delete: true, dryRun: true });
    expect(readTree(drop.folder)).toEqual({ 'a.txt': 'a\n' });
    expect(await drop.run({ ...FINISHED, delete: true })).toEqual({});
    for (const text of ['a\nb\n', 'c\n']) {
      drop.write('a.txt', text);
      expect(await drop.run({ ...FINISHED, moveTo: drop.at('done') })).toEqual({ 'a.txt': text });
    }
    expect(readTree(drop.folder)).toEqual({ 'done/a.txt': 'a\nb\n', 'done/a.txt.2': 'c\n' });
  });

  it('is known again after it was away, under a wider pattern, and as a copy elsewhere', async () => {
    const drop = source({ 'in/a.txt': 'a\n' }, 'in');
    await drop.run();
    drop.shell('mv in away; mkdir in');
    await drop.run();
    drop.shell('cp away/a.txt in; rm -r away');
    expect(await drop.run()).toEqual({});
    const options = { ...SANDBOX, to: drop.to };
    expect((await ingest(drop.at('**/*.txt'), options)).batch).toBeNull();
    expect((await ingest(scratch({ 'a.txt': 'a\nb\n' }), options)).records).toBe(1);
    await expect(ingest(scratch({ z: 'z\n' }), options)).rejects.toThrow(/has none of those files/);
  });
});

describe('the command', () => {
  const env = { MRH_PROFILE: 'sandbox' };

  it('shows a dry run, reports a batch, and is then silent', async () => {
    const args = ['ingest', scratch({ 'a.log': 'a\nb\n' }), '--to', `file://${scratch()}`];
    expect((await mrhOk([...args, '--dry-run'])).stdout).toBe(
      'a.log  2 lines  4 B\nWould take 2 lines in 1 file, 4 B\n',
    );
    expect((await mrhOk(args)).stderr).toMatch(/\/\d{4}-\d\d-\d\d\/batch-00000001: 2 lines in 1 file, 4 B\n$/);
    expect(await mrhOk(args)).toMatchObject({ stdout: '', stderr: '' });
  });

  it('never falls back to the sandbox, and explains an unquoted pattern', async () => {
    const folder = scratch({ a: 'a\n' });
    expect((await mrh(['ingest', folder, '--to', '/fallback'])).status).toBe(1);
    expect(disk.existsSync(homePath('sandbox/fallback'))).toBe(false);
    const unquoted = await mrh(['ingest', 'a', 'b', '--to', '/x'], { env });
    expect(unquoted).toMatchObject({ status: 2, stderr: expect.stringContaining('Put a pattern in quotes') });
  });

  it.each([
    ['absent', {}, /cannot ingest .*absent: no such file or folder/],
    ['absent/*.log', {}, /cannot read .*absent: no such file or folder/],
    ['', { id: 'id' }, /--id does not apply to files/],
    ['', { delete: true, moveTo: 'x' }, /not both/],
  ])('refuses "%s" with %j', (pattern, options, message) =>
    expect(source({}, pattern).run(options)).rejects.toThrow(message),
  );
});
