import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { MrhError } from '../../src/base/errors';
import { homePath } from '../../src/base/home';
import { type ImportOptions, importTable } from '../../src/ingest';
import { mrh, mrhOk } from '../support/mrh';
import { readTree, scratch } from '../support/scratch';
import { filesIn, newFolder, parseCsv, rowsIn, SANDBOX } from './reading';
import { FLAVOURS, PASSWORD, type Server, startServer } from './servers';
import { tableIngestTests } from './table-cases';

type Packet = { buffer: Buffer; offset: number; end: number; isEOF(): boolean };

vi.stubEnv('HOME', scratch());
vi.stubEnv('MYSQL_PWD', undefined);

describe.each(FLAVOURS)('%s', (flavour) => {
  let db: Server;
  beforeAll(async () => {
    db = await startServer(flavour, { tls: true });
    await db.sql(`
      CREATE TABLE kinds (
        id INT PRIMARY KEY, big BIGINT, huge BIGINT UNSIGNED, money DECIMAL(30,10), ratio DOUBLE, padded INT(5) ZEROFILL,
        at DATETIME, exact DATETIME(6), span TIME, doc JSON, note TEXT, latin VARCHAR(9) CHARACTER SET latin1,
        raw BLOB, flags BIT(10), size ENUM('s','a,b'));
      INSERT INTO kinds VALUES (1, 9007199254740993, 18446744073709551615, 12345678901234567890.0123456789,
        0.45494253843119004, 42, '0000-00-00 00:00:00', '2024-02-29 23:59:59.000001', '-838:59:59',
        '{"n": 9007199254740993}', '😀 a,"b"\\r\\nc\\\\\\t\\0', 'é', x'00ff0a22', b'1000000001', 'a,b');
      INSERT INTO kinds (id, note, raw) VALUES (2, NULL, NULL), (3, '', ''), (4, 'NULL', 'NULL')`);
    await db.fill('many', 12);
  });
  afterAll(() => db?.stop());

  const take = (options: Partial<ImportOptions>, url = db.url) =>
    importTable(url, { ...SANDBOX, password: PASSWORD, to: newFolder(), ...options });
  const cli = (to: string, ...args: string[]) => ['--profile', 'sandbox', 'import', db.url, '--to', to, ...args];
  const env = { MRH_DB_PASSWORD: PASSWORD, MRH_PROFILE: 'sandbox' };
  const FIRST_ROW = {
    ...{ id: '1', big: '9007199254740993', huge: '18446744073709551615', money: '12345678901234567890.0123456789' },
    ...{
      ratio: '0.45494253843119004',
      padded: '00042',
      at: '0000-00-00 00:00:00',
      exact: '2024-02-29 23:59:59.000001',
    },
    ...{ span: '-838:59:59', doc: '{"n": 9007199254740993}', note: '😀 a,"b"\r\nc\\\t\0', latin: 'é' },
    ...{ raw: 'AP8KIg==', flags: '0201', size: 'a,b' },
  };

  describe('import', () => {
    it('writes every value to CSV as the server wrote it', async () => {
      const { path, columns, records } = await take({ table: 'kinds' });
      const rows = await rowsIn(path);
      expect(rows[0]).toEqual(FIRST_ROW);
      expect(rows.slice(1).map(({ note, raw }) => [note, raw])).toEqual([
        [null, null],
        ['', ''],
        ['NULL', 'TlVMTA=='],
      ]);
      expect(records).toBe(4);
      expect(columns).toContainEqual({ name: 'money', type: 'decimal(30,10)' });
      expect(columns).toContainEqual({ name: 'raw', type: 'blob', encoding: 'base64' });
    });

    it('writes the same bits from a view as from its table, or refuses them', async () => {
      await db.sql(`CREATE TABLE bits (id INT, b BIT(8), wide BIT(64)); INSERT INTO bits VALUES (1, 200, ~0), (2, 0, NULL);
        CREATE VIEW chosen AS SELECT id, COALESCE(b, b) AS b, wide FROM bits`);
      const rowsOf = async (table) => rowsIn((await take({ table })).path);
      expect(await rowsOf('bits')).toEqual([
        { id: '1', b: 'c8', wide: 'ffffffffffffffff' },
        { id: '2', b: '00', wide: null },
      ]);
      // MySQL declares the view's column as an integer, and sends it as bits.
      if (flavour === 'mysql') await expect(rowsOf('chosen')).rejects.toThrow('"b" is a computed BIT');
      else expect(await rowsOf('chosen')).toEqual(await rowsOf('bits'));
      await expect(take({ query: 'SELECT MAX(b) AS most FROM bits' })).rejects.toThrow('"most" is a computed BIT');
    });

    it('takes no result that the server cut short', async () => {
      const long = await take({ query: "SELECT GROUP_CONCAT(REPEAT('x', 300000) SEPARATOR '') AS x FROM kinds" });
      expect((await rowsIn(long.path))[0].x).toHaveLength(1_200_000);
      const days = 'WITH RECURSIVE d(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < 3650) SELECT n FROM d';
      await expect(take({ query: days })).rejects.toThrow(/max_recursive_iterations|cte_max_recursion_depth/);
      await expect(take({ query: "SELECT REPEAT('x', 2e9) AS x" })).rejects.toThrow('cut the result short');
    });

    it('writes JSON lines with all their digits', async () => {
      const { path } = await take({ table: 'kinds', format: 'jsonl', binary: 'hex' });
      const lines = (await filesIn(path))['part-00000.jsonl']!.trimEnd().split('\n');
      expect(lines[0]).toContain('"big":9007199254740993,"huge":18446744073709551615,');
      expect(lines[0]).toContain('"ratio":0.45494253843119004,');
      const numbers = { id: 1, big: expect.any(Number), huge: expect.any(Number), ratio: expect.any(Number) };
      expect(JSON.parse(lines[0]!)).toEqual({ ...FIRST_ROW, ...numbers, raw: '00ff0a22' });
      expect(lines.slice(1).map((line) => JSON.parse(line).note)).toEqual([null, '', 'NULL']);
    });

    it('carries values of every length, up to more than one packet', async () => {
      const lengths = [1, 250, 251, 65_535, 65_536, 17_000_000];
      const query = lengths.map((length) => `SELECT REPEAT('"', ${length}) AS a, 'end' AS b`).join(' UNION ALL ');
      const text = (await filesIn((await take({ query })).path))['part-00000.csv'];
      expect(text === `a,b\n${lengths.map((length) => `"${'""'.repeat(length)}",end\n`).join('')}`).toBe(true);
    });

    it('bounds its files, and cat gives one CSV, gzipped or not', async () => {
      for (const gzip of [false, true]) {
        const { path, files } = await take({ table: 'many', fileSize: 100_000, gzip });
        expect(files.length).toBeGreaterThan(4);
        for (const text of Object.values(await filesIn(path))) expect(text.length).toBeLessThanOrEqual(100_000);
        const { stdout } = await mrhOk(['cat', ...(gzip ? ['-z'] : []), path], { env });
        expect(parseCsv(stdout).map((row) => Number(row.id))).toEqual(Array.from({ length: 4096 }, (_, i) => i + 1));
      }
    });

    it('keeps NULL, the empty string and "NULL" apart in a job', async () => {
      const job = `import { csv, job } from 'mrh';
        export default job('notes', { inputFormat: csv() }).map((row, emit) => emit(JSON.stringify(row.note), 1));`;
      const { path } = await take({ table: 'kinds', columns: ['note'], where: 'id > 1 -- the plain ones' });
      await mrhOk(['submit', 'notes.ts', '-i', path, '-o', `${path}-out`], { env, cwd: scratch({ 'notes.ts': job }) });
      expect(Object.values(await filesIn(`${path}-out`))).toEqual(['null\t1\n""\t1\n"NULL"\t1\n']);
    });

    it('quotes identifiers, and gives a header for no rows', async () => {
      await db.sql('CREATE TABLE `odd ``t``; --?` (`select` INT, `a,"b` INT, `词` INT INVISIBLE)');
      const { path } = await take({ table: 'odd `t`; --?' });
      expect(await filesIn(path)).toEqual({ 'part-00000.csv': 'select,"a,""b",词\n' });
    });

    it("writes TIMESTAMPs in the server's zone or a chosen one, and ignores its row limit", async () => {
      await db.sql(`CREATE TABLE stamps (at TIMESTAMP NULL); INSERT INTO stamps VALUES (FROM_UNIXTIME(86400)), (NULL);
        SET GLOBAL time_zone = '+08:00', GLOBAL sql_select_limit = 1`);
      try {
        expect(await filesIn((await take({ table: 'stamps' })).path)).toEqual({
          'part-00000.csv': 'at\n1970-01-02 08:00:00\n\n',
        });
        expect((await rowsIn((await take({ table: 'stamps', timeZone: 'UTC' })).path))[0]).toEqual({
          at: '1970-01-02 00:00:00',
        });
      } finally {
        await db.sql('SET GLOBAL time_zone = DEFAULT, GLOBAL sql_select_limit = DEFAULT');
      }
    });

    it('replaces a folder only when told to', async () => {
      const { path: to } = await take({ query: 'SELECT 1 AS a' });
      await expect(take({ query: 'SELECT 2 AS a', to })).rejects.toMatchObject({ code: 'EEXIST' });
      await expect(take({ table: 'absent', to, overwrite: true })).rejects.toMatchObject({ code: 'ENOTABLE' });
      expect(await rowsIn(to)).toEqual([{ a: '1' }]);
      await take({ query: 'SELECT 2 AS a', to, overwrite: true });
      expect(await rowsIn(to)).toEqual([{ a: '2' }]);
    });

    it.each([
      [{ table: 'absent' }, /Table 'shop.absent' doesn't exist/],
      [{ table: 'kinds', columns: ['nope'] }, /has no column "nope"/],
      [{ table: 'kinds', timeZone: 'Mars' }, /incorrect time zone: 'Mars'/],
      [{ table: 'kinds', where: 'id >' }, /error in your SQL syntax/],
      [{ query: 'SELECT 1 AS a, 2 AS a' }, /two columns are named "a"/],
      [{ query: 'DELETE FROM kinds' }, /READ ONLY/],
      [{ query: 'DO 1' }, /must give one set of rows/],
      [
        { query: 'SELECT id, (SELECT 1 FROM many b WHERE b.id < a.id - 4000) AS x FROM many a WHERE id > 3990' },
        /more than 1 row/,
      ],
      [{ table: 'kinds', password: 'wrong' }, /cannot log in to mysql:\/\/etl@127.0.0.1:\d+\/shop: Access denied/],
    ])('fails clearly, and leaves nothing, with %j', async (options, message) => {
      const parent = newFolder();
      await expect(take({ ...options, to: `${parent}/t` })).rejects.toThrow(message);
      expect(Object.keys(readTree(homePath('sandbox'))).filter((path) => `/${path}`.startsWith(`${parent}/`))).toEqual(
        [],
      );
    });

    it.each<[string, (row: (packet: object) => void, packet: Packet) => unknown]>([
      ['keeps rows to itself', () => {}],
      [
        'counts offsets from elsewhere',
        (row, packet) => row(Object.create(packet, { offset: { value: packet.offset - 1 } })),
      ],
      ['renames a field', (row, packet) => row({ isEOF: () => false, buffer: packet.buffer, offset: packet.offset })],
      [
        'cuts long rows short',
        (row, packet) => row(Object.create(packet, { end: { value: Math.min(packet.end, packet.offset + 50) } })),
      ],
    ])('publishes nothing with a mysql2 that %s', async (_, deliver) => {
      const load = createRequire(import.meta.url);
      const { prototype } = load(join(dirname(load.resolve('mysql2')), 'lib/commands/query.js'));
      const { fieldsEOF } = prototype;
      const spy = vi.spyOn(prototype, 'fieldsEOF').mockImplementation(function (this: object, ...args) {
        const row = fieldsEOF.apply(this, args);
        const step = (packet: Packet, connection: unknown) => {
          if (packet.isEOF()) return row.call(this, packet, connection);
          deliver(row, packet);
          return step;
        };
        return Object.hasOwn(this, 'row') ? step : row;
      });
      onTestFinished(() => spy.mockRestore());
      const to = newFolder();
      await expect(take({ table: 'many', to })).rejects.toMatchObject({ code: 'EDRIVER' });
      expect(await filesIn(to)).toEqual({});
    });

    it('finds the password in a file, the environment or ~/.my.cnf, and never shows it', async () => {
      const home = scratch({
        '.my.cnf': `\uFEFF[mysqld]\r\npassword=x\r\n[client]\r\npassword = '${PASSWORD}' # mine\r\n`,
      });
      const runs = [
        await mrhOk(cli(newFolder(), '--table', 'kinds', '--json', '--password-file', db.passwordFile)),
        await mrhOk(cli(newFolder(), '--table', 'kinds'), { env }),
        await mrhOk(cli(newFolder(), '--table', 'kinds'), { env: { HOME: home } }),
      ];
      expect(JSON.parse(runs[0]!.stdout).records).toBe(4);
      const inUrl = await mrh(['import', db.url.replace('@', `:${PASSWORD}@`), '--table', 'kinds', '--to', '/x'], {
        env,
      });
      expect(inUrl.status).toBe(2);
      expect(
        JSON.stringify([[...runs, inUrl].map((run) => run.stdout + run.stderr), readTree(homePath())]),
      ).not.toContain('w0rd');
    });

    it('verifies the certificate and its name, and says how to trust them', async () => {
      const query = "SHOW SESSION STATUS LIKE 'Ssl_version'";
      const versionWith = async (options: Partial<ImportOptions>, url?: string) =>
        (await rowsIn((await take({ query, ...options }, url)).path))[0]!.Value;
      const refusal = { code: 'ETLS', hint: expect.stringContaining('--ssl-ca') };
      await expect(versionWith({ sslMode: 'verify-identity' })).rejects.toMatchObject(refusal);
      expect(await versionWith({ sslCa: db.ca })).toMatch(/^TLS/);
      const otherName = db.url.replace('127.0.0.1', 'localhost');
      await expect(versionWith({ sslCa: db.ca }, otherName)).rejects.toMatchObject(refusal);
      expect(await versionWith({ sslCa: db.ca, sslMode: 'verify-ca' }, otherName)).toMatch(/^TLS/);
      await expect(versionWith({ sslCa: db.passwordFile })).rejects.toThrow(/holds no certificate or key in PEM form/);
      await expect(versionWith({ sslCa: db.ca, sslCert: db.ca, sslKey: db.ca })).rejects.toBeInstanceOf(MrhError);
      expect(await versionWith({ socket: db.socket })).toBe('');
    });
  });

  describe('ingest', () => tableIngestTests(() => db));
});

it('explains a server that hangs up', async () => {
  const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
  await new Promise((resolve) => server.on('listening', resolve));
  const url = `mysql://etl@127.0.0.1:${(server.address() as { port: number }).port}/shop`;
  await expect(importTable(url, { ...SANDBOX, table: 't', to: '/x' })).rejects.toThrow(/the connection was cut/);
  server.close();
});
