/**
 * Rotations whose names do not give them away, such as log4j's `2027-01/app-01-05-2027-1.log.gz` or those in
 * logrotate's `olddir`. Once a file's content has shown where a log goes, the names like that file's belong to it.
 */
import { posix } from 'node:path';
import { plainName } from './names';

/** Both paths are relative to the source's root, and `rotated` may lie outside it. */
export interface Trail {
  live: string;
  rotated: string;
  /** Only this file is on the trail, and not those that are named like it. */
  alone?: boolean;
}

const DATED_FOLDER = /^\d[-._\d]*$/;
const STAMP = /^([-._]\d[-._T:\d]*)?$/;

/** Whether the name is the log's with numbers put in, or the log's own in a dated folder. */
export function isStampedName({ live, rotated }: Trail): boolean {
  const [{ name, ext, base }, now] = [posix.parse(live), posix.parse(plainName(rotated))];
  if (now.base === base) return DATED_FOLDER.test(posix.basename(now.dir));
  return now.base.startsWith(name) && STAMP.test(now.base.slice(name.length).replace(ext, ''));
}

/** The same for all the paths on a trail. A name that is not the log's with numbers stands for itself alone. */
function shapeOf(trail: Trail): string {
  const path = plainName(trail.rotated);
  if (trail.alone || !isStampedName(trail)) return path;
  const [{ dir, base }, { name }] = [posix.parse(path), posix.parse(trail.live)];
  const folders = dir.split('/').map((folder) => (DATED_FOLDER.test(folder) ? '\0' : folder));
  return [...folders, name + base.slice(name.length).replace(/\d+/g, '\0')].join('/');
}

export function isOnTrail(path: string, trail: Trail): boolean {
  return path !== trail.live && shapeOf({ ...trail, rotated: path }) === shapeOf(trail);
}

/** The paths that are on a trail now. `namesIn` lists a folder, and gives nothing where there is none. */
export function pathsOn(trail: Trail, namesIn: (folder: string) => string[]): string[] {
  let folders = ['.'];
  for (const segment of posix.dirname(trail.rotated).split('/')) {
    folders = folders.flatMap((folder) => {
      const names = DATED_FOLDER.test(segment) ? namesIn(folder).filter((name) => DATED_FOLDER.test(name)) : [segment];
      return names.map((name) => posix.join(folder, name));
    });
  }
  const start = posix.parse(isStampedName(trail) ? trail.live : plainName(trail.rotated)).name;
  return folders
    .flatMap((folder) => namesIn(folder).flatMap((name) => (name.startsWith(start) ? posix.join(folder, name) : [])))
    .filter((path) => isOnTrail(path, trail));
}
