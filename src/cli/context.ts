/** What every command gets besides its own arguments. */
import type { Command } from 'commander';
import { MrhError } from '../base/errors';
import { noteInterrupt } from './failure';

export interface CommandContext {
  profile: string | undefined;
  config: string | undefined;
  quiet: boolean;
  /** Prints one line to stderr, unless `--quiet` is on. */
  onNote(text: string): void;
  /** Aborts at the first Ctrl-C or SIGTERM, so that the command can tidy up. A second one ends the process. */
  signal: AbortSignal;
}

export function contextOf(command: Command): CommandContext {
  const { profile, config, quiet = false } = command.optsWithGlobals();
  const controller = new AbortController();
  const interrupt = () => {
    if (controller.signal.aborted) process.exit(130);
    noteInterrupt();
    controller.abort(new MrhError('interrupted', { code: 'ABORT_ERR' }));
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  const onNote = (text: string) => {
    if (!quiet) console.error(text);
  };
  return { profile, config, quiet, onNote, signal: controller.signal };
}

/** Commander's parser for an option that takes one value and repeats. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
