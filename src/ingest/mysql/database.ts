/** One read-only connection to MySQL or MariaDB, whose failures are MrhErrors. */
import { connect, type Socket } from 'node:net';
import { type Connection, createConnection, type FieldPacket } from 'mysql2';
import { MrhError, usageError } from '../../base/errors';
import type { Address } from './address';
import { explainFailure, unfitDriver } from './failures';

/** Gets each row as the server sent it: values that each start with their length. The buffer is reused. */
export type RowListener = (buffer: Buffer, start: number, end: number) => void;

export interface RowConsumer {
  onFields(fields: FieldPacket[]): RowListener;
  onEnd(error?: unknown): void;
}

interface Packet {
  buffer: Buffer;
  offset: number;
  end: number;
  isEOF(): boolean;
}

/** One step of mysql2's state machine for a query. It returns the next step. */
type Step = (packet: Packet, connection: Connection) => unknown;

const KEEP_ALIVE_AFTER = 30_000;
/** The warnings for GROUP_CONCAT, for a value over max_allowed_packet, and for MariaDB's limits on rows and recursion. */
const CUT_SHORT = [1260, 1301, 1931];
/** A query, and its rows as the protocol writes them, in hex. */
const PROBE = { sql: "SELECT 'a', NULL UNION ALL SELECT '', 'bc'", rows: '0161fb,00026263' };

export class Database {
  private failure: unknown;
  private onFailure: ((error: unknown) => void) | undefined;
  private readonly abort = () => this.fail(this.signal?.reason);

  private constructor(
    readonly address: Address,
    private readonly socket: Socket,
    private readonly connection: Connection,
    private readonly signal: AbortSignal | undefined,
  ) {
    connection.on('error', (error) => this.fail(error));
    signal?.addEventListener('abort', this.abort);
  }

  static async open(address: Address, signal?: AbortSignal): Promise<Database> {
    signal?.throwIfAborted();
    const { host, port, user, database, password, tls } = address;
    const socket = address.socket ? connect(address.socket) : connect({ host, port, noDelay: true });
    socket.setKeepAlive(true, KEEP_ALIVE_AFTER);
    // mysql2 gives TLS no name for an IP address, and Node would then check the certificate against "localhost".
    Object.assign(socket, { _host: host });
    const { mode, ...keys } = tls;
    const ssl = { ...keys, rejectUnauthorized: mode !== 'required', verifyIdentity: mode === 'verify-identity' };
    const connection = createConnection({
      ...{ stream: socket, host, port, user, database, socketPath: address.socket, password: password?.value },
      ...{ charset: 'utf8mb4', rowsAsArray: true, typeCast: false, disableEval: true, flags: ['-LOCAL_FILES'] },
      // Without TLS, MySQL's default login needs the server's key. That is loopback, or the user's own choice.
      ...(mode === 'disabled' ? { allowPublicKeyRetrieval: true } : { ssl }),
      connectTimeout: 30_000,
    });
    const db = new Database(address, socket, connection, signal);
    try {
      await db.query('SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY');
      // A server's own limits would cut a result short in silence, and its write time-out is a mere minute.
      await db.query(
        'SET sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824, ' +
          'sql_auto_is_null = 0, net_write_timeout = 3600',
      );
      await db.checkDriver();
      return db;
    } catch (error) {
      db.close();
      throw error;
    }
  }

  /** A small result, with every value as text. */
  async query(sql: string): Promise<(string | undefined)[][]> {
    const { rows } = await this.call(sql);
    return Array.isArray(rows) ? rows.map((row: (Buffer | null)[]) => row.map((value) => value?.toString())) : [];
  }

  async fieldsOf(sql: string): Promise<FieldPacket[]> {
    return (await this.call(sql)).fields;
  }

  /** From here on, every query sees the data as it is now. */
  async startSnapshot(): Promise<void> {
    await this.query('START TRANSACTION WITH CONSISTENT SNAPSHOT');
  }

  /** Sets the zone in which TIMESTAMP values are written, if one is given, and returns the zone in use. */
  async useTimeZone(zone: string | undefined): Promise<string> {
    if (zone) await this.query(`SET time_zone = ${this.connection.escape(/^utc$/i.test(zone) ? '+00:00' : zone)}`);
    return (await this.query('SELECT @@session.time_zone'))[0]?.[0] ?? 'SYSTEM';
  }

  /** Streams a large result. mysql2 has no public way to skip building rows, so its step for rows is replaced. */
  stream(sql: string, consumer: RowConsumer): void {
    this.onFailure = (error) => consumer.onEnd(this.explain(error));
    if (this.failure) {
      this.onFailure(this.failure);
      return;
    }
    const query = this.connection.query(sql);
    const steps = query as unknown as { row: Step };
    const lastStep = steps.row;
    let onRow: RowListener | undefined;
    const row: Step = (packet, connection) => {
      if (packet.isEOF()) return lastStep.call(query, packet, connection);
      onRow?.(packet.buffer, packet.offset, packet.end);
      return row;
    };
    steps.row = row;
    query.on('fields', (fields: FieldPacket[] | undefined) => {
      if (!fields || onRow) throw usageError('the query must give one set of rows', 'Use a single SELECT.');
      onRow = consumer.onFields(fields);
    });
    query.on('result', () => this.fail(unfitDriver()));
    query.on('error', (error) => this.fail(error));
    query.on('end', () => {
      if (this.failure) return;
      this.onFailure = undefined;
      consumer.onEnd();
    });
  }

  /** Call after a result's last row. A server that cuts a result short only warns of it. */
  async checkWhole(): Promise<void> {
    const [, , message] =
      (await this.query('SHOW WARNINGS')).find(([, code]) => CUT_SHORT.includes(Number(code))) ?? [];
    if (!message) return;
    throw new MrhError(`the server cut the result short: ${message}`, {
      hint: "Ask for less, or raise the server's limit, as in: SET STATEMENT max_recursive_iterations = 9999 FOR …",
    });
  }

  pause(): void {
    this.connection.pause();
  }

  resume(): void {
    this.connection.resume();
  }

  close(): void {
    this.signal?.removeEventListener('abort', this.abort);
    if (this.onFailure || this.failure) this.fail(new MrhError('the connection was closed'));
    else {
      // Saying goodbye keeps an "Aborted connection" out of the server's log.
      this.connection.end(() => {});
      this.socket.unref();
    }
  }

  /** `stream` reaches into mysql2, so it must first give the right bytes for rows that are known. */
  private async checkDriver(): Promise<void> {
    const rows: string[] = [];
    await new Promise<void>((resolve, reject) => {
      this.stream(PROBE.sql, {
        onFields: () => (buffer, start, end) => rows.push(buffer.toString('hex', start, end)),
        onEnd: (error) => (error ? reject(error) : resolve()),
      });
    });
    if (rows.join() !== PROBE.rows) throw unfitDriver();
  }

  private call(sql: string): Promise<{ rows: unknown; fields: FieldPacket[] }> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.explain(this.failure);
      this.onFailure = (error) => reject(this.explain(error));
      this.connection.query(sql, (error, rows, fields) => {
        this.onFailure = undefined;
        if (error) reject(this.explain(error));
        else resolve({ rows, fields });
      });
    });
  }

  private fail(error: unknown): void {
    if (this.failure) return;
    this.failure = error;
    this.onFailure?.(error);
    this.connection.destroy();
    this.socket.destroy();
  }

  private explain(error: unknown): unknown {
    return error instanceof MrhError || error === this.signal?.reason ? error : explainFailure(error, this.address);
  }
}

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}
