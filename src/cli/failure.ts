/** The one place that tells a user's mistake from our bug, and chooses the exit status. */
import { CommanderError } from 'commander';
import { codeOf, MrhError } from '../base/errors';

const EXIT_STATUS: Record<string, number> = { EUSAGE: 2, EBUSY: 75, ABORT_ERR: 130 };

const stdoutErrors = new Set<unknown>();
let isInterrupted = false;

export function noteInterrupt(): void {
  isInterrupted = true;
}

/** Node exits with success once nothing is left that could settle a promise. */
export async function unlessLost(work: Promise<unknown>): Promise<void> {
  const onExit = (status: number) => {
    if (status === 0) process.exitCode = reportFailure(new Error('the command ended before its work was done'));
  };
  process.on('exit', onExit);
  await work.finally(() => process.off('exit', onExit));
}

/** A failed write is reported to whoever awaits it; without a listener it would also crash the process. */
export function watchStdout(): void {
  process.stdout.on('error', (error) => stdoutErrors.add(error));
}

/** Prints the error, and returns the exit status for it. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const code = codeOf(error);
  const isSystemError = error instanceof Error && 'syscall' in error;
  // The reader of our output has seen enough, as in `mrh cat big | head`.
  if (code === 'EPIPE' && stdoutErrors.has(error)) return isInterrupted ? 130 : 0;

  if (error instanceof MrhError) console.error(`mrh: ${error.message}${error.hint ? `\n${error.hint}` : ''}`);
  else if (code === 'ABORT_ERR') console.error('mrh: interrupted');
  else if (isSystemError) console.error(`mrh: ${error.message}`);
  else console.error(`mrh: internal error; please report it with this trace:\n${(error as Error)?.stack ?? error}`);
  return EXIT_STATUS[code ?? ''] ?? 1;
}
