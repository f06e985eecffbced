/** A run's time-out. It covers staging and the steps: a job that has succeeded is delivered however long that takes. */

import { MrhError } from '../base/errors';
import { either } from '../base/signals';
import { formatDuration } from '../base/units';
import type { ActiveRun } from './work';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Goes by the clock, so it also counts time in which no process held the run, or this machine slept. */
export function checkTime(active: ActiveRun): void {
  if (timeLeft(active) <= 0) throw tooLate(active);
}

/** Interrupts `work` at the time-out. A process that starts later than that first learns how the step has ended. */
export async function withinTime<Result>(active: ActiveRun, work: () => Promise<Result>): Promise<Result> {
  const [left, { signal }] = [timeLeft(active), active];
  if (left <= 0 || left > LONGEST_TIMER_MS) return work();
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(tooLate(active)), left);
  active.signal = either(signal, deadline.signal);
  try {
    return await work();
  } catch (error) {
    throw deadline.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    active.signal = signal;
  }
}

function timeLeft({ run, work }: ActiveRun): number {
  return run.started + (work.timeout ?? Infinity) - Date.now();
}

function tooLate({ run, work }: ActiveRun): MrhError {
  return new MrhError(`${run.job} was killed: it did not finish within ${formatDuration(work.timeout ?? 0)}`, {
    code: 'ETIME',
    hint: run.steps.find((step) => step.state === 'waiting')?.note ?? 'Raise --timeout, or leave it out.',
  });
}
