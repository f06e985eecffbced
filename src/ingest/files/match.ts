/**
 * Pairs the files that are there now with the records of what was taken. One record answers for one file, so
 * two logs that start alike are both taken. The exception is a copy that rotation is making, which must wait.
 */
import { posix } from 'node:path';
import { type Content, SourceMoved } from './content';
import { findCopies } from './copies';
import { changedAt, type Found, idOf } from './find';
import { beginsWith, type FileRecord, isFirstPart } from './marks';
import { compressionOf, isLaterName, isLogName, liveNames, originsOf, plainName, rotationNumber } from './names';
import type { View } from './view';

export interface Matching {
  records: Map<Found, FileRecord>;
  /** The files that may hold something new, oldest first. */
  changed: Content[];
  /** Copies that end before their record's offset. */
  short: Set<Found>;
  /** The files of which an untaken copy exists. */
  copied: Set<Found>;
}

/** A listing that races with a rotation can miss a file once. After this long, it is really gone. */
const MISSED_BRIEFLY = 3_600_000;

export async function matchFiles(view: View, known: FileRecord[]): Promise<Matching> {
  const records = new Map<Found, FileRecord>();
  const byStamp = new Map(known.map((record) => [record.stamp, record]));
  for (const file of view.files) {
    const record = byStamp.get(file.stamp);
    if (record?.id === idOf(file) && byStamp.delete(file.stamp)) records.set(file, record);
  }
  const opened = await view.openAll(view.files.filter((file) => !records.has(file)));
  if (opened.length === 0) return { records, changed: [], short: new Set(), copied: new Set() };

  const claimed = new Set(records.values());
  const heirsOf = heirFinder(view, opened, known);
  const waiting = new Set<Found>();
  async function pair(
    isDue: (record: FileRecord) => boolean,
    fits: (content: Content, record: FileRecord) => Promise<boolean>,
  ) {
    const paired: Found[] = [];
    // Longest first: a file that holds a long record may hold a short one too, but not the other way round.
    const due = known.filter((record) => !claimed.has(record) && isDue(record));
    for (const record of due.sort((a, b) => b.offset - a.offset || rotationNumber(b.path) - rotationNumber(a.path))) {
      for (const content of heirsOf(record)) {
        if (records.has(content.file) || waiting.has(content.file) || !(await fits(content, record))) continue;
        records.set(content.file, record);
        claimed.add(record);
        paired.push(content.file);
        break;
      }
    }
    return paired;
  }

  await pair((record) => !record.gone, beginsWith);
  const unknown = opened.filter(({ file, size }) => size > 0 && !records.has(file));
  const { copies, copied, compared } = await findCopies(view, unknown, records);
  for (const file of copies) waiting.add(file);
  await pair((record) => record.gone !== undefined, beginsWith);

  // Lines written between a copy and its truncation are in no file, but an earlier run may have taken them.
  const isRecent = ({ gone = Date.now(), released }: FileRecord) => !released && Date.now() - gone < MISSED_BRIEFLY;
  const short = await pair(
    isRecent,
    async (content, record) =>
      (record.short || plainName(content.file.path) !== record.path) && isFirstPart(content, record),
  );
  // A file that is being written again from its start, as by scp, may soon hold all that it held before.
  const refilling = await pair(
    isRecent,
    async (content, record) => (await isFirstPart(content, record)) && !view.isFinished(content.file),
  );
  for (const file of refilling) {
    records.delete(file);
    waiting.add(file);
  }

  // A log that was truncated just now would keep its record, and its copy would pass for a new file.
  for (const original of compared) {
    const record = records.get(original);
    if (record && !record.short && !short.includes(original) && !(await beginsWith(view.open(original), record))) {
      throw new SourceMoved();
    }
  }
  return { records, changed: opened.filter(({ file }) => !waiting.has(file)), short: new Set(short), copied };
}

/** The same for a file and for its archive in any folder. */
const archiveKey = (path: string) => `//${posix.basename(plainName(path))}`;

/** Moving and packing keep a file's time, bzip2 to the second. That tells it from another delivery of the same bytes. */
function hasTimeOf(file: Found, { modified = Number.NaN }: FileRecord): boolean {
  return [modified, modified - (modified % 1000)].includes(changedAt(file));
}

/** Gives the files that a record's file may have become, the likeliest first. */
function heirFinder(view: View, contents: Content[], known: FileRecord[]): (record: FileRecord) => Content[] {
  const index = new Map<string, Content[]>();
  for (const content of contents) {
    const { path, log } = content.file;
    const others = [...(log ? [log] : []), ...(content.compression ? [archiveKey(path)] : [])];
    for (const key of [`/${idOf(content.file)}`, plainName(path), ...originsOf(path), ...others]) {
      if (!index.get(key)?.push(content)) index.set(key, [content]);
    }
  }
  const lastHeld = new Map<string, number>();
  for (const { path, gone = Infinity } of known) lastHeld.set(path, Math.max(gone, lastHeld.get(path) ?? 0));
  return (record) => {
    // On a trail, a file that is not yet compressed may get another number too before it is seen again.
    const ownLog = (!compressionOf(record.path) && view.logOf(record.path)) || record.path;
    const keys = [
      `/${record.id}`,
      ownLog,
      plainName(record.path),
      archiveKey(record.path),
      ...(rotationNumber(record.path) ? liveNames(record.path) : []),
    ];
    // Other content has been taken under this name since, so the old content there is a new version.
    const isSuperseded = !isLogName(record.path) && (record.gone ?? Infinity) < (lastHeld.get(record.path) ?? 0);
    const inPlace = view.fileAt(record.path);
    const isRemoved = record.released && !(inPlace && idOf(inPlace) === record.id);
    const isHeir = (file: Found) => {
      if (file.path === record.path && isSuperseded) return false;
      if (idOf(file) === record.id) return true;
      const isPackedSince = compressionOf(file.path) !== undefined && !compressionOf(record.path);
      // A file that mrh removed has no heir. If that failed, it may have been renamed, which keeps its id, or packed.
      if (isRemoved) return isPackedSince && isLaterName(record.path, file.path);
      if (file.log === ownLog || isLaterName(record.path, file.path)) return true;
      return isPackedSince && archiveKey(file.path) === archiveKey(record.path) && hasTimeOf(file, record);
    };
    // Once the inode is gone, a file under the old name is more likely its successor than the file itself.
    const rank = ({ file, compression }: Content) =>
      idOf(file) === record.id ? 0 : (plainName(file.path) === plainName(record.path) ? 3 : 1) + (compression ? 1 : 0);
    const heirs = [...new Set(keys.flatMap((key) => index.get(key) ?? []))].filter(({ file }) => isHeir(file));
    return heirs.sort((a, b) => rank(a) - rank(b) || Number(a.file.stats.mtimeNs - b.file.stats.mtimeNs));
  };
}
