/** This machine's disk as a FileSystem, and the sandbox, which is one folder of it that stands in for HDFS. */
import { existsSync, realpathSync, type Stats } from 'node:fs';
import * as disk from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join as joinNative, resolve, sep } from 'node:path';
import { codeOf } from '../base/errors';
import { fillFile, readFile } from './disk-io';
import { draftBeside } from './drafts';
import { fileError, fromSystemError, ignoring } from './errors';
import type {
  Attributes,
  CallOptions,
  Content,
  FileStatus,
  FileSystem,
  ListOptions,
  ReadOptions,
  RenameOptions,
  ServerCalls,
  WriteOptions,
} from './file-system';
import { checkHdfsPath } from './hdfs-names';
import { holding } from './hold';
import { compareBytes, dirname, isWithin, join } from './paths';

const STATS_AT_ONCE = 256;
/** These look like links to whatever file the shell has redirected them to, which must not be replaced. */
const OPEN_FILE = /^\/(dev\/(std(in|out|err)|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

export class LocalFileSystem implements FileSystem {
  readonly kind: 'local' | 'sandbox';
  readonly server: ServerCalls | undefined;

  /** With a `root` it is a sandbox, which takes only the names that HDFS takes. */
  constructor(private readonly root?: string) {
    this.kind = root ? 'sandbox' : 'local';
    this.server = root ? { checkPath: checkHdfsPath } : undefined;
  }

  localPath(path: string): string {
    // Joining to `/` first keeps `..` from leaving the sandbox.
    return this.root ? joinNative(this.root, join('/', path)) : path;
  }

  uri(path: string): string {
    return `file://${portablePath(this.localPath(path))}`;
  }

  async home(): Promise<string> {
    return this.root ? `/user/${ownName()}` : portablePath('.');
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    const file = this.localPath(path);
    return attempt(`look up ${path}`, async () => {
      const own = await disk.lstat(file).catch(ignoring('ENOENT', 'ENOTDIR'));
      const target = own?.isSymbolicLink() && (await disk.stat(file).catch(ignoring('ENOENT', 'ENOTDIR', 'ELOOP')));
      return own && statusOf(path, target || own);
    });
  }

  async *list(path: string, { prefix = '', signal }: ListOptions = {}): AsyncGenerator<FileStatus> {
    const all = await attempt(`list ${path}`, () => disk.readdir(this.localPath(path)));
    const names = all.filter((name) => name.startsWith(prefix)).sort(compareBytes);
    for (let i = 0; i < names.length; i += STATS_AT_ONCE) {
      signal?.throwIfAborted();
      const entries = names.slice(i, i + STATS_AT_ONCE).map(async (name) => {
        const entry = await this.stat(join(path, name));
        if (entry || !name.includes('\uFFFD')) return entry;
        throw fileError(`list ${path}`, 'EILSEQ', { reason: `the name "${name}" is not UTF-8`, hint: 'Rename it.' });
      });
      for (const entry of await Promise.all(entries)) if (entry) yield entry;
    }
  }

  async *read(path: string, options: ReadOptions = {}): AsyncGenerator<Buffer> {
    try {
      yield* readFile(this.localPath(path), options);
    } catch (error) {
      throw fromSystemError(`read ${path}`, error);
    }
  }

  write(path: string, content: Content, options: WriteOptions = {}): Promise<FileStatus> {
    return holding(content, options, (held) => this.writeHeld(path, held, options));
  }

  private async writeHeld(path: string, content: Content, options: WriteOptions): Promise<FileStatus> {
    const action = `write ${path}`;
    this.server?.checkPath?.(path);
    const existing = await this.stat(path);
    const overwrite = options.overwrite || options.inPlace;
    if (existing?.type === 'directory') throw fileError(action, overwrite ? 'EISDIR' : 'EEXIST');
    if (existing && !overwrite) throw fileError(action, 'EEXIST');
    if (existing?.special || (!this.root && OPEN_FILE.test(path))) {
      throw fileError(action, 'EINVAL', {
        reason: 'it is not a regular file',
        hint: 'For a pipe or a device, give - as the target and redirect the output.',
      });
    }
    // As with cp, a link stays, and the file behind it gets the new bytes.
    const real = existing && !this.root ? portablePath(await attempt(action, () => disk.realpath(path))) : path;
    return this.withDraft(
      action,
      real,
      content,
      { ...options, mode: options.mode ?? existing?.mode },
      async (draft) => {
        // Otherwise a power cut could leave neither the old bytes nor the new.
        if (existing) await flush(draft);
        const status = statusOf(path, await disk.stat(draft));
        await (overwrite ? disk.rename : moveFileToFreeName)(draft, this.localPath(real));
        return status;
      },
    );
  }

  async append(path: string, content: Content, options: WriteOptions = {}): Promise<FileStatus> {
    this.server?.checkPath?.(path);
    // The draft keeps a source that fails midway from leaving half of itself in the file.
    const add = async (draft: string) => {
      const real = this.root ? path : portablePath((await disk.realpath(path).catch(ignoring('ENOENT'))) ?? path);
      await (await import('./local-append')).appendFile(this, real, draft, options);
      await disk.unlink(draft).catch(() => {});
      return statusOf(path, await disk.stat(this.localPath(path)));
    };
    return holding(content, options, (held) => this.withDraft(`append to ${path}`, path, held, options, add));
  }

  async setAttributes(path: string, { mode, owner, group, modified }: Attributes): Promise<void> {
    const [action, file] = [`change ${path}`, this.localPath(path)];
    await attempt(action, async () => {
      const { atime } = await disk.stat(file);
      if (owner || group) await disk.chown(file, idOf(owner, action), idOf(group, action));
      if (modified !== undefined) await disk.utimes(file, atime, new Date(modified));
      if (mode !== undefined) await disk.chmod(file, mode);
    });
  }

  async mkdir(path: string, { mode }: CallOptions & { mode?: number } = {}): Promise<void> {
    this.server?.checkPath?.(path);
    await attempt(`make the folder ${path}`, async () => {
      await this.makeParents(path);
      const isNew = await disk.mkdir(this.localPath(path), { mode, recursive: true });
      // The umask has taken bits away.
      if (isNew && mode !== undefined) await disk.chmod(this.localPath(path), mode);
    });
  }

  async rename(from: string, to: string, { overwrite }: RenameOptions = {}): Promise<void> {
    const action = `move ${from} to ${to}`;
    this.server?.checkPath?.(to);
    await attempt(action, async () => {
      const [source, target] = [this.localPath(from), this.localPath(to)];
      const [stats, existing] = await Promise.all([disk.lstat(source), disk.lstat(target).catch(ignoring('ENOENT'))]);
      if (existing && (!overwrite || existing.isDirectory() || stats.isDirectory())) throw fileError(action, 'EEXIST');
      if (existing && stats.isSymbolicLink() && (await leadToOneFile(source, target))) {
        throw fileError(action, 'EINVAL', { reason: 'they are the same file' });
      }
      if (from !== to && isWithin(to, from)) throw fileError(action, 'EINVAL', { reason: 'that is inside itself' });
      await (overwrite || !stats.isFile() ? disk.rename : moveFileToFreeName)(source, target).catch((error) => {
        throw codeOf(error) === 'ENOTEMPTY' ? fileError(action, 'EEXIST') : error;
      });
    });
  }

  async remove(path: string, { recursive = false }: CallOptions & { recursive?: boolean } = {}): Promise<boolean> {
    const [action, file] = [`remove ${path}`, this.localPath(path)];
    if (join('/', path, '.') === '/') throw fileError(action, 'EPERM', { reason: 'it is the root folder' });
    return attempt(action, async () => {
      const stats = await disk.lstat(file).catch(ignoring('ENOENT', 'ENOTDIR'));
      if (stats?.isDirectory() && !recursive) await disk.rmdir(file);
      else if (stats) await disk.rm(file, { recursive, force: true });
      return stats !== undefined;
    });
  }

  private async makeParents(path: string): Promise<void> {
    await disk.mkdir(this.localPath(dirname(path)), { recursive: true }).catch((error) => {
      throw codeOf(error) === 'EEXIST' ? Object.assign(error, { code: 'ENOTDIR' }) : error;
    });
  }

  /** `use` must move or remove the draft. */
  private async withDraft<Result>(
    action: string,
    path: string,
    content: Content,
    options: WriteOptions,
    use: (draft: string) => Promise<Result>,
  ): Promise<Result> {
    const draft = this.localPath(draftBeside(path));
    return attempt(action, async () => {
      await this.makeParents(path);
      try {
        await fillFile(draft, content, options);
        options.signal?.throwIfAborted();
        return await use(draft);
      } catch (error) {
        await disk.unlink(draft).catch(() => {});
        throw error;
      }
    });
  }
}

export const localFileSystem: FileSystem = new LocalFileSystem();

/** A path of this machine as `localFileSystem` takes it: absolute, with `/` between its names. */
export function portablePath(nativePath: string): string {
  // After a link, `..` is the parent of what the link leads to.
  const [, climbing, rest = ''] = /^(.*\/\.\.)(\/.*)?$/s.exec(nativePath) ?? [];
  const path = climbing && existsSync(climbing) ? realpathSync.native(climbing) + rest : nativePath;
  return resolve(path).replaceAll(sep, '/');
}

async function attempt<Result>(action: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw fromSystemError(action, error);
  }
}

async function leadToOneFile(a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all([a, b].map((path) => disk.realpath(path).catch(() => path)));
  return first === second;
}

async function flush(file: string): Promise<void> {
  const handle = await disk.open(file);
  await handle.datasync().finally(() => handle.close());
}

/** rename(2) replaces silently, whereas link(2) fails if the name is taken. */
async function moveFileToFreeName(from: string, to: string): Promise<void> {
  try {
    await disk.link(from, to);
  } catch (error) {
    // Some disks (FAT, many network shares) have no links.
    const lacksLinks = ['EPERM', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error) ?? '');
    if (!lacksLinks || (await disk.lstat(to).catch(ignoring('ENOENT')))) throw error;
    return disk.rename(from, to);
  }
  await disk.unlink(from);
}

function statusOf(path: string, stats: Stats): FileStatus {
  const isFolder = stats.isDirectory();
  return {
    path,
    type: isFolder ? 'directory' : 'file',
    size: stats.isFile() ? stats.size : 0,
    modified: Math.round(stats.mtimeMs),
    owner: stats.uid === process.getuid?.() ? ownName() : String(stats.uid),
    group: String(stats.gid),
    mode: stats.mode & 0o1777,
    id: String(stats.ino),
    ...(!isFolder && !stats.isFile() && { special: true }),
  };
}

let loginName: string | undefined;

function ownName(): string {
  try {
    loginName ??= userInfo().username;
  } catch {
    // A container's user often has no entry in /etc/passwd.
    loginName = String(process.getuid?.());
  }
  return loginName;
}

function idOf(name: string | undefined, action: string): number {
  if (!name) return -1;
  if (name === ownName()) return process.getuid?.() ?? -1;
  if (/^\d+$/.test(name)) return Number(name);
  throw fileError(action, 'ENOTSUP', {
    reason: `on this machine, owners and groups go by number, and "${name}" is none`,
  });
}
