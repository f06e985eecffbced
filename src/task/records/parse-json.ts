/** JSON.parse, for the two cases in which it would quietly change a record. */

/** After an opening brace, where no JSON has it, it stands for an object without a prototype. */
export const BARE_MARK = '~';
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|~\}?/g;

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Node 24 and 26 can mistake a field name with an escape for an earlier one that holds a backslash (V8 bug 521080746). */
export function parseJson(json: string): unknown {
  const value = JSON.parse(json);
  return isObject(value) && json.includes('\\') && hasBackslashInName(value) ? parseExactly(json) : value;
}

function hasBackslashInName(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(hasBackslashInName);
  if (!isObject(value)) return false;
  for (const name in value) if (name.includes('\\') || hasBackslashInName(value[name])) return true;
  return false;
}

/**
 * `bigintDigits` picks the numbers that are bigints. They pass through JSON.parse as strings, so every string
 * gets a first letter that tells which it is. Field names pass as their places in a list.
 */
export function parseExactly(json: string, bigintDigits?: (token: string) => string | undefined): unknown {
  const names: string[] = [];
  const tagged = json.replace(TOKEN, (token, string?: string, colon?: string) => {
    if (string) return colon ? `"_${names.push(JSON.parse(string)) - 1}":` : `"s${string.slice(1)}`;
    if (token.startsWith(BARE_MARK)) return `"bare":true${token.slice(1) || ','}`;
    const digits = bigintDigits?.(token);
    return digits ? `"n${digits}"` : token;
  });
  return JSON.parse(tagged, (_name, value) => {
    if (typeof value === 'string') return value.startsWith('n') ? BigInt(value.slice(1)) : value.slice(1);
    if (!isObject(value) || Array.isArray(value)) return value;
    const { bare, ...fields } = value;
    const named = Object.entries(fields).map(([place, field]) => [names[Number(place.slice(1))], field]);
    return bare ? Object.setPrototypeOf(Object.fromEntries(named), null) : Object.fromEntries(named);
  });
}
