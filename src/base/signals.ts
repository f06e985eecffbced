/** Node 20 collects a time-out's signal before it fires, unless something else holds it. */
const sources = new WeakMap<AbortSignal, AbortSignal[]>();

/** A signal that fires with the first of two. */
export function either(first: AbortSignal | undefined, second: AbortSignal | undefined): AbortSignal | undefined {
  if (!first || !second) return first ?? second;
  const signal = AbortSignal.any([first, second]);
  sources.set(signal, [first, second]);
  return signal;
}
