/**
 * Splits lines into CSV fields, as RFC 4180 has them. It is our own because a job needs three things
 * together: an empty field told from `""`, the line of a bad row, and millions of rows a second.
 */
import { JobError } from '../../job/error';
import { MAX_CSV_FIELDS, MAX_CSV_LINES, MAX_RECORD_BYTES, overLimit } from '../limits';
import { indexOrEnd } from '../records/bytes';
import type { Lines } from './lines';

export type Field = string | null;

export interface Dialect {
  separator: string;
  /** Whether spaces after a separator are padding, as in `a, b, c`. */
  isPadded: boolean;
  /** What an empty field without quotes stands for. */
  empty: '' | null;
}

const QUOTE = 0x22;
const SPACE = 0x20;
const QUOTING_HINT = 'A field that starts with a quote must end with one, and a quote inside it is written twice.';

export class CsvRows {
  /** The line on which the row at hand starts. */
  firstLine = 0;
  /** The row so far, and its last field so far, while a quoted field runs over a line break. */
  private fields: Field[] = [];
  private count = 0;
  private open: string | undefined;
  private length = 0;

  constructor(
    private readonly lines: Lines,
    readonly dialect: Dialect,
  ) {}

  /** The next row, or undefined when the block is used up. */
  next(): Field[] | undefined {
    for (let line = this.lines.next(); line !== undefined; line = this.lines.next()) {
      if (this.open === undefined) {
        this.firstLine = this.lines.number;
        // Rows are nearly always of one width, and an array that need not grow is much cheaper.
        this.fields = new Array(this.count);
        this.count = 0;
        this.length = 0;
      }
      if (this.split(line)) return this.count < this.fields.length ? this.fields.slice(0, this.count) : this.fields;
      this.checkOpenRow(line);
    }
    return undefined;
  }

  private checkOpenRow(line: string): void {
    this.length += line.length;
    if (this.length > MAX_RECORD_BYTES) throw new JobError(overLimit('a row'), QUOTING_HINT);
    if (this.lines.number - this.firstLine < MAX_CSV_LINES) return;
    throw new JobError(`a row is over the limit of ${MAX_CSV_LINES} lines`, QUOTING_HINT);
  }

  /** Adds a line's fields to the row. False if the row goes on in the next line. */
  private split(line: string): boolean {
    let at = this.open === undefined ? 0 : this.readQuoted(line, 0, this.open) + 1;
    while (at <= line.length) {
      at = this.readPlain(line, at);
      if (at < line.length) at = this.readQuoted(line, at + 1, '') + 1;
    }
    return this.open === undefined;
  }

  /** Reads fields up to a quoted one. Returns the index of its quote, or one past the line's end. */
  private readPlain(line: string, from: number): number {
    const { fields } = this;
    const { separator, isPadded, empty } = this.dialect;
    let { count } = this;
    let quote = line.indexOf('"', from);
    let at = from;
    while (at <= line.length) {
      if (count === MAX_CSV_FIELDS) throw new JobError(`a row is over the limit of ${MAX_CSV_FIELDS} fields`);
      while (isPadded && line.charCodeAt(at) === SPACE) at++;
      if (quote >= 0 && quote < at) quote = line.indexOf('"', at);
      if (quote === at) break;
      const end = indexOrEnd(line, separator, at);
      fields[count++] = end === at ? empty : line.slice(at, end);
      at = end + 1;
    }
    this.count = count;
    return at;
  }

  /** Reads on from inside quotes, and returns the index of what follows the field. */
  private readQuoted(line: string, from: number, before: string): number {
    let text = before;
    let at = from;
    for (let quote = line.indexOf('"', at); quote >= 0; quote = line.indexOf('"', at)) {
      text += line.slice(at, quote);
      at = quote + 2;
      if (quote + 1 < line.length && line.charCodeAt(quote + 1) === QUOTE) text += '"';
      else {
        this.open = undefined;
        this.fields[this.count++] = text;
        return this.endOfQuoted(line, quote + 1);
      }
    }
    this.open = text + line.slice(at) + this.lines.ending;
    return line.length;
  }

  private endOfQuoted(line: string, from: number): number {
    for (let at = from; at < line.length; at++) {
      if (line[at] === this.dialect.separator) return at;
      if (line.charCodeAt(at) !== SPACE) throw new JobError('text follows the closing quote of a field', QUOTING_HINT);
    }
    return line.length;
  }

  get isOpen(): boolean {
    return this.open !== undefined;
  }

  checkEnd(): void {
    if (this.isOpen) throw new JobError('a quoted field is never closed', QUOTING_HINT);
  }
}
