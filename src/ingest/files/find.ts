/** Lists a source's files. A log's rotations always belong to it, since the last lines of `app.log` end up there. */
import { type BigIntStats, readdirSync, realpathSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { MrhError } from '../../base/errors';
import { fileError, fromSystemError, ignoring } from '../../fs/errors';
import { pathMatcher } from '../../fs/glob';
import { portablePath } from '../../fs/local';
import { isHidden } from '../../fs/paths';
import { compressionOf, liveNames, plainName } from './names';
import { pathsOn, type Trail } from './trails';

/**
 * A whole BigIntStats for each of many thousand files would keep the garbage collector busy.
 * So would the pieces of template strings, which `join` does not keep.
 */
type Stats = Pick<BigIntStats, 'dev' | 'ino' | 'size' | 'mtimeNs' | 'ctimeNs' | 'birthtimeNs'>;

export interface Found {
  /** Relative to the source's root. */
  path: string;
  fullPath: string;
  stats: Stats;
  /** Changes when the file does. */
  stamp: string;
  /** The log on whose trail it lies. */
  log?: string;
  /** Only that trail brought it into the source. */
  stray?: boolean;
}

export interface Selection {
  root: string;
  depth: number;
  matches(path: string): boolean;
  /** The source is one path, and nothing has that name now. */
  missing?: boolean;
  trails?: Trail[];
}

/** What uploaders and editors call a file that is not ready. */
const TEMPORARY = /(\.(tmp|temp|part|partial|filepart|crdownload|swp|_COPYING_)|~)$/i;

export function isTemporary(path: string): boolean {
  return TEMPORARY.test(path);
}

export function realFolder(folder: string): string {
  try {
    return portablePath(realpathSync(folder));
  } catch (error) {
    throw fromSystemError(`read ${folder}`, error);
  }
}

export async function select(source: string): Promise<Selection> {
  const path = resolve(source);
  const stats = await stat(path).catch((error) => ignoring('ENOENT')(fromSystemError(`read ${source}`, error)));
  if (stats?.isDirectory()) {
    return {
      root: realFolder(path),
      depth: Infinity,
      matches: (path) => !/(^|\/)[._]/.test(path) && !TEMPORARY.test(path),
    };
  }
  if (stats && !stats.isFile()) throw fileError(`ingest ${source}`, 'EINVAL', { reason: 'it is not a regular file' });
  if (stats || !/[*?[{]/.test(source)) {
    return { root: realFolder(dirname(path)), depth: 1, matches: (name) => name === basename(path), missing: !stats };
  }
  const segments = source.split('/');
  const first = segments.findIndex((segment) => /[*?[{]/.test(segment));
  const pattern = segments.slice(first).join('/');
  const isMatch = pathMatcher(pattern);
  return {
    root: realFolder(resolve(segments.slice(0, first).concat('.').join('/'))),
    depth: pattern.includes('**') ? Infinity : segments.length - first,
    matches: (path) => isMatch(path) && (!TEMPORARY.test(path) || TEMPORARY.test(pattern)),
  };
}

/** `skip` holds folders that are never entered. What cannot be read goes to `problems`. */
export function findFiles(selection: Selection, skip: string[], problems: MrhError[]): Found[] {
  const { root, depth, matches, trails = [] } = selection;
  const isWanted = (path: string) => matches(path) || [plainName(path), ...liveNames(path)].some(matches);
  const visited = inodesOf([...skip, root]);
  // By inode, so that a link such as `current` does not bring its file twice.
  const files = new Map<bigint, Found>();

  function tolerating(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      const problem = fromSystemError(`read ${root}/${path}`, error);
      if (!(problem instanceof MrhError)) throw error;
      if (problem.code !== 'ENOENT') problems.push(problem);
      else if (path.includes('\uFFFD')) {
        problems.push(
          fileError(`read ${root}/${path}`, 'EILSEQ', { reason: 'its name is not UTF-8', hint: 'Rename it.' }),
        );
      }
    }
  }

  function visit(prefix: string, levels: number): void {
    for (const entry of readdirSync(`${root}/${prefix}`, { withFileTypes: true })) {
      const path = prefix + entry.name;
      const mayEnter = levels > 1 && !entry.isFile() && !isHidden(entry.name) && entry.name !== 'lost+found';
      const wanted = !entry.isDirectory() && isWanted(path);
      if (!wanted && !mayEnter) continue;
      tolerating(path, () => {
        const stats = statSync(`${root}/${path}`, { bigint: true });
        const inode = inodeOf(stats);
        if (stats.isFile() && wanted && !(entry.isSymbolicLink() && files.has(inode))) {
          files.set(inode, foundAt(root, path, stats));
        } else if (stats.isDirectory() && mayEnter && !visited.has(inode)) {
          visited.add(inode);
          visit(`${path}/`, levels - 1);
        }
      });
    }
  }

  try {
    visit('', depth);
  } catch (error) {
    throw fromSystemError(`read ${root}`, error);
  }
  const listings = new Map<string, string[]>();
  const namesIn = (folder: string) => {
    tolerating(folder, () => {
      if (listings.has(folder) || !statSync(`${root}/${folder}`).isDirectory()) return;
      listings.set(folder, readdirSync(`${root}/${folder}`));
    });
    return listings.get(folder) ?? [];
  };
  for (const trail of trails) {
    for (const path of pathsOn(trail, namesIn)) {
      tolerating(path, () => {
        const stats = statSync(`${root}/${path}`, { bigint: true });
        const file = files.get(inodeOf(stats)) ?? { ...foundAt(root, path, stats), stray: true };
        if (stats.isFile()) files.set(inodeOf(stats), { ...file, log: trail.live });
      });
    }
  }
  return [...files.values()];
}

export function inodeOf({ dev, ino }: Pick<Stats, 'dev' | 'ino'>): bigint {
  return (dev << 64n) + ino;
}

/** The same for as long as the file exists on this machine, whatever its name. */
export function idOf({ stats }: Found): string {
  return `${stats.ino}-${stats.birthtimeNs}`;
}

export function inodesOf(paths: string[]): Set<bigint> {
  return new Set(paths.flatMap((path) => statSync(path, { bigint: true, throwIfNoEntry: false }) ?? []).map(inodeOf));
}

export function foundAt(root: string, path: string, all: BigIntStats): Found {
  const { dev, ino, size, mtimeNs, ctimeNs, birthtimeNs } = all;
  const stats = { dev, ino, size, mtimeNs, ctimeNs, birthtimeNs };
  return { path, fullPath: `${root}/${path}`, stats, stamp: stampOf(path, all) };
}

/** For looking at what comes and goes, and mostly belongs to others. */
export function quietly<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** A rename changes the ctime, which is no reason to unpack every old archive again at each rotation. */
export function stampOf(path: string, stats: BigIntStats): string {
  return [stats.ino, stats.size, stats.mtimeNs, compressionOf(path) ? stats.birthtimeNs : stats.ctimeNs].join(' ');
}

/** In milliseconds since 1970. The ctime stands in for a modification time that lies in the future. */
export function changedAt({ stats }: Found): number {
  return Math.min(Number(stats.mtimeNs / 1_000_000n), Number(stats.ctimeNs / 1_000_000n));
}

export function isUnchanged({ path, fullPath, stamp }: Found): boolean {
  const stats = statSync(fullPath, { bigint: true, throwIfNoEntry: false });
  return stats !== undefined && stampOf(path, stats) === stamp;
}
