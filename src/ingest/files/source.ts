/** Takes what is new in a drop folder or a set of logs. */
import { existsSync, realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MrhError, usageError } from '../../base/errors';
import { fileError } from '../../fs/errors';
import { portablePath } from '../../fs/local';
import { inParallel } from '../../fs/parallel';
import { isWithin } from '../../fs/paths';
import type { Attachment } from '../log/attachments';
import { changedSource, type Source, stateOf, type Taking, type Turn } from '../source';
import type { IngestOptions } from '../types';
import { SourceMoved } from './content';
import { changedAt, type Found, idOf, realFolder, select } from './find';
import type { FileRecord } from './marks';
import { type Matching, matchFiles } from './match';
import { copyPiece, type Piece, planPiece } from './piece';
import { releaseFiles } from './release';
import { type Search, seekStrays } from './strays';
import { isOnTrail, type Trail } from './trails';
import { View } from './view';

interface FilesState {
  kind: 'files';
  root: string;
  /** A JSON array of FileRecords. */
  records: Attachment;
  /** The fingerprint of a listing of which all was taken. While it holds, the records need not be read. */
  quiet?: string;
  trails?: Trail[];
}

interface Options extends IngestOptions {
  /** The destination, where that is a folder on this machine. */
  exclude: string | undefined;
}

interface Findings extends Matching, Search {
  known: FileRecord[];
  trails: Trail[];
}

const MINUTE = 60_000;
/** A file that comes back within this time, as after a disk was away, is still known. */
const REMEMBER_GONE = 30 * 24 * 60 * MINUTE;
const LOOKS = 12;
const COPIES_AT_ONCE = 16;

export function fileSource(source: string, options: Options): Source {
  const { settle = MINUTE, moveTo, exclude, signal } = options;
  const skip = [moveTo, exclude].flatMap((folder) => (folder ? resolve(folder) : []));

  return async (turn) => {
    const state = stateOf<FilesState>(turn, 'files', options.to);
    const selection = await select(source);
    const { root } = selection;
    if (skip.some((folder) => existsSync(folder) && portablePath(realpathSync(folder)) === root)) {
      throw usageError(
        `cannot put files into ${root}, since it is the source`,
        'Choose another folder, or one inside it.',
      );
    }
    const oldDir = options.oldDir && posix.relative(root, realFolder(options.oldDir));
    const rebased = rebaser(state?.root ?? root, root);
    const trails: Trail[] = (state?.trails ?? []).map(({ live, rotated, alone }) => ({
      alone,
      live: rebased(live),
      rotated: rebased(rotated),
    }));
    let known: FileRecord[] | undefined;
    for (let look = 1; look <= LOOKS; look++) {
      const view = new View({ ...selection, trails }, skip, settle, signal);
      try {
        if (selection.missing && view.files.length === 0 && state?.root !== root) {
          throw fileError(`ingest ${source}`, 'ENOENT');
        }
        const isQuiet = state?.root === root && state.quiet === view.fingerprint();
        if (isQuiet && !options.delete && !moveTo) return { problems: view.problems };
        known ??= state ? await recordsOf(turn, state, rebased) : [];
        const matching = await matchFiles(view, known);
        if (state && view.files.length > 0) checkRoot(state.root, root, known, matching, options);
        const search = await seekStrays(view, known, matching, oldDir);
        trails.push(...search.found);
        if (search.found.length > 0) continue;
        return await take(view, { ...matching, ...search, known, trails }, turn, options);
      } catch (error) {
        if (!(error instanceof SourceMoved)) throw error;
      } finally {
        view.close();
      }
      await turn.clear();
      await sleep(10 * look, undefined, { signal });
    }
    throw new MrhError(`cannot ingest ${source}: its files kept changing while they were read`, {
      code: 'EBUSY',
      hint: 'Nothing is lost: the next run tries again.',
    });
  };
}

