/** The file commands as a library. Paths are as users type them: relative, `hdfs://`, `file://`, and mostly globs. */
import { Readable } from 'node:stream';
import { usageError } from '../base/errors';
import { either } from '../base/signals';
import {
  changeAttributes,
  type MkdirOptions,
  makeFolder,
  moveAll,
  type RecursiveOptions,
  type Removal,
  type RmOptions,
  removeAll,
  type TouchOptions,
  touch,
} from './change';
import { readText } from './content';
import { type CopyOptions, type CopyResult, copyAll } from './copy';
import { tidyAround } from './drafts';
import { type TailOptions, tail } from './ends';
import type {
  CallOptions,
  Checksum,
  Content,
  FileStatus,
  ReadOptions,
  RenameOptions,
  Usage,
  WriteOptions,
} from './file-system';
import { holding } from './hold';
import { checksumOf, entriesOf, type LsOptions, usageOf } from './inspect';
import { type FileOptions, type Locator, locator, type Side } from './locate';
import { parseMode } from './modes';
import { makeParents } from './parents';
import { type Match, matchesOf, pairUp } from './targets';

type Paths = string | string[];

const ENDS_IN_DOTS = /(^|\/)\.\.?\/*$/;

/**
 * The files of a cluster, or of the sandbox. Nothing connects until the first call.
 *
 * @example
 * const hdfs = files({ profile: 'prod' });
 * await hdfs.put('access.log', '/logs/');
 * for await (const entry of hdfs.ls('/logs')) console.log(entry.path, entry.size);
 */
export function files(options: FileOptions = {}): Files {
  return new Files(options);
}

/** Every call takes a `signal`, and fails with an MrhError whose `code` is Node's: ENOENT, EEXIST, EACCES and so on. */
export class Files {
  /** The file system and absolute path that a typed path stands for. */
  readonly locate: Locator;

  constructor(private readonly options: FileOptions = {}) {
    this.locate = locator(options);
  }

  /** Copies local files and trees to the cluster: into `target` if it is a folder or ends in `/`, else to that name. */
  put(sources: Paths, target: string, options?: CopyOptions): Promise<CopyResult> {
    return this.copy(sources, target, ['local', 'cluster'], options);
  }

  /** Copies files and trees from the cluster to this machine. The target is as for `put`. */
  get(sources: Paths, target: string, options?: CopyOptions): Promise<CopyResult> {
    return this.copy(sources, target, ['cluster', 'local'], options);
  }

  /** Copies within the cluster. The bytes pass through this machine. */
  cp(sources: Paths, target: string, options?: CopyOptions): Promise<CopyResult> {
    return this.copy(sources, target, ['cluster', 'cluster'], options);
  }

  /** Renames. The target is as for `put`, and `overwrite` replaces only files. */
  async mv(sources: Paths, target: string, options?: RenameOptions): Promise<{ from: string; to: string }[]> {
    const dotted = [sources].flat().find((source) => ENDS_IN_DOTS.test(source));
    if (dotted) throw usageError(`cannot move "${dotted}"`, 'Give the folder by its name, or its entries as folder/*.');
    const call = this.call(options);
    const pairs = await pairUp(this.locate, 'move', [sources].flat(), target, {
      ...call,
      sides: ['cluster', 'cluster'],
    });
    await moveAll(pairs, /(^\.|\/)$/.test(target), call);
    return pairs.map(({ from, to }) => ({ from: from.path, to: to.path }));
  }

  /** Moves to the trash where the cluster has one, and deletes otherwise. */
  async rm(pattern: string, options: RmOptions = {}): Promise<Removal[]> {
    if (ENDS_IN_DOTS.test(pattern)) throw usageError(`cannot remove "${pattern}"`, 'Give the folder by its name.');
    const call = this.call(options);
    return removeAll(await matchesOf(this.locate, pattern, 'remove', { ...call, optional: options.force }), call);
  }

  /** One file's bytes. A whole file is checked, and the stream fails at its end if it was damaged. */
  read(path: string, options?: ReadOptions): Readable {
    return streamOf(options, async (signal) => {
      checkCounts({ start: options?.start, length: options?.length });
      const place = await this.locate(path);
      return place.fs.read(place.path, this.call({ ...options, signal }));
    });
  }

  /** One file as UTF-8 text. */
  async readText(path: string, options?: ReadOptions): Promise<string> {
    checkCounts({ start: options?.start, length: options?.length });
    const place = await this.locate(path);
    return readText(place.fs, place.path, this.call(options));
  }

  /** The end of one file and, with `follow`, what is added to it. */
  tail(path: string, options?: TailOptions): Readable {
    return streamOf(options, async (signal) => {
      checkCounts({ bytes: options?.bytes, lines: options?.lines });
      return tail(await this.locate(path), { onNote: this.options.onNote, ...this.call({ ...options, signal }) });
    });
  }

  /** Writes text, bytes or a stream to one file, which appears whole or not at all. */
  write(path: string, content: Content, options?: WriteOptions): Promise<FileStatus> {
    return this.store('write', path, content, options);
  }

  /** Adds all of `content` to the end of one file, or none of it. Makes the file if it is absent. */
  append(path: string, content: Content, options?: Pick<WriteOptions, 'signal' | 'onBytes'>): Promise<FileStatus> {
    return this.store('append', path, content, options);
  }

