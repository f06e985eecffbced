/** A signal that fires with the first of two. */
export function either(first: AbortSignal | undefined, second: AbortSignal | undefined): AbortSignal | undefined {
  if (!first || !second) return first ?? second;
  // Node 20 collects a time-out's signal before it fires, unless it has a listener of its own.
  for (const signal of [first, second]) signal.addEventListener('abort', keepAlive);
  return AbortSignal.any([first, second]);
}

function keepAlive(): void {}
