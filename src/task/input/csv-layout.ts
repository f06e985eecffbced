/** Works out a CSV file's separator and columns from its first lines. */
import { JobError, quote } from '../../job/error';
import type { CsvSpec } from '../../job/formats';
import { propertyName } from '../records/literals';
import type { Dialect, Field } from './csv-rows';

const SEPARATORS = [',', ';', '\t', '|'];
const SAMPLE_LINES = 30;

/** Excel's way to name the separator, in a line above the header. */
export const SEPARATOR_LINE = /^sep=(.)(?:\r|\n|$)/i;

/** How many of the lines have the separator as often as most do. */
function score(lines: string[], separator: string): number {
  const counts = lines.map((line) => line.split(separator).length - 1).filter((count) => count > 0);
  return Math.max(0, ...counts.map((count) => counts.filter((other) => other === count).length));
}

function guessSeparator(lines: string[]): string {
  const [best, second] = SEPARATORS.map((separator) => ({ separator, fit: score(lines, separator) })).sort(
    (a, b) => b.fit - a.fit,
  );
  if (best!.fit > second!.fit || best!.fit <= lines.length / 2) return best!.separator;
  throw new JobError(
    `the file's fields may be separated by ${quote(best!.separator)} or by ${quote(second!.separator)}`,
    'Say which with csv({ separator }).',
  );
}

/** An import's files are exact, so nothing about them is guessed. */
export function findDialect(format: CsvSpec, head: string, isImport: boolean): Dialect {
  if (isImport) return { separator: ',', isPadded: false, empty: null };
  const unquoted = head.slice(0, 32_768).replace(/"[^"]*"/g, 'q');
  const sample = unquoted.split(/\r\n?|\n/).slice(format.skipLines ?? 0);
  const lines = sample.filter((line) => line.trim() !== '').slice(0, SAMPLE_LINES);
  const separator = SEPARATOR_LINE.exec(head)?.[1] ?? format.separator ?? guessSeparator(lines);
  const rows = lines.map((line) => line.split(separator).slice(1)).filter((rest) => rest.length > 0);
  const isPadded = format.header !== false && rows.length > 0 && rows[0]!.every((field) => field.startsWith(' '));
  return { separator, isPadded, empty: '' };
}

export function isBlank(fields: Field[], from = 0): boolean {
  for (let i = from; i < fields.length; i++) if (fields[i]?.trim()) return false;
  return true;
}

const fold = (name: string) => name.normalize('NFC').toLowerCase();

/** A header's names, spelled as in `wanted` where only the case differs. Trailing empty cells are no columns. */
export function headerNames(fields: Field[], wanted: readonly string[] = []): string[] {
  const names = fields.map((field) => (field ?? '').trim());
  return names.slice(0, names.findLastIndex(Boolean) + 1).map((name, index) => {
    const match = wanted.find((column) => fold(column) === fold(name) && !names.includes(column));
    return match ?? (name || `column${index + 1}`);
  });
}

/** The places of a header's empty cells. The first may be one, as when pandas or R writes a table's index. */
export function unnamedColumns(header: Field[]): number[] {
  return [...headerNames(header).keys()].filter((index) => index > 0 && !header[index]?.trim());
}

/** Makes rows into objects. A compiled literal is several times faster than setting each property by name. */
export function rowMaker(names: readonly string[]): (fields: Field[]) => unknown {
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.size === seen.add(name).size);
  if (repeated !== undefined) {
    throw new JobError(
      `the header has two columns named ${quote(repeated)}`,
      'Rename one, or read rows by position with csv({ header: false }).',
    );
  }
  const properties = names.map((name, index) => `${propertyName(name)}: fields[${index}]`);
  return new Function('fields', `return { ${properties.join(', ')} };`) as (fields: Field[]) => unknown;
}
