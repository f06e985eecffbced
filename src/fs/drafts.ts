/**
 * A draft is a file on its way to its real name. Its hidden name says which process writes it,
 * so that what a killed process left can be told from what a live one still needs.
 */
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { isRunning } from '../base/processes';
import type { CallOptions, FileStatus, FileSystem, Place } from './file-system';
import { inParallel } from './parallel';
import { basename, dirname, join } from './paths';

const DRAFT_NAME = /^\.mrh-tmp-([0-9a-f]{12})-(\d+)-[0-9a-f]{12}$/;
/** Another machine's process cannot be seen, so its draft stays for longer than any transfer lasts. */
const FOREIGN_DRAFT_LIFE = 7 * 86_400_000;
const FOLDERS_AT_ONCE = 8;
const PID_NAMESPACE = '/proc/self/ns/pid';

const shortHash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);

let machine: string | undefined;

/** Containers can share a host name and still not see each other's processes. */
function thisMachine(): string {
  machine ??= shortHash(
    `${hostname()} ${process.getuid?.()} ${existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ''}`,
  );
  return machine;
}

export function draftBeside(path: string, ending = randomBytes(6).toString('hex')): string {
  return join(dirname(path), `.mrh-tmp-${thisMachine()}-${process.pid}-${ending}`);
}

/** An empty draft by which this process asks for its turn on a file. */
export function turnOn(path: string): string {
  return draftBeside(path, shortHash(basename(path)));
}

export function isTurnOn(draft: string, path: string): boolean {
  return draft.endsWith(shortHash(basename(path)));
}

export function isDraft(path: string): boolean {
  return DRAFT_NAME.test(basename(path));
}

/** Clears what killed clients left in the folders that hold these places. */
export async function tidyAround(places: Place[], { signal }: CallOptions = {}): Promise<void> {
  const folders = new Map(places.map(({ fs, path }) => [fs.uri(dirname(path)), { fs, path: dirname(path) }]));
  await inParallel([...folders.values()], { limit: FOLDERS_AT_ONCE, signal }, ({ fs, path }, signal) =>
    clearAbandonedDrafts(fs, path, { signal }),
  );
}

/** Deletes the drafts in a folder whose writers are gone. It is a courtesy, so it never fails. */
async function clearAbandonedDrafts(fs: FileSystem, folder: string, { signal }: CallOptions = {}): Promise<void> {
  try {
    // The short prefix also meets an interrupted replacement, which listing puts right.
    for await (const entry of fs.list(folder, { prefix: '.mrh-', signal })) {
      if (isAbandoned(entry)) await fs.remove(entry.path, { signal }).catch(() => {});
    }
  } catch {}
}

export function isAbandoned({ path, type, modified }: FileStatus): boolean {
  const [, writer, pid] = DRAFT_NAME.exec(basename(path)) ?? [];
  if (!writer || type !== 'file') return false;
  return writer === thisMachine() ? !isRunning(Number(pid)) : Date.now() - modified > FOREIGN_DRAFT_LIFE;
}
