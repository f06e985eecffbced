/** Amazon S3, and stores that speak its protocol, as a FileSystem. Importing this module loads the AWS SDK. */
import type { S3 } from '@aws-sdk/client-s3';
import { codeOf, MrhError } from '../../base/errors';
import { collect } from '../content';
import { fileError, ignoring } from '../errors';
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
} from '../file-system';
import { holding } from '../hold';
import { inParallel } from '../parallel';
import { compareBytes, dirname, isWithin } from '../paths';
import { statOrFail } from '../walk';
import { callAws } from './aws';
import { connect, fileStatus, firstNames, folderStatus, head, pagesOf } from './client';
import { checkS3Path, isBucket, objectAt } from './paths';
import { readObject, readRanges } from './read';
import { ObjectWriter, type S3WriteOptions } from './write';

/** EMRFS marks the folder `a` with an empty object named `a_$folder$`. */
const EMR_MARKER = '_$folder$';
const MOST_DELETES = 1000;
const MOVES_AT_ONCE = 16;

export class S3FileSystem implements FileSystem {
  readonly kind = 's3';
  readonly server: ServerCalls = {
    checkPath: checkS3Path,
    readRanges: ({ path }, ...rest) => readRanges(this.s3, path, ...rest),
  };

  private constructor(
    private readonly s3: S3,
    private readonly homeFolder: string | undefined,
  ) {}

  /** `home` is the folder for a run's temporary files. */
  static async open(home?: string): Promise<S3FileSystem> {
    return new S3FileSystem(await connect(), home);
  }

  uri(path: string): string {
    return path;
  }

  async home(): Promise<string> {
    if (this.homeFolder) return this.homeFolder;
    throw new MrhError('there is no folder on S3 for temporary files', {
      code: 'ECONFIG',
      hint: 'Set emr.staging in the profile, or write the output to S3.',
    });
  }

  async stat(path: string, options: CallOptions = {}): Promise<FileStatus | undefined> {
    checkS3Path(path);
    if (isBucket(path)) return firstNames(this.s3, path, 1, options).then(() => folderStatus(path));
    let refusal: unknown;
    const object = await head(this.s3, path, options).catch((error) => {
      // A policy that allows only `folder/*` refuses a look at `folder` itself.
      if (codeOf(error) !== 'EACCES') throw error;
      refusal = error;
    });
    if (object) return fileStatus(path, { ...object, Size: object.ContentLength });
    if ((await firstNames(this.s3, path, 1, options)).length > 0) return folderStatus(path);
    if (refusal) throw refusal;
    return undefined;
  }

  /** S3 has an order of its own, so the whole listing is fetched before any of it is given. */
  async *list(path: string, options: ListOptions = {}): AsyncGenerator<FileStatus> {
    const entries: FileStatus[] = [];
    for await (const { objects, folders } of pagesOf(this.s3, path, options)) {
      // Not `join`: a key may hold an empty part or "..", and must keep it to be found again.
      entries.push(...folders.map((name) => folderStatus(`${path}/${name}`)));
      const files = objects.filter(({ name, Size }) => name !== '' && !(name.endsWith(EMR_MARKER) && Size === 0));
      entries.push(...files.map((object) => fileStatus(`${path}/${object.name}`, object)));
    }
    if (entries.length === 0 && (await statOrFail(this, path, 'list', options)).type === 'file') {
      throw fileError(`list ${path}`, 'ENOTDIR');
    }
    yield* entries.sort((a, b) => compareBytes(a.path, b.path));
  }

