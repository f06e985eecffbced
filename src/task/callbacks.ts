/** Starts a job's callbacks, and waits for them only when they are async. */
import { JobError } from '../job/error';
import type { Callback, Emit, Hooks, Task } from '../job/types';

/** A callback that has no `emit` to call and returns a result means it as output, which would be lost. */
function refuseResult(result: unknown): Promise<void> | undefined {
  if (result === undefined) return undefined;
  const pending = pendingOf(result);
  if (pending) return Promise.resolve(pending).then(refuseResult);
  throw new JobError(
    'a mapper or reducer returned a result, which goes nowhere',
    'Take emit as the next parameter, and call emit(key, value).',
  );
}

/** `inputs` is the number of parameters before `emit`. */
export async function setUp<In extends unknown[]>(
  callback: Callback<In, unknown, unknown, Task>,
  inputs: In['length'],
  emit: Emit<unknown, unknown>,
  task: Task,
): Promise<Hooks<In, unknown, unknown, Task>> {
  if (typeof callback === 'function')
    return { each: callback.length === inputs ? (...input) => refuseResult(callback(...input)) : callback };
  const hooks = await callback.setup(emit, task);
  if (typeof hooks?.each !== 'function') throw new JobError('setup must return { each } or { each, finish }');
  return { each: hooks.each.bind(hooks), finish: hooks.finish?.bind(hooks) };
}

/** What a callback returned, if it has to be awaited. */
export function pendingOf(result: unknown): PromiseLike<unknown> | undefined {
  if (typeof result !== 'object' || result === null) return undefined;
  if ('then' in result) return result as PromiseLike<unknown>;
  if (Symbol.toStringTag in result && /Generator$/.test(String(result[Symbol.toStringTag]))) {
    throw new JobError('a mapper or reducer cannot be a generator', 'Call emit(key, value) in place of yield.');
  }
  return undefined;
}

/** Runs `work` until it has nothing more to wait for. The hot loop stays in `work`, outside any async function. */
export async function drive(work: () => PromiseLike<unknown> | undefined): Promise<void> {
  for (let pending = work(); pending; pending = work()) await pending;
}
