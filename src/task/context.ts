/** The state of one running task, and the `task` object through which a job reaches it. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { JobDefinition, StepDefinition } from '../job/definition';
import { JobError, quote } from '../job/error';
import type { Emit, Task } from '../job/types';
import type { Phase, StepPlan, TaskReport } from './contract';
import { CounterSet } from './counters';
import { TaskError } from './failure';
import type { TaskHost } from './host';
import type { Position } from './input/lines';
import { Outputs } from './output/outputs';

/** The local runner gives each piece of a task its own `task`, so state that is kept there would change results. */
const NO_NEW_FIELDS = new Proxy(
  {},
  {
    set(_target, name) {
      throw new JobError(`cannot set task.${String(name)}`, 'Keep state in the variables of a setup function.');
    },
  },
);

function raise(error: Error): never {
  throw error;
}

export class TaskContext {
  readonly step: StepDefinition;
  readonly outputs: Outputs;
  readonly task: Task & { file: string };
  /** Says which record is at hand, should the task fail. */
  position: (() => Position) | undefined;
  keyShape: string | undefined;
  private readonly counters = new CounterSet();
  private isOpen = true;
  private late: JobError | undefined;

  constructor(
    readonly job: JobDefinition,
    readonly plan: StepPlan,
    readonly phase: Phase,
    readonly index: number,
    readonly host: TaskHost,
  ) {
    this.step = job.steps[plan.step]!;
    this.outputs = new Outputs(job, plan, phase, index, host);
    const task: TaskContext['task'] = {
      params: Object.freeze({ ...plan.params }),
      file: '',
      write: (name, key, value, basePath) => {
        if (!this.isOpen) throw this.lateError();
        this.outputs.writeNamed(name, key, value, basePath);
        host.observe?.(name, key, value);
      },
      count: (group, name, by = 1) => {
        if (!this.isOpen) throw this.lateError();
        this.counters.add(String(group), String(name), by);
        host.count?.(String(group), String(name), by);
      },
      status: (text) => host.status(String(text)),
      sideFile: (name) => {
        const path = join(host.sideFolder, name);
        if (existsSync(path)) return path;
        const known = readdirSync(host.sideFolder).slice(0, 20).join(', ') || 'none';
        throw new JobError(
          `there is no side file ${quote(name)}`,
          `The task has: ${known}. Pass it with --file or list it in the job's files, and name it without its folder.`,
        );
      },
    };
    this.task = Object.setPrototypeOf(task, NO_NEW_FIELDS);
  }

  emitTo(target: { write(key: unknown, value: unknown): unknown }): Emit<unknown, unknown> {
    return (key, value) => {
      if (!this.isOpen) throw this.lateError();
      target.write(key, value);
    };
  }

  /** An `emit` that writes the task's part file. */
  emitToMain(): Emit<unknown, unknown> {
    const emit = this.emitTo(this.outputs.openMain());
    const { observe } = this.host;
    if (!observe || this.plan.step < this.job.steps.length - 1) return emit;
    return (key, value) => {
      emit(key, value);
      observe(undefined, key, value);
    };
  }

  /** Counts something of mrh's own. Only figures that are the same on every runner belong here. */
  countBuiltIn(name: string, by: number): void {
    this.counters.add(`mrh step ${this.plan.step + 1}`, name, by);
  }

  /** From here on, a record would be lost, so it is an error. */
  stopWrites(): void {
    this.isOpen = false;
  }

  /** Runs the task's work. Rejects with a TaskError. */
  async run(work: (context: TaskContext) => Promise<void>): Promise<TaskReport> {
    try {
      await work(this);
      this.stopWrites();
      const files = this.outputs.close();
      const main = files.find((file) => !file.name);
      if (main) this.countBuiltIn('output records', main.records);
      return { files, counters: this.counters.toJSON(), keyShape: this.keyShape };
    } catch (error) {
      throw new TaskError(error, { step: this.plan.step, phase: this.phase, ...this.position?.() });
    }
  }

  /** The job may catch it and go on, so the runner is told too. */
  private lateError(): JobError {
    if (!this.late) {
      this.late = new JobError(
        'the job wrote a record or a counter after its task had ended',
        'Make the callback async, and await all that it starts.',
      );
      process.nextTick(this.host.onLate ?? raise, this.late);
    }
    return this.late;
  }
}
