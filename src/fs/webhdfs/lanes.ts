/**
 * Moves the ranges of one file side by side. A long link needs many connections, but once the CPU is the limit,
 * more of them only cost time. So beyond the first few, a range starts only when there is CPU to spare.
 */
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallOptions } from '../file-system';
import { inParallel } from '../parallel';

export const MOST_CONNECTIONS = 8;
const FEWEST_CONNECTIONS = 2;
const LOOK_MILLISECONDS = 40;
const BUSY_SHARE = 0.3;

export function inLanes<Range, Result>(
  ranges: Range[],
  { signal }: CallOptions,
  move: (range: Range, signal: AbortSignal) => Promise<Result>,
): Promise<Result[]> {
  let moving = 0;
  let queue = Promise.resolve();
  let onEnd = () => {};
  const nextEnd = () =>
    new Promise<void>((resolve) => {
      onEnd = resolve;
    });
  async function admit() {
    while (moving >= FEWEST_CONNECTIONS && !(await Promise.race([hasSpareCpu(), nextEnd()])));
    moving++;
  }
  return inParallel(ranges, { limit: MOST_CONNECTIONS, signal }, async (range, signal) => {
    queue = queue.then(admit);
    await queue;
    return move(range, signal).finally(() => {
      moving--;
      onEnd();
    });
  });
}

/** Whether, for a moment, this thread mostly waits or a core of the machine does. */
async function hasSpareCpu(): Promise<boolean> {
  const [loop, idle] = [performance.eventLoopUtilization(), idleMilliseconds()];
  await sleep(LOOK_MILLISECONDS, undefined, { ref: false });
  return (
    performance.eventLoopUtilization(loop).utilization < BUSY_SHARE || idleMilliseconds() - idle > LOOK_MILLISECONDS / 2
  );
}

function idleMilliseconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.idle, 0);
}
