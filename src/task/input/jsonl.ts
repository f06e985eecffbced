import { JobError } from '../../job/error';
import { MAX_INTEGER_DIGITS } from '../limits';
import { ShapedJson } from '../records/json-shapes';
import { parseExactly, parseJson } from '../records/parse-json';
import { LineFormat } from './reader';

/** Only a number that starts with 16 digits can be past 2^53. Spelled out, the digits let a search skip ahead. */
const MANY_DIGITS = new RegExp('\\d'.repeat(16));
const LONG_INTEGER = /(?<![\d.])\d{16}/;

function unsafeInteger(token: string): string | undefined {
  if (!/^-?\d+$/.test(token) || Number.isSafeInteger(Number(token))) return undefined;
  if (token.length <= MAX_INTEGER_DIGITS) return token;
  throw new JobError(`an integer is over the limit of ${MAX_INTEGER_DIGITS} digits`, 'Put it in quotes.');
}

function parse(line: string): unknown {
  try {
    const value = parseJson(line);
    return MANY_DIGITS.test(line) && LONG_INTEGER.test(line) ? parseExactly(line, unsafeInteger) : value;
  } catch (error) {
    if (error instanceof JobError) throw error;
    if (error instanceof RangeError) throw new JobError('the line is nested too deeply to read');
    throw new JobError(
      `the line is not JSON: ${(error as Error).message}`,
      'JSON lines hold one whole value on each line. Read an indented JSON document with wholeFile().',
    );
  }
}

/** One JSON value on each line. Blank lines are skipped. */
export class JsonLines extends LineFormat<unknown> {
  private readonly json = new ShapedJson(parse);

  next(): unknown {
    for (let line = this.lines.next(); line !== undefined; line = this.lines.next()) {
      if (line[0] === '{' || line.trim() !== '') return this.json.parse(line);
    }
    return undefined;
  }
}
