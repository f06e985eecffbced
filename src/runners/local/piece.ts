/** Runs one piece of work on this thread. A piece is a task, or a part of one whose output is joined later. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Phase, StepPlan, TaskFailure, TaskReport } from '../../task/contract';
import type { Runtime } from '../../task/entry';
import type { TaskHost } from '../../task/host';
import { readRange } from './ranges';
import { type KeyRange, type Run, SpillReader, SpillWriter } from './spill';

const NEWS_INTERVAL_MS = 100;

export interface Piece {
  phase: Phase;
  task: number;
  /** Its `splits` hold only the ranges of this piece, at the task's index. */
  plan: StepPlan;
  outputFolder: string;
  sideFolder: string;
  spillFile: string;
  logFile: string | undefined;
  /** What a reduce piece reads. */
  runs: Run[];
  keys: KeyRange;
}

export interface PieceNews {
  bytesRead: number;
  status?: string;
}

export type PieceResult = { report: TaskReport; runs: Run[] } | { failure: TaskFailure };

export async function runPiece(
  runtime: Runtime,
  piece: Piece,
  onNews: (news: PieceNews) => void,
  hooks?: Pick<TaskHost, 'observe' | 'onLate'>,
): Promise<PieceResult> {
  const { plan, task, outputFolder, sideFolder, logFile } = piece;
  const news: PieceNews = { bytesRead: 0 };
  let lastNews = 0;
  const tell = () => {
    if (Date.now() - lastNews < NEWS_INTERVAL_MS) return;
    lastNews = Date.now();
    onNews(news);
  };
  const onBytes = (count: number) => {
    news.bytesRead += count;
    tell();
  };
  const host: TaskHost = {
    sideFolder,
    spoolFolder: outputFolder,
    writeMain: (path, bytes) => appendFileSync(join(outputFolder, path), bytes),
    status(text) {
      news.status = text;
      tell();
    },
    ...hooks,
  };
  runtime.copyLogTo((bytes) => {
    if (!logFile) return;
    mkdirSync(dirname(logFile), { recursive: true });
    appendFileSync(logFile, bytes);
  });
  mkdirSync(outputFolder, { recursive: true });

  const writer = new SpillWriter(piece.spillFile);
  const reader = new SpillReader();
  try {
    const merged = runtime.mergeRuns(piece.runs.map((run) => reader.open(run, piece.keys, onBytes)));
    const report = await (piece.phase === 'map'
      ? runtime.runMapTask(runtime.job, plan, task, (range) => readRange(range, onBytes), writer, host)
      : runtime.runReduceTask(runtime.job, plan, task, merged, host));
    return { report, runs: writer.runs };
  } catch (error) {
    const { failure } = error as { failure?: TaskFailure };
    if (failure) return { failure };
    throw error;
  } finally {
    writer.close();
    reader.close();
  }
}
