/** Adds one local file to the end of another, whole, though other processes do the same. */
import { createReadStream } from 'node:fs';
import * as disk from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAbandoned, isTurnOn, turnOn } from './drafts';
import { fileError, ignoring } from './errors';
import type { CallOptions, FileSystem } from './file-system';
import { dirname } from './paths';

const PATIENCE = 600_000;
/** A process in another container cannot be seen, but while it has its turn, the file keeps changing. */
const SILENCE = 30_000;
const LONGEST_PAUSE = 100;

type Disk = FileSystem & { localPath(path: string): string };

export async function appendFile(fs: Disk, path: string, source: string, { signal }: CallOptions): Promise<void> {
  const turn = await takeTurn(fs, path, signal);
  try {
    const handle = await disk.open(fs.localPath(path), 'a');
    const { size } = await handle.stat();
    await disk
      .writeFile(handle, createReadStream(source))
      .catch(async (error) => {
        await handle.truncate(size).catch(() => {});
        throw error;
      })
      .finally(() => handle.close());
  } finally {
    await disk.rm(turn, { force: true });
  }
}

/** Each process puts up its own mark and then looks for others, so two never both go on. */
async function takeTurn(fs: Disk, path: string, signal: AbortSignal | undefined): Promise<string> {
  const own = turnOn(path);
  const mark = fs.localPath(own);
  for (const deadline = Date.now() + PATIENCE; ; await sleep(Math.random() * LONGEST_PAUSE)) {
    signal?.throwIfAborted();
    let rival: string | undefined = own;
    if (await disk.writeFile(mark, '', { flag: 'wx' }).then(() => true, ignoring('EEXIST'))) {
      try {
        rival = await findRival(fs, path, own);
      } finally {
        if (rival) await disk.unlink(mark);
      }
    }
    if (!rival) return mark;
    if (Date.now() < deadline) continue;
    throw fileError(`append to ${path}`, 'EBUSY', {
      reason: 'another append has been under way for ten minutes',
      hint: `If none is running, remove ${rival}.`,
    });
  }
}

async function findRival(fs: Disk, path: string, own: string): Promise<string | undefined> {
  for await (const entry of fs.list(dirname(path), { prefix: '.mrh-tmp-' })) {
    if (entry.path === own || !isTurnOn(entry.path, path) || isAbandoned(entry)) continue;
    const lastSign = Math.max(entry.modified, (await fs.stat(path))?.modified ?? 0);
    if (Date.now() - lastSign < SILENCE) return entry.path;
    await fs.remove(entry.path);
  }
  return undefined;
}
