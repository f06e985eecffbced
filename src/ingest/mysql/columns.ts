/** What a result's columns are, and how each one's values are written. */
import { type FieldPacket, Types } from 'mysql2';
import { usageError } from '../../base/errors';
import { type Database, quoteName } from './database';

export type BinaryEncoding = 'base64' | 'hex';

export interface Column {
  name: string;
  /** As declared in a table, such as `varchar(20)`. For a query, the kind alone. */
  type: string;
  /** Set where the bytes are not text. */
  encoding?: BinaryEncoding;
}

/** `number` and `plain` values never need quotes or escapes; `plain` ones are strings in JSON. */
export type ValueKind = 'number' | 'plain' | 'text' | BinaryEncoding;

const BINARY_CHARSET = 63;
const ZEROFILL = 64;
/** The BINARY flag, which MariaDB gives a BIT value only where it does not come straight from a table. */
const COMPUTED = 128;
const NUMBERS = [Types.TINY, Types.SHORT, Types.INT24, Types.LONG, Types.LONGLONG, Types.FLOAT, Types.DOUBLE];
const TIMES = [Types.DATE, Types.NEWDATE, Types.TIME, Types.DATETIME, Types.TIMESTAMP, Types.YEAR];
const DECIMALS = [Types.DECIMAL, Types.NEWDECIMAL];
const SQL_NAMES: Record<string, string> = {
  ...{ TINY: 'tinyint', SHORT: 'smallint', INT24: 'mediumint', LONG: 'int', LONGLONG: 'bigint' },
  ...{ NEWDECIMAL: 'decimal', NEWDATE: 'date', VAR_STRING: 'varchar', STRING: 'char' },
};

export function kindOf(field: FieldPacket, binary: BinaryEncoding, declared?: Column): ValueKind {
  const { columnType: type = 0, characterSet, flags, name, orgTable } = field;
  if (declared && bitsOf(declared)) return 'hex';
  if (type === Types.BIT) {
    if (!declared && orgTable && !(Number(flags) & COMPUTED)) return 'hex';
    throw usageError(
      `the column "${name}" is a computed BIT value, which the server may send as bits or as digits`,
      'Select it as a number, with CAST(… AS UNSIGNED) in a --query or a view.',
    );
  }
  // JSON has no leading zeros, and most of its readers would round a decimal.
  if (NUMBERS.includes(type)) return Number(flags) & ZEROFILL ? 'plain' : 'number';
  if (TIMES.includes(type) || DECIMALS.includes(type)) return 'plain';
  return characterSet === BINARY_CHARSET && type !== Types.JSON && type !== Types.NULL ? binary : 'text';
}

export function describeFields(fields: FieldPacket[], binary: BinaryEncoding, declared?: Column[]): Column[] {
  return fields.map((field, index) => {
    const { name } = field;
    if (fields.findIndex((other) => other.name === name) < index) {
      throw usageError(`two columns are named "${name}"`, 'Leave one out, or rename it with AS in a --query.');
    }
    const kind = kindOf(field, binary, declared?.[index]);
    const type = declared?.[index]?.type ?? typeOf(field, kind);
    return kind === 'base64' || kind === 'hex' ? { name, type, encoding: kind } : { name, type };
  });
}

function typeOf({ columnType }: FieldPacket, kind: ValueKind): string {
  const name = Object.entries(Types).find(([, code]) => code === columnType)?.[0] ?? 'unknown';
  if (name.endsWith('BLOB')) return kind === 'text' ? 'text' : 'blob';
  if (name.endsWith('STRING') && kind !== 'text') return 'varbinary';
  return SQL_NAMES[name] ?? name.toLowerCase();
}

export interface TableColumn extends Column {
  nullable: boolean;
  primary: boolean;
  /** Whether the server sets it at each update of its row. */
  autoUpdated: boolean;
}

/** All of a table's columns, with the invisible ones that `SELECT *` leaves out. */
export async function columnsOfTable(db: Database, table: string): Promise<TableColumn[]> {
  const rows = await db.query(`SHOW COLUMNS FROM ${quoteName(table)}`);
  return rows.map(([name = '', type = '', nullable, key, , extra = '']) => ({
    name,
    type,
    nullable: nullable === 'YES',
    primary: key === 'PRI',
    autoUpdated: /on update/i.test(extra),
  }));
}

/** The named columns in the order given, or else all of them. */
export function chooseColumns(columns: TableColumn[], names: string[] | undefined, table: string): TableColumn[] {
  return names?.length ? names.map((name) => findColumn(columns, name, table)) : columns;
}

export function findColumn(columns: TableColumn[], name: string, table: string): TableColumn {
  const column = columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
  if (column) return column;
  const hint = `Its columns are ${columns.map((column) => column.name).join(', ')}.`;
  throw usageError(`the table ${table} has no column "${name}"`, hint);
}

export function namesOf(columns: Column[]): string[] {
  return columns.map((column) => quoteName(column.name));
}

function bitsOf({ type }: Column): number {
  return Number(/^bit\((\d+)\)/i.exec(type)?.[1] ?? 0);
}

/** What to select for each column. A view may send a BIT value as digits, so its bytes are spelled out. */
export function valuesOf(columns: Column[]): string[] {
  return columns.map((column) => {
    const [name, digits] = [quoteName(column.name), 2 * Math.ceil(bitsOf(column) / 8)];
    return digits ? `UNHEX(LPAD(HEX(CAST(${name} AS UNSIGNED)), ${digits}, '0')) AS ${name}` : name;
  });
}

/** Each condition ends its line, so that a comment in it ends there too. */
export function selectFrom(table: string, expressions: string[], ...conditions: (string | undefined)[]): string {
  const where = conditions.flatMap((condition) => (condition ? `(${condition}\n)` : [])).join(' AND ');
  return `SELECT ${expressions.join(', ')} FROM ${quoteName(table)}${where && ` WHERE ${where}`}`;
}
