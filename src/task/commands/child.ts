/** Runs a user's shell command as a filter, with Streaming's `reporter:` lines on its stderr. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { JobError, quote } from '../../job/error';
import type { TaskContext } from '../context';
import { lineBlocks } from '../input/blocks';
import type { Chunks } from '../input/decompress';
import { log } from '../log';

/** Part of a pipeline was cut off by the next, as in `sort | head`. */
const BROKEN_PIPE = 141;

/** The status by which the traps say that a broken pipe has stopped an `&&` list. */
const LIST_CUT_SHORT = 241;

/**
 * `pipefail` gives the last status that is not 0, so a part that was cut off would hide the failure of an earlier one.
 * bash calls the ERR trap only for a pipeline that is not a condition, which tells whether more was to follow.
 */
const UNMASK = [
  `mrh_unmask() { local status; [ $1 != ${BROKEN_PIPE} ] || for status; do`,
  `[ $status = 0 -o $status = ${BROKEN_PIPE} ] || exit $status; done; };`,
  `mrh_failed() { [ $1 != ${BROKEN_PIPE} ] || mrh_was_last=1; [ $BASH_SUBSHELL = 0 ] || mrh_unmask "$@"; };`,
  `mrh_ended() { mrh_unmask "$@"; [ $1 != ${BROKEN_PIPE} -o -n "$mrh_was_last" ] || exit ${LIST_CUT_SHORT}; };`,
  `trap 'mrh_failed $? "\${PIPESTATUS[@]}"' ERR; trap 'mrh_ended $? "\${PIPESTATUS[@]}"' EXIT;`,
].join(' ');

const hasList = (command: string) => command.includes('&&');

function withTraps(command: string): string {
  return `${UNMASK} mrh_was_last=${hasList(command) ? '' : 1}; ${command}`;
}

/**
 * Node gives a child sockets, on which /dev/stdin and /dev/stderr cannot be opened, so `cat` makes real
 * pipes. On descriptor 3 the wrapper reports the command's status and how much input it left unread.
 * When that descriptor closes, even because we were killed, the whole process group is ended.
 */
const WRAPPER = `
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 </dev/null &
{ cat | {
  bash -E -o pipefail -c "$1" 3>&- 4>&-
  status=$?
  echo $status $([ $status = 0 -o $status = ${BROKEN_PIPE} ] && head -c 1 | wc -c) >&3
} 2>&1 >&4 | cat >&2; } 4>&1 | cat`;

const EARLY_HINT = 'A part that stops early must read the rest: "sed -n 1,10p" does, and "head" does not.';
const STDERR_LINES_SHOWN = 12;
const LONGEST_STDERR_LINE = 1_000_000;

export interface Filter {
  role: 'mapper' | 'combiner' | 'reducer';
  command: string;
  variables: Record<string, string>;
  input: Chunks;
  /** Takes the output in blocks of whole lines. */
  output(block: Buffer): void | Promise<void>;
}

/** A line is held in memory until it ends. */
async function* breakingLongLines(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let unbroken = 0;
  for await (const text of texts) {
    unbroken = /[\r\n]/.test(text) ? 0 : unbroken + text.length;
    yield text;
    if (unbroken < LONGEST_STDERR_LINE) continue;
    yield '\n';
    unbroken = 0;
  }
}

async function readStderr(stream: Readable, { task }: TaskContext): Promise<string[]> {
  const tail: string[] = [];
  const input = Readable.from(breakingLongLines(stream.setEncoding('utf8')));
  for await (const line of createInterface({ input })) {
    const [, group, name, by] = /^reporter:counter:([^,]*),([^,]*),\s*([+-]?\d+)\s*$/.exec(line) ?? [];
    if (by) task.count(group!, name!, Number(by));
    else if (line.startsWith('reporter:status:')) task.status(line.slice('reporter:status:'.length));
    else {
      log.write(`${line}\n`);
      if (tail.push(line.slice(0, 300)) > STDERR_LINES_SHOWN) tail.shift();
    }
  }
  return tail;
}

function hintFor(status: number, stderr: string[]): string[] {
  if (status === 126) return ['Make the file executable, or name its interpreter, as in "python3 mapper.py".'];
  if (status !== 127) {
    const isMissing = stderr.some((line) => line.includes('No such file'));
    return isMissing
      ? ['A task has only the files of the current folder that the command names, and those of --file.']
      : [];
  }
  return [
    'The program or its interpreter is missing where the task runs. Send scripts with --file, with LF line ends.',
  ];
}

function checkOutcome({ role, command }: Filter, outcome: string, stderr: string[]): void {
  const [status = 1, unread] = outcome.split(' ').map(Number);
  const subject = `the ${role} ${quote(command, 200)}`;
  if (status === LIST_CUT_SHORT && hasList(command)) {
    throw new JobError(`${subject} skipped what follows &&, since a part of a pipeline was cut off`, EARLY_HINT);
  }
  if (status !== 0 && status !== BROKEN_PIPE) {
    const hint = [...stderr, ...hintFor(status, stderr)].join('\n');
    throw new JobError(`${subject} exited with status ${status}`, hint || undefined);
  }
  if (unread) {
    throw new JobError(`${subject} exited before it had read all its input`, EARLY_HINT);
  }
}

export async function runFilter(context: TaskContext, filter: Filter): Promise<void> {
  const { sideFolder } = context.host;
  // Streaming finds a script by its bare name too.
  const PATH = `${process.env.PATH}:${sideFolder}`;
  const child = spawn('bash', ['-c', WRAPPER, 'mrh', withTraps(filter.command)], {
    cwd: sideFolder,
    env: { ...process.env, PATH, ...filter.variables },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const control = child.stdio[3] as Duplex;
  const feed = pipeline(filter.input, child.stdin).catch((error: NodeJS.ErrnoException) => {
    // A command that stops reading is judged by its outcome.
    if (!/^(EPIPE|ECONNRESET|ERR_STREAM_(PREMATURE_CLOSE|DESTROYED))$/.test(error.code ?? '')) throw error;
  });
  async function drain(): Promise<void> {
    for await (const block of lineBlocks(child.stdout)) await filter.output(block);
  }
  let outcome = '';
  control.on('data', (data) => {
    outcome += data;
  });
  try {
    const [stderr] = await Promise.all([readStderr(child.stderr, context), feed, drain(), once(child, 'exit')]);
    control.end();
    await once(control, 'close');
    checkOutcome(filter, outcome.trim() || '137', stderr);
  } finally {
    control.destroy();
  }
}
