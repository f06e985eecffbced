/** Takes a table's new rows, from one snapshot. */
import type { Attachment } from '../log/attachments';
import { resolveAddress } from '../mysql/address';
import { chooseColumns, columnsOfTable, describeFields, findColumn, selectFrom, valuesOf } from '../mysql/columns';
import { Database } from '../mysql/database';
import { checkRowOptions, readRows, writeRows } from '../mysql/rows';
import type { Chunk } from '../parts';
import { type Source, stateOf, type Taking, type Turn } from '../source';
import type { IngestOptions } from '../types';
import { readClock, timeOf } from './clock';
import type { Reading } from './cursor';
import { idCursor } from './id-cursor';
import { checkShape, type Shape } from './shape';
import { planSpans, type Span } from './spans';
import { timeCursor } from './time-cursor';
import { type Testimony, Witnesses } from './witnesses';

interface TableState {
  kind: 'table';
  shape: Shape;
  spans: Span[];
  /** The memo of the rows whose updated-at is not set. */
  unplaced?: Attachment;
  /** With an id as the cursor. */
  witnesses?: Testimony;
}

const HOUR = 3_600_000;

export function tableSource(url: string, options: IngestOptions): Source {
  checkRowOptions(options);
  const address = resolveAddress(url, options);
  return async (turn) => {
    // The snapshot must come after the log was read, or it could be older than the state.
    const db = await Database.open(address, options.signal);
    try {
      return await takeRows(db, options.table as string, turn, options);
    } finally {
      db.close();
    }
  };
}

async function takeRows(db: Database, table: string, turn: Turn, options: IngestOptions): Promise<Taking> {
  const { attachments } = turn;
  const rowOptions = checkRowOptions(options);
  const old = stateOf<TableState>(turn, 'table', options.to);
  const timeZone = await db.useTimeZone(options.timeZone ?? old?.shape.timeZone);
  const clock = await readClock(db);
  await db.startSnapshot();
  const { shape, cursor, declared, witnesses } = await inspect(db, table, timeZone, options);
  if (old) checkShape(old.shape, shape, options.to, options.acceptChange);

  const newest = old?.spans.at(-1);
  const top = await cursor.top(boundOf(newest?.from), async () => newest?.memo && attachments.read(newest.memo));
  await witnesses?.check(old?.witnesses, options.acceptChange);
  const seen = (await timeOf(db)) + 1;
  const late = (options.late ?? HOUR) / 1000;
  const steps = planSpans(old?.spans ?? [{}], { ...clock, late, isTime: cursor.isTime, top, seen });
  const state: TableState = { kind: 'table', shape, spans: [] };

  async function* newRows({ condition, accept }: Reading): AsyncGenerator<Chunk> {
    if (!condition) return;
    const sql = selectFrom(table, [...valuesOf(declared), ...cursor.extras], condition, options.where) + cursor.order;
    yield* (await readRows(db, sql, { ...rowOptions, declared, accept })).chunks;
  }

  async function* allNewRows(): AsyncGenerator<Chunk> {
    for (const { span, read, keep } of steps) {
      if (!read) {
        state.spans.push(span);
        continue;
      }
      const before = span.memo && (await attachments.read(span.memo));
      const reading = cursor.read({ from: boundOf(span.from), to: boundOf(span.to) }, before, keep);
      yield* newRows(reading);
      // The newest span stays even when the highest possible id is taken.
      const memo = keep ? (reading.memo() ?? (span.to === undefined && Buffer.alloc(0))) : undefined;
      if (memo) state.spans.push({ ...span, memo: remember(memo, before, span.memo) });
    }
    if (!cursor.readUnplaced) return;
    const before = old?.unplaced && (await attachments.read(old.unplaced));
    const reading = cursor.readUnplaced(before);
    yield* newRows(reading);
    state.unplaced = remember(reading.memo() as Buffer, before, old?.unplaced);
  }

  function remember(memo: Buffer, before: Buffer | undefined, stored: Attachment | undefined): Attachment {
    return stored && before?.equals(memo) ? stored : attachments.add(memo);
  }

  const written = await writeRows(turn.store, { columns: shape.columns, chunks: allNewRows() }, rowOptions);
  const hasRows = written.files.length > 0;
  if (!hasRows && !options.acceptChange && old && outlineOf(old) === outlineOf(state)) return {};
  state.witnesses = await witnesses?.renew(boundOf(newest?.from));
  const details = { table, where: options.where, format: rowOptions.format, timeZone };
  return hasRows ? { state, contents: { inputs: [db.address.url], ...written, details } } : { state };
}

/** With no new rows, a memo can only have lost deleted ones, which is not worth a log entry. */
function outlineOf({ shape, spans }: TableState): string {
  return JSON.stringify([shape, spans.map(({ from, to, due }) => [from, to, due])]);
}

async function inspect(db: Database, table: string, timeZone: string, options: IngestOptions) {
  // Touching the table first holds its definition still until the snapshot ends.
  await db.query(`${selectFrom(table, ['1'])} LIMIT 0`);
  const all = await columnsOfTable(db, table);
  const declared = chooseColumns(all, options.columns, table);
  const fields = await db.fieldsOf(`${selectFrom(table, valuesOf(declared), options.where)} LIMIT 0`);
  const column = findColumn(all, options.id || options.updatedAt || '', table);
  const keys = all.filter((column) => column.primary);
  const cursor = options.id ? await idCursor(db, table, column, options.where) : timeCursor(db, table, column, keys);
  const { format, binary } = checkRowOptions(options);
  const shape: Shape = {
    address: db.address.socket ?? `${db.address.host}:${db.address.port}`,
    server: (await db.query('SELECT @@hostname, @@port'))[0]?.join(':') ?? '',
    table: `${db.address.database}.${table}`,
    cursor: options.id ? `--id ${column.name}` : `--updated-at ${column.name} (${/^\w+/.exec(column.type)})`,
    where: options.where || undefined,
    format,
    timeZone,
    columns: describeFields(fields, binary, declared),
  };
  const witnesses = options.id ? new Witnesses(db, table, column, declared, options.where) : undefined;
  return { shape, cursor, declared, witnesses };
}

function boundOf(text: string | undefined): bigint | undefined {
  return text === undefined ? undefined : BigInt(text);
}