async function take(view: View, matching: Findings, turn: Turn, options: Options): Promise<Taking> {
  const [{ root }, { known }, { store, attachments, state: old }] = [view, matching, turn];
  const { moveTo, signal } = options;
  const current = new Map<Found, FileRecord>();
  for (const [file, record] of matching.records) {
    const isSame = record.path === file.path && !record.gone;
    current.set(file, isSame ? record : { ...record, path: file.path, gone: undefined });
  }

  const pieces: Piece[] = [];
  for (const content of matching.changed) {
    signal?.throwIfAborted();
    const { file, size } = content;
    const before = matching.records.get(file);
    const piece = await planPiece(content, before, () => view.isFinished(file), options.as);
    if (piece && piece.start < piece.after.offset) pieces.push(piece);
    const marks = piece?.after ?? before;
    if (!marks) continue;
    const { offset, head, tail, digest, starts } = marks;
    const [stamp, short] = [offset >= size ? file.stamp : undefined, matching.short.has(file) || undefined];
    const modified = piece && !content.compression ? changedAt(file) : before?.modified;
    const record = { path: file.path, id: idOf(file), stamp, offset, head, tail, digest, starts, modified, short };
    current.set(file, before && JSON.stringify(before) === JSON.stringify(record) ? before : record);
  }

  const names = new Set<string>();
  const files = await inParallel(pieces.reverse(), { limit: COPIES_AT_ONCE, signal }, (piece) =>
    copyPiece(piece, store, names, options.gzip),
  );

  const isTaken = (file: Found) => file.stats.size === 0n || current.get(file)?.stamp === file.stamp;
  const isSpent = (file: Found) => !file.stray && isTaken(file) && !matching.copied.has(file) && view.isFinished(file);
  const spent = options.delete || moveTo ? view.files.filter(isSpent) : [];
  for (const file of spent) {
    const record = current.get(file);
    if (record && !record.released) current.set(file, { ...record, released: true });
  }

  const records = [...current.values(), ...missing(matching)];
  const unchanged = new Set(known);
  const isNews = records.some((record) => !unchanged.has(record));
  const state = (): FilesState => ({
    kind: 'files',
    root,
    records: attachments.add(Buffer.from(JSON.stringify(records))),
    quiet: view.files.every(isTaken) && matching.pending.size === 0 ? view.fingerprint() : undefined,
    trails: matching.trails.filter((trail) =>
      view.files.some((file) => file.log === trail.live && isOnTrail(file.path, trail)),
    ),
  });
  for (const { path } of matching.lost) {
    options.onNote?.(
      `${root}/${path} was replaced, and its old lines are in no file nearby, so any written since the last run are missed. ` +
        'If it is rotated into another folder, pass --old-dir.',
    );
  }
  // An empty folder elsewhere says nothing about the files that the last run saw.
  const isElsewhere = view.files.length === 0 && (old as FilesState | undefined)?.root !== root;
  return {
    state: isNews && !isElsewhere ? state() : undefined,
    contents: files.length > 0 ? { inputs: [root], files: files.reverse() } : undefined,
    release: async (dryRun) =>
      dryRun ? spent.map((file) => file.fullPath) : releaseFiles(spent, moveTo, view.problems),
    problems: view.problems,
  };
}

function missing({ known, records, pending }: Findings): FileRecord[] {
  const [found, now] = [new Set(records.values()), Date.now()];
  return known
    .filter((record) => !found.has(record) && now - (record.gone ?? now) < REMEMBER_GONE)
    .map((record) => (record.gone || pending.has(record) ? record : { ...record, gone: now }));
}

/** A wider or narrower pattern moves the root, and the paths with it. Any other root is the same folder elsewhere. */
function rebaser(before: string, root: string): (path: string) => string {
  if (before === root || !areNested(before, root)) return (path) => path;
  return (path) => posix.relative(root, posix.join(before, path));
}

async function recordsOf({ attachments }: Turn, state: FilesState, rebased: (path: string) => string) {
  const records: FileRecord[] = JSON.parse((await attachments.read(state.records)).toString());
  for (const record of records) record.path = rebased(record.path);
  return records;
}

function checkRoot(before: string, root: string, known: FileRecord[], { records }: Matching, options: Options): void {
  if (areNested(before, root) || records.size > 0 || options.acceptChange) return;
  if (known.every((record) => record.gone || record.released)) return;
  const hint = 'Use another folder for another source. If the source has moved, pass --accept-change once.';
  throw changedSource(options.to, `it is filled from ${before}, and ${root} has none of those files`, hint);
}

function areNested(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}
