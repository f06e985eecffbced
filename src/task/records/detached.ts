/** V8 keeps a substring of this length or more as a view, which pins the whole input block that it came from. */
const SLICED_FROM = 13;

/** The same text, safe to keep. */
export function detached(text: string): string {
  return text.length < SLICED_FROM ? text : ` ${text}`.slice(1);
}
