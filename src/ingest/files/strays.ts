/** Looks near a log that has vanished for the file that it became, which holds its last lines. */
import { type Dirent, readdirSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { isHidden } from '../../fs/paths';
import { MARK_BYTES } from './content';
import { type Found, foundAt, idOf, inodeOf, inodesOf, isTemporary, quietly } from './find';
import { beginsWith, type FileRecord } from './marks';
import type { Matching } from './match';
import { compressionOf, isLaterName, isLogName, liveNames } from './names';
import { isStampedName, type Trail } from './trails';
import type { View } from './view';

export interface Search {
  found: Trail[];
  /** Logs that may be in a file which is still being compressed. The next run looks again. */
  pending: Set<FileRecord>;
  /** Logs that have a successor, and were not found. */
  lost: FileRecord[];
}

const FOLDERS_DOWN = 3;
const MOST_FOLDERS = 2000;
/** Other folders beside a log's own belong to other programs. */
const ARCHIVE = /(^|[^a-z])(old|archiv|backup|rotat|rolled|history)/i;

export async function seekStrays(view: View, known: FileRecord[], matching: Matching, oldDir?: string) {
  const search: Search = { found: [], pending: new Set(), lost: [] };
  const holders = new Map([...matching.records].map(([file, record]) => [record, file]));
  const claimed = new Set([...matching.records.keys()].map(idOf));
  const nearby = new Map<string, Map<string, Found[]>>();

  for (const record of known) {
    const { path: live, id, modified } = record;
    const holder = holders.get(record);
    // A successor that starts with the same few lines may have been taken for the log itself, so the id counts too.
    if (holder && idOf(holder) === id && holder.path === live) continue;
    // Files that are named like an export's old copy are deliveries or archives of their own.
    const isWhole = record.digest !== undefined;
    if (isWhole && holder) continue;
    if (modified === undefined || record.gone || record.released) continue;
    if (compressionOf(live) || liveNames(live).length > 0 || view.logOf(live) !== undefined) continue;
    if (holder && holder.path !== live) {
      // Its inode gave it away this time, but will be gone once it is compressed.
      const trail = { live, rotated: holder.path };
      if (!holder.log && !isLaterName(live, holder.path) && isStampedName(trail)) search.found.push(trail);
      continue;
    }
    const isReplaced = view.fileAt(live) !== undefined;
    if (!isLogName(live) && !isReplaced) continue;

    const folder = posix.dirname(live);
    const files = nearby.get(folder) ?? byStem(filesNear(view, folder, oldDir));
    nearby.set(folder, files);
    const isRecent = ({ stats }: Found) => Number((stats.birthtimeNs || stats.ctimeNs) / 1_000_000n) >= modified;
    // Many logs start with the same few lines, so the less that was taken, the more the name must say.
    const mayHaveAnyName = isReplaced && /([._]log|\.out)$/.test(live) && record.offset >= MARK_BYTES;
    const candidates = (files.get(mayHaveAnyName ? '' : posix.parse(live).name) ?? []).filter(
      (file) =>
        (idOf(file) === id || isRecent(file)) &&
        !claimed.has(idOf(file)) &&
        (mayHaveAnyName ? isLogName(file.path) : isNamedAsRotation(view.root, file.path, live)) &&
        file.path !== live &&
        view.logOf(file.path) === undefined,
    );
    const heir = await heirAmong(view, candidates, record);
    if (heir === 'pending') search.pending.add(record);
    else if (heir) search.found.push({ live, rotated: heir.path, alone: isWhole || undefined });
    else if (!holder && isLogName(live) && isReplaced) search.lost.push(record);
  }
  return search;
}

/** Each file under every start of its name that a separator follows, and under the empty start. */
function byStem(files: Found[]): Map<string, Found[]> {
  const index = new Map<string, Found[]>();
  for (const file of files) {
    const name = posix.basename(file.path);
    for (const { index: end } of name.matchAll(/^|[-._]|$/g)) {
      if (!index.get(name.slice(0, end))?.push(file)) index.set(name.slice(0, end), [file]);
    }
  }
  return index;
}

function isNamedAsRotation(root: string, path: string, live: string): boolean {
  const namesake = posix.join(posix.dirname(path), posix.basename(live));
  const isAnothers = namesake !== live && namesake !== path && quietly(() => statSync(`${root}/${namesake}`));
  return !isAnothers && isStampedName({ live, rotated: path });
}

async function heirAmong(view: View, candidates: Found[], record: FileRecord): Promise<Found | 'pending' | undefined> {
  let isPending = false;
  for (const file of candidates.sort((a, b) => Number(a.stats.mtimeNs - b.stats.mtimeNs))) {
    const content = isTemporary(file.path) ? undefined : await view.peek(file);
    if (content?.size && (await beginsWith(content, record))) return file;
    isPending ||= !content?.size && !view.isFinished(file);
  }
  return isPending ? 'pending' : undefined;
}

function filesNear({ root, skip }: View, folder: string, oldDir: string | undefined): Found[] {
  const entriesOf = (path: string) => quietly(() => readdirSync(`${root}/${path}`, { withFileTypes: true })) ?? [];
  const isVisible = ({ name }: Dirent) => !isHidden(name);
  const parent = posix.join(folder, '..');
  const beside = entriesOf(parent).filter(({ name }) => ARCHIVE.test(name));
  const starts = [...(oldDir ? [oldDir] : []), folder, ...beside.map(({ name }) => posix.join(parent, name))];
  const queue = starts.map((path) => ({ path, depth: 0 }));
  const files: Found[] = [];
  // A local destination holds copies of the log, and links can lead in circles.
  const visited = inodesOf(skip);
  for (const { path: from, depth } of queue) {
    const inode = quietly(() => inodeOf(statSync(`${root}/${from}`, { bigint: true })));
    if (inode === undefined || visited.has(inode)) continue;
    visited.add(inode);
    // Backwards, so that of many dated folders the newest come first.
    for (const entry of entriesOf(from).filter(isVisible).reverse()) {
      const path = posix.relative(root, posix.join(root, from, entry.name));
      const stats = quietly(() => statSync(`${root}/${path}`, { bigint: true }));
      if (stats?.isFile() && !entry.isSymbolicLink()) files.push(foundAt(root, path, stats));
      else if (stats?.isDirectory() && depth < FOLDERS_DOWN && queue.length < MOST_FOLDERS) {
        queue.push({ path, depth: depth + 1 });
      }
    }
  }
  return files;
}