  /** One path's status, or undefined if it is known to be absent. */
  async stat(path: string, options?: CallOptions): Promise<FileStatus | undefined> {
    const place = await this.locate(path);
    return place.fs.stat(place.path, this.call(options));
  }

  /** What a pattern matches, which may be nothing. */
  async glob(pattern: string, options?: CallOptions): Promise<FileStatus[]> {
    const matches = await matchesOf(this.locate, pattern, 'list', { ...this.call(options), optional: true });
    return matches.map(({ status }) => status);
  }

  /** Files, and the entries of folders, as the server hands them over: a huge folder needs little memory. */
  async *ls(pattern = '.', options?: LsOptions): AsyncGenerator<FileStatus> {
    for (const match of await this.matches(pattern, 'list', options)) yield* entriesOf(match, this.call(options));
  }

  /** The totals of each entry of a folder or, with `summary`, of the folder itself. */
  async *du(
    pattern = '.',
    options: Pick<LsOptions, 'signal' | 'onError'> & { summary?: boolean } = {},
  ): AsyncGenerator<Usage & { path: string }> {
    const call = this.call(options);
    for (const match of await this.matches(pattern, 'measure', options)) {
      for await (const status of entriesOf(match, { ...call, directory: options.summary })) {
        const usage = await usageOf({ fs: match.fs, path: status.path, status }, { signal: call.signal }).catch(
          options.onError,
        );
        if (usage) yield { path: status.path, ...usage };
      }
    }
  }

  /** HDFS's checksums. For a local file it is what HDFS would give, with blocks of `blockSize` (128 MiB). */
  async *checksum(
    pattern: string,
    options?: CallOptions & { blockSize?: number },
  ): AsyncGenerator<Checksum & { path: string }> {
    for (const match of await this.matches(pattern, 'get the checksum of', options)) {
      yield { path: match.path, ...(await checksumOf(match, this.call(options))) };
    }
  }

  /** Without `parents`, the parent must exist and the folder must not. */
  async mkdir(path: string, options?: MkdirOptions): Promise<void> {
    await makeFolder(await this.locate(path), this.call(options));
  }

  /** Makes an empty file, or sets the modification time of what exists. */
  async touch(pattern: string, options?: TouchOptions): Promise<void> {
    const found = await matchesOf(this.locate, pattern, 'touch', {
      ...this.call(options),
      optional: !/[*?]/.test(pattern),
    });
    for (const place of found.length ? found : [await this.locate(pattern)]) await touch(place, this.call(options));
  }

  /** `mode` is a number such as 0o640, or text such as `640` or `g+w,o-rwx`. */
  async chmod(pattern: string, mode: number | string, options?: RecursiveOptions): Promise<void> {
    const modeOf = parseMode(typeof mode === 'number' ? mode.toString(8).padStart(3, '0') : mode);
    for (const match of await this.matches(pattern, 'change', options)) {
      await changeAttributes(match, (status) => ({ mode: modeOf(status) }), this.call(options));
    }
  }

  /** `owner` is `user`, `user:group` or `:group`. */
  async chown(pattern: string, owner: string, options?: RecursiveOptions): Promise<void> {
    const [, user, group] = /^([^:]*)(?::([^:]*))?$/.exec(owner) ?? [];
    if (!user && !group) throw usageError(`"${owner}" is not an owner`, 'Write it like ann, ann:staff or :staff.');
    for (const match of await this.matches(pattern, 'change', options)) {
      await changeAttributes(match, () => ({ owner: user, group }), this.call(options));
    }
  }

  private store(how: 'write' | 'append', path: string, content: Content, options?: WriteOptions) {
    const call = this.call(options);
    return holding(content, call, async (held) => {
      const place = await this.locate(path);
      await Promise.all([tidyAround([place], call), makeParents([place], call)]);
      return place.fs[how](place.path, held, call);
    });
  }

  private async copy(sources: Paths, target: string, sides: [Side, Side], options?: CopyOptions): Promise<CopyResult> {
    const call = this.call(options);
    return copyAll(await pairUp(this.locate, 'copy', [sources].flat(), target, { signal: call.signal, sides }), call);
  }

  private matches(pattern: string, verb: string, options?: CallOptions): Promise<Match[]> {
    return matchesOf(this.locate, pattern, verb, { signal: this.call(options).signal });
  }

  /** A call's own signal adds to the one that the whole object was given. */
  private call<Options extends CallOptions>(options?: Options): Options {
    return { ...options, signal: either(this.options.signal, options?.signal) } as Options;
  }
}

function checkCounts(counts: Record<string, number | undefined>): void {
  for (const [name, count = 0] of Object.entries(counts)) {
    if (count === Infinity || (Number.isInteger(count) && count >= 0)) continue;
    throw usageError(`${name} must be a whole number from 0 up, not the ${typeof count} ${count}`);
  }
}

/** `open` gets a signal that also fires when the stream is destroyed, since its chunks may be long in coming. */
function streamOf(
  options: CallOptions | undefined,
  open: (signal?: AbortSignal) => Promise<AsyncIterable<Buffer>>,
): Readable {
  const stop = new AbortController();
  async function* chunks() {
    yield* await open(either(options?.signal, stop.signal));
  }
  const stream = Readable.from(chunks(), { objectMode: false });
  const destroy = stream._destroy.bind(stream);
  stream._destroy = (error, done) => {
    stop.abort();
    destroy(error, done);
  };
  return stream;
}