  async *read(path: string, options: ReadOptions = {}): AsyncGenerator<Buffer> {
    try {
      if (isBucket(path)) throw fileError(`read ${path}`, 'EISDIR');
      yield* readObject(this.s3, path, options);
    } catch (error) {
      if (codeOf(error) === 'ENOENT' && (await this.#isFolder(path, options)))
        throw fileError(`read ${path}`, 'EISDIR');
      throw error;
    }
  }

  write(path: string, content: Content, options: S3WriteOptions = {}): Promise<FileStatus> {
    return holding(content, options, (held) => this.#write(path, held, options));
  }

  async #write(path: string, content: Content, options: S3WriteOptions): Promise<FileStatus> {
    const action = `write ${path}`;
    checkS3Path(path);
    if (!options.inPlace) {
      const existing = await this.#checkPlace(action, path, options);
      if (existing?.type === 'directory') throw fileError(action, 'EISDIR');
      if (existing && !options.overwrite && !options.replacing) throw fileError(action, 'EEXIST');
    }
    return new ObjectWriter(this.s3, path, options).write(content);
  }

  async append(path: string): Promise<FileStatus> {
    throw fileError(`append to ${path}`, 'ENOTSUP', {
      reason: 'an object on S3 cannot grow',
      hint: 'Write a new file.',
    });
  }

  async setAttributes(path: string, _: Attributes, options?: CallOptions): Promise<void> {
    await statOrFail(this, path, 'change', options);
    throw fileError(`change ${path}`, 'ENOTSUP', { reason: 'S3 has no modes or owners, and sets times by itself' });
  }

  /** Leaves the empty object `folder/`, as Hadoop and the S3 console do. */
  async mkdir(path: string, { signal }: CallOptions = {}): Promise<void> {
    const action = `make the folder ${path}`;
    const existing = await this.#checkPlace(action, path, { signal });
    if (existing?.type === 'file') throw fileError(action, 'EEXIST');
    if (!existing) await new ObjectWriter(this.s3, `${path}/`, { inPlace: true, signal }).write('');
  }

  /** Copies and then deletes, so it takes many steps. Nothing is deleted until all has been copied. */
  async rename(from: string, to: string, { overwrite, signal }: RenameOptions = {}): Promise<void> {
    const action = `move ${from} to ${to}`;
    const [source, existing, parent] = await Promise.all(
      [from, to, dirname(to)].map((path) => this.stat(path, { signal })),
    );
    if (!source || !parent) throw fileError(action, 'ENOENT');
    if (parent.type === 'file') throw fileError(action, 'ENOTDIR');
    if (isWithin(to, from)) throw fileError(action, 'EINVAL', { reason: 'that is inside itself' });
    if (existing && !(overwrite && existing.type === 'file' && source.type === 'file'))
      throw fileError(action, 'EEXIST');
    const paths = source.type === 'file' ? [from] : (await collect(this.#pathsUnder(from, { signal }))).flat();
    await inParallel(paths, { limit: MOVES_AT_ONCE, signal }, (path, signal) =>
      new ObjectWriter(this.s3, to + path.slice(from.length), { overwrite, signal }).copy(path),
    );
    await this.#delete(from, paths, { signal });
  }

  async remove(path: string, options: CallOptions & { recursive?: boolean } = {}): Promise<boolean> {
    if (isBucket(path)) throw fileError(`remove ${path}`, 'EPERM', { reason: 'it is a whole bucket' });
    const status = await this.stat(path, options);
    if (status?.type === 'file') await this.#delete(path, [path], options);
    else if (status && options.recursive) {
      for await (const paths of this.#pathsUnder(path, options)) await this.#delete(path, paths, options);
    } else if (status) {
      if ((await firstNames(this.s3, path, 2, options)).some(Boolean)) throw fileError(`remove ${path}`, 'ENOTEMPTY');
      await this.#delete(path, [`${path}/`], options);
    }
    return status !== undefined;
  }

  /** What is at `path`, once it is known that no file is above it. A user who may only write cannot know. */
  async #checkPlace(action: string, path: string, options: CallOptions): Promise<FileStatus | undefined> {
    const above = [];
    for (let folder = dirname(path); !isBucket(folder); folder = dirname(folder)) above.push(folder);
    const [existing, ...files] = await Promise.all([
      this.stat(path, options).catch(ignoring('EACCES')),
      ...above.map((folder) => head(this.s3, folder, options).catch(ignoring('EACCES'))),
    ]);
    if (files.some(Boolean)) throw fileError(action, 'ENOTDIR');
    return existing;
  }

  async #isFolder(path: string, options: CallOptions): Promise<boolean> {
    return ((await firstNames(this.s3, path, 1, options).catch(ignoring('EACCES')))?.length ?? 0) > 0;
  }

  async *#pathsUnder(folder: string, { signal }: CallOptions): AsyncGenerator<string[]> {
    for await (const { objects } of pagesOf(this.s3, folder, { deep: true, signal })) {
      yield objects.map(({ name }) => `${folder}/${name}`);
    }
  }

  async #delete(whole: string, paths: string[], { signal }: CallOptions): Promise<void> {
    const { Bucket } = objectAt(whole);
    for (let start = 0; start < paths.length; start += MOST_DELETES) {
      const Objects = paths.slice(start, start + MOST_DELETES).map((path) => ({ Key: objectAt(path).Key }));
      const { Errors: [failure] = [] } = await callAws(`remove ${whole}`, signal, (options) =>
        this.s3.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } }, options),
      );
      // The request succeeds even when every delete in it fails.
      if (failure) {
        const code = failure.Code === 'AccessDenied' ? 'EACCES' : 'EIO';
        throw fileError(`remove s3://${Bucket}/${failure.Key}`, code, { reason: failure.Message });
      }
    }
  }
}
