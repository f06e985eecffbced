/** Finds the files that some process has open for writing. Only root can see other users' processes. */
import { spawnSync } from 'node:child_process';
import { constants, lstatSync, readdirSync, statSync } from 'node:fs';
import { type Found, inodeOf, quietly } from './find';

/** It goes by inode, since a writer in a container knows its file by another path. */
export function filesBeingWritten(): (file: Found) => boolean {
  const inodes = new Set(process.platform === 'linux' ? fromProc() : fromLsof());
  return ({ stats }) => inodes.has(inodeOf(stats));
}

function* fromProc(): Generator<bigint> {
  for (const pid of quietly(() => readdirSync('/proc')) ?? []) {
    if (!/^\d+$/.test(pid)) continue;
    for (const fd of quietly(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${fd}`;
      // The link's own permissions show how the file was opened.
      const stats = quietly(() => lstatSync(link).mode & constants.S_IWUSR && statSync(link, { bigint: true }));
      if (stats) yield inodeOf(stats);
    }
  }
}

function* fromLsof(): Generator<bigint> {
  const { stdout } = spawnSync('lsof', ['-nPw', '-F', 'faDi'], {
    encoding: 'latin1',
    maxBuffer: 2 ** 28,
    timeout: 30_000,
  });
  for (const [, device = '', inode = ''] of (stdout ?? '').matchAll(/^a[wu]\nD(\w+)\ni(\d+)$/gm))
    yield inodeOf({ dev: BigInt(device), ino: BigInt(inode) });
}
