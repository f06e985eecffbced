/** Copies a table, or a query's result, into a folder that appears whole or not at all. */
import { locate } from '../fs/locate';
import { checkTarget, discard, publish, stagedFolder } from '../outputs/publish';
import { newRunId } from '../runs/run-id';
import { resolveAddress } from './mysql/address';
import { chooseColumns, columnsOfTable, selectFrom, valuesOf } from './mysql/columns';
import { Database } from './mysql/database';
import { checkRowOptions, readRows, writeRows } from './mysql/rows';
import { checkImport } from './options';
import { storeIn, totalsOf } from './parts';
import type { ImportOptions, ImportResult } from './types';

export async function importTable(url: string, options: ImportOptions): Promise<ImportResult> {
  const { table, query, where, overwrite, signal } = options;
  checkImport(url, options);
  const rowOptions = checkRowOptions(options);
  const address = resolveAddress(url, options);
  const { fs, path } = await locate(options.to, options);
  await checkTarget(fs, path, { kind: 'import', overwrite, signal });

  const run = newRunId();
  const db = await Database.open(address, signal);
  try {
    const timeZone = await db.useTimeZone(options.timeZone);
    await db.startSnapshot();
    const declared = table ? chooseColumns(await columnsOfTable(db, table), options.columns, table) : undefined;
    const sql = table && declared ? selectFrom(table, valuesOf(declared), where) : (query as string);
    const rows = await readRows(db, sql, { ...rowOptions, declared });
    const store = storeIn(fs, stagedFolder(path, run), { signal });
    const written = await writeRows(store, rows, { ...rowOptions, atLeastOne: true });
    const totals = totalsOf(written.files);
    const details = { table, query, where, format: rowOptions.format, timeZone, rows: totals.records };
    const origin = { run, created: new Date().toISOString(), inputs: [address.url] };
    await publish(fs, path, { kind: 'import', ...origin, ...written, details }, { overwrite, signal });
    return { path, ...totals, files: written.files, columns: written.columns };
  } catch (error) {
    await discard(fs, path, run).catch(() => {});
    throw error;
  } finally {
    db.close();
  }
}
