/**
 * The task's log. A task's stdout carries its records, so the bundler puts these exports in the place
 * of `console` and `process.stdout`. Writes block, so that nothing is lost when a task dies.
 */
import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { writeAll } from './blocking';

let copy: ((bytes: Buffer) => void) | undefined;

/** Sends the log somewhere else, as well as to stderr. */
export function copyLogTo(write: (bytes: Buffer) => void): void {
  copy = write;
}

const stream = new Writable({
  write(chunk: Buffer, _encoding, done) {
    writeAll(2, chunk);
    copy?.(chunk);
    done();
  },
});

/** With `fd`, it can be given to a child process. */
export const log = Object.assign(stream, { fd: 2 });

export const logConsole = new Console({ stdout: log, stderr: log, colorMode: false });
