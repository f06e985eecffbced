/** What runs pieces, and the executor that uses the calling thread. */
import { setTimeout } from 'node:timers/promises';
import { JobError } from '../../job/error';
import type { Runtime } from '../../task/entry';
import type { TaskHost } from '../../task/host';
import { LINGER_MS } from '../../task/linger';
import type { Piece, PieceNews, PieceResult } from './piece';

const LOOK_MS = 20;

export interface Executor {
  readonly threads: number;
  /** At most `threads` calls may be open at once. */
  run(piece: Piece, onNews: (news: PieceNews) => void): Promise<PieceResult>;
  /** Rejects if the job failed outside any piece. */
  finish(): Promise<void>;
  stop(): Promise<void>;
}

export function endedEarly(): JobError {
  const hint = 'The job awaited a promise that can never settle, or ended its own thread.';
  return new JobError('the task ended before its work was done', hint);
}

/** Node would otherwise exit with success once nothing is left that could settle the work. */
function unlessStalled<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const fail = () => reject(endedEarly());
    process.once('beforeExit', fail);
    work.then(resolve, reject).finally(() => process.off('beforeExit', fail));
  });
}

export function inlineExecutor(load: () => Runtime, observe?: TaskHost['observe']): Executor {
  let running: Promise<unknown> = Promise.resolve();
  let isStopped = false;
  let late: Error | undefined;
  let isFinished = false;
  /** Once the step has its verdict, the caller's program must not be ended for it. */
  const onLate = (error: Error) => {
    if (isFinished) process.emitWarning(error);
    late ??= error;
  };
  return {
    threads: 1,
    async run(piece, onNews) {
      const { runPiece } = await import('./piece');
      const tell = (news: PieceNews) => {
        if (isStopped) throw new JobError('stopped');
        onNews(news);
      };
      const result = unlessStalled(runPiece(load(), piece, tell, { observe, onLate }));
      running = result.catch(() => {});
      return result;
    },
    async finish() {
      isFinished = true;
      if (late) throw late;
    },
    async stop() {
      isStopped = true;
      await running;
    },
  };
}

/** Timers, file operations, connections and child processes that are under way in this thread. */
function pendingWork(): number {
  return process.getActiveResourcesInfo().filter((kind) => /^(Timeout|Immediate|FSReq|GetAddr|TCPS|Process)/.test(kind))
    .length;
}

/** Node does not list what runs in its own threads, as zlib and crypto do. That shows only in the time that it takes. */
async function isComputing(): Promise<boolean> {
  const [start, loop] = [process.cpuUsage(), performance.eventLoopUtilization()];
  await setTimeout(LOOK_MS);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 - performance.eventLoopUtilization(loop).active > LOOK_MS / 10;
}

/** Makes a failure in work that the job did not await fail the step, as it does in a thread, and not the process. */
export function guarded(executor: Executor): Executor {
  const before = pendingWork();
  let onStray: (error: unknown) => void = () => {};
  const crashed = new Promise<never>((_resolve, reject) => {
    onStray = reject;
  });
  crashed.catch(() => {});
  process.on('uncaughtException', onStray);
  let deadline: number | undefined;
  async function drain(): Promise<void> {
    deadline ??= Date.now() + LINGER_MS;
    while (((await isComputing()) || pendingWork() > before) && Date.now() < deadline);
  }
  return {
    threads: executor.threads,
    run: (piece, onNews) => Promise.race([crashed, executor.run(piece, onNews)]),
    finish: () => Promise.race([crashed, drain().then(() => executor.finish())]),
    async stop() {
      await executor.stop();
      // One stray failure is seldom alone.
      await drain();
      process.off('uncaughtException', onStray);
    },
  };
}
