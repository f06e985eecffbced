/** What only the runner knows about a run: where its step stands, and its tasks' logs and attempts. */

import { setTimeout as sleep } from 'node:timers/promises';
import { MrhError, messageOf, usageError } from '../base/errors';
import { either } from '../base/signals';
import { readManifest } from '../outputs/manifest';
import type { OutputSummary } from '../outputs/select';
import { summariseOutputs } from '../outputs/select';
import { findRun, readRun, readWork } from './records';
import { RUN_ID } from './run-id';
import { runnerEntry, Site } from './site';
import type { CommonOptions, Run, StepAttempt } from './types';

const LOOK_EVERY = 200;
const ANSWER_WITHIN = 10_000;
const NO_FOLDER: Record<Run['state'], string> = {
  succeeded: 'it printed its output',
  failed: 'it failed',
  killed: 'it was killed',
  running: 'it has not finished',
  paused: 'it has not finished',
};

export interface RunLogOptions extends CommonOptions {
  /** Only this step, from 1. An application id as the reference also chooses its step. */
  step?: number;
  /** Only this task, such as `m0` or `r2`. */
  task?: string;
  /** Go on until the run ends. */
  follow?: boolean;
}

/** Like `runStatus`, but asks the cluster about a paused run's step, which goes on while the record stands still. */
export async function freshStatus(reference?: string, options: CommonOptions = {}): Promise<Run> {
  const run = findRun(reference);
  const index = run.steps.findIndex(({ state }) => state === 'waiting' || state === 'running');
  const step = run.state === 'paused' && readWork(run.id).steps[index];
  if (!step) return run;
  const patience = AbortSignal.timeout(ANSWER_WITHIN);
  const signal = either(options.signal, patience);
  try {
    const now = await (await runnerOf(run, { ...options, signal })).glance?.(step.request, step.submission, signal);
    if (now) Object.assign(run.steps[index] ?? {}, { note: undefined }, now);
  } catch (error) {
    options.signal?.throwIfAborted();
    const reason = patience.aborted ? 'the cluster does not answer' : messageOf(error);
    options.onNote?.(`Step ${index + 1} is shown as it was last seen: ${reason}`);
  }
  return run;
}

/** What the tasks of a run printed, step by step. */
export async function* runLogs(reference?: string, options: RunLogOptions = {}): AsyncIterable<string> {
  const { task, follow, signal } = options;
  const run = findRun(reference);
  const chosen =
    options.step ?? (run.steps.findIndex(({ id }) => id !== undefined && id === reference) + 1 || undefined);
  if (chosen !== undefined && !run.steps[chosen - 1]) {
    throw usageError(`run ${run.id} has no step ${chosen}`, `Its steps go from 1 to ${run.steps.length}.`);
  }
  if (task !== undefined && !/^[mr]\d+$/.test(task)) {
    throw usageError(`"${task}" does not name a task`, 'Write m0 for the first mapper, or r2 for the third reducer.');
  }
  const runner = await runnerOf(run, options);
  for (const index of run.steps.keys()) {
    if (chosen !== undefined && index !== chosen - 1) continue;
    while (follow && isYetToRun(readRun(run.id), index)) await sleep(LOOK_EVERY, undefined, { signal });
    const step = readWork(run.id).steps[index];
    if (!step) break;
    if (chosen === undefined && run.steps.length > 1) yield `==> step ${index + 1} <==\n`;
    yield* runner.logs(step.request, step.submission, { task, follow, signal });
  }
}

/** Every attempt at every task so far, in the order in which they started. */
export async function runAttempts(reference?: string, options: CommonOptions = {}): Promise<StepAttempt[]> {
  const run = findRun(reference);
  const runner = await runnerOf(run, options);
  const steps = readWork(run.id).steps.map(async ({ request, submission }, index) =>
    (await runner.attempts(request, submission)).map((attempt) => ({ ...attempt, step: index + 1 })),
  );
  return (await Promise.all(steps)).flat().sort((a, b) => a.step - b.step || a.started - b.started);
}

/** The main and named outputs in a folder, or in the one that a run published; by default the latest run's. */
export async function listOutputs(folderOrRun?: string, options: CommonOptions = {}): Promise<OutputSummary[]> {
  if (folderOrRun !== undefined && !RUN_ID.test(folderOrRun) && !/^(application|job)_\d+_\d+$/.test(folderOrRun)) {
    const { fs, path } = await new Site(options).locate(folderOrRun);
    return summariseOutputs(fs, path, options);
  }
  const run = findRun(folderOrRun);
  const { target, cluster } = readWork(run.id);
  if (run.state !== 'succeeded' || !target) {
    throw new MrhError(`run ${run.id} has no output folder: ${NO_FOLDER[run.state]}`, { code: 'ENOENT' });
  }
  const { fs, path } = await (await Site.of(run.id, cluster, options)).open(target);
  const writer = (await readManifest(fs, path, options))?.run;
  if (writer && writer !== run.id) {
    throw new MrhError(`the output of run ${run.id} is gone: run ${writer} has replaced ${path}`, { code: 'ENOENT' });
  }
  return summariseOutputs(fs, path, options);
}

function isYetToRun({ state, steps }: Run, index: number): boolean {
  return state === 'running' && ['pending', 'waiting'].includes(steps[index]?.state ?? '');
}

async function runnerOf(run: Run, options: CommonOptions) {
  const { inProcess, open } = runnerEntry(run.runner);
  return open(await Site.of(run.id, inProcess ? undefined : readWork(run.id).cluster, options), true);
}
