/** Times whole processes side by side, and prints each ratio beside its goal. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { LAUNCHER } from '../test/support/mrh';

/** A folder that is removed when the benchmark ends. */
export const WORK = mkdtempSync(join(tmpdir(), 'mrh-bench-'));
process.on('exit', () => rmSync(WORK, { recursive: true, force: true }));
process.env.MRH_HOME = join(WORK, 'home');
// Each of these would slow one side: Python's output and start, and the start of every Node process.
for (const name of ['PYTHONUNBUFFERED', 'PYTHONDONTWRITEBYTECODE', 'NODE_EXTRA_CA_CERTS']) delete process.env[name];

export const MRH = `'${process.execPath}' '${LAUNCHER}'`;

export interface Timing {
  seconds: number;
  peakMiB: number;
}

interface MeasureOptions {
  /** The median of this many runs is reported. */
  runs?: number;
  /** An untimed command that comes before each run. */
  before?: string;
  env?: Record<string, string | undefined>;
}

function run(argv: string[], env: MeasureOptions['env']) {
  const options = { cwd: WORK, env: { ...process.env, ...env }, timeout: 1_800_000, maxBuffer: 2 ** 28 };
  const { status, stdout, stderr } = spawnSync(argv[0]!, argv.slice(1), { ...options, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${argv.at(-1)} exited with ${status}:\n${stderr.slice(-4000)}`);
  return stdout;
}

/** Runs a bash command in WORK, untimed, and returns its stdout. */
export function shell(command: string, env?: MeasureOptions['env']) {
  return run(['bash', '-eo', 'pipefail', '-c', command], env);
}

/** Times a bash command in WORK. The peak is that of its largest process. */
export function measure(command: string, { runs = 1, before, env }: MeasureOptions = {}): Timing {
  const report = join(WORK, 'peak');
  const timings = Array.from({ length: runs }, () => {
    if (before) shell(before, env);
    const start = performance.now();
    run(['/usr/bin/time', '-f', '%M', '-o', report, 'bash', '-eo', 'pipefail', '-c', command], env);
    return { seconds: (performance.now() - start) / 1000, peakMiB: Number(readFileSync(report, 'utf8')) / 1024 };
  });
  return median(timings);
}

/** For times that fall into two groups of like size, between which a median jumps. */
export function mean(timings: Timing[]): Timing {
  const seconds = timings.reduce((sum, timing) => sum + timing.seconds, 0) / timings.length;
  return { seconds, peakMiB: Math.max(...timings.map(({ peakMiB }) => peakMiB)) };
}

function median(timings: Timing[]): Timing {
  return timings.sort((a, b) => a.seconds - b.seconds)[timings.length >> 1]!;
}

/** Each command's median. They take turns, so that a busy moment of the machine hits all of them. */
export function measureInTurns(commands: string[], runs: number, options?: MeasureOptions): Timing[] {
  const rounds = Array.from({ length: runs }, () => commands.map((command) => measure(command, options)));
  return commands.map((_, index) => median(rounds.map((round) => round[index]!)));
}

function verdict(met: boolean) {
  if (!met) process.exitCode = 1;
  return met ? 'met' : 'MISSED';
}

/** Prints how many times as fast mrh is. A missed goal fails the benchmark when it ends. */
export function compare(work: string, ours: Timing, peer: string, theirs: Timing, goal?: number) {
  const ratio = theirs.seconds / ours.seconds;
  const against = goal === undefined ? '' : ` (goal ${goal.toFixed(2)}x: ${verdict(ratio >= goal)})`;
  const times = `mrh ${ours.seconds.toFixed(2)} s, ${peer} ${theirs.seconds.toFixed(2)} s`;
  console.log(`${work}: ${times}: ${ratio.toFixed(2)}x${against}`);
}

export function atMost(what: string, value: number, limit: number, unit: string) {
  console.log(`${what}: ${Number(value.toPrecision(3))} ${unit} (limit ${limit}: ${verdict(value <= limit)})`);
}

/** The parts named on the command line, or all of them. */
export async function runParts(parts: Record<string, () => unknown>) {
  console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}`);
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
  for (const name of chosen) {
    const part = parts[name];
    if (!part) throw new Error(`no part named ${name}; there are: ${Object.keys(parts).join(', ')}`);
    await part();
  }
}
