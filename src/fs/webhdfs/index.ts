/** HDFS as a FileSystem, through WebHDFS, HttpFS or a gateway in front of either. Transfers load late, for the sake of `ls`. */
import type { ClusterSettings } from '../../config/types';
import { homeFolder } from '../../http/tokens';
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
} from '../file-system';
import { checkHdfsPath } from '../hdfs-names';
import { holding } from '../hold';
import { dirname, join } from '../paths';
import { type Call, ifUnsupported, WebHdfsClient } from './client';
import { list, lookUp } from './listing';
import { remove, rename } from './rename';

interface SummaryJson {
  ContentSummary: { length: number; spaceConsumed: number; fileCount: number; directoryCount: number };
}

export class WebHdfsFileSystem implements FileSystem {
  readonly kind = 'hdfs';
  private readonly client: WebHdfsClient;

  constructor(cluster: ClusterSettings, onNote?: (text: string) => void) {
    this.client = new WebHdfsClient(cluster, onNote);
  }

  uri(path: string): string {
    const { defaultFs, webhdfs } = this.client.cluster;
    return (defaultFs?.replace(/\/$/, '') ?? `webhdfs://${new URL(webhdfs[0] as string).host}`) + path;
  }

  home(options?: CallOptions): Promise<string> {
    return homeFolder(this.client.cluster, options?.signal);
  }

  async stat(path: string, options?: CallOptions): Promise<FileStatus | undefined> {
    // No name has a colon, and servers answer a question about one in many ways.
    if (path.includes(':')) return undefined;
    return lookUp(this.client, clean(path), callTo(`look up ${path}`, options));
  }

  async *list(path: string, options?: ListOptions): AsyncGenerator<FileStatus> {
    yield* list(this.client, clean(path), options?.prefix ?? '', callTo(`list ${path}`, options));
  }

  async *read(path: string, options: ReadOptions = {}): AsyncGenerator<Buffer> {
    yield* (await import('./read')).read(this.client, clean(path), options, callTo(`read ${path}`, options));
  }

  write(path: string, content: Content, options: WriteOptions = {}): Promise<FileStatus> {
    return holding(content, options, async (held) =>
      (await import('./write')).write(this.client, clean(path), held, options, callTo(`write ${path}`, options)),
    );
  }

  append(path: string, content: Content, options: WriteOptions = {}): Promise<FileStatus> {
    return holding(content, options, async (held) =>
      (await import('./write')).append(this.client, clean(path), held, options, callTo(`append to ${path}`, options)),
    );
  }

  async setAttributes(
    path: string,
    { mode, owner, group, modified }: Attributes,
    options?: CallOptions,
  ): Promise<void> {
    const set = (op: string, query: Record<string, string>) =>
      this.client.text(op, clean(path), callTo(`change ${path}`, options), { method: 'PUT', query, retry: 'always' });
    if (modified !== undefined) await set('SETTIMES', { modificationtime: String(Math.round(modified)) });
    if (mode !== undefined) await set('SETPERMISSION', { permission: mode.toString(8) });
    if (owner || group) await set('SETOWNER', { ...(owner && { owner }), ...(group && { group }) });
  }

  async mkdir(path: string, options: CallOptions & { mode?: number } = {}): Promise<void> {
    const { client } = this;
    const [folder, call] = [clean(path), callTo(`make the folder ${path}`, options)];
    const { mode } = options;
    // MKDIRS would give new parents the same mode.
    if (mode !== undefined) await client.mkdirs(dirname(folder), undefined, call);
    await client.mkdirs(folder, mode, call);
  }

  async rename(from: string, to: string, options: RenameOptions = {}): Promise<void> {
    await rename(
      this.client,
      clean(from),
      clean(to),
      options.overwrite ?? false,
      callTo(`move ${from} to ${to}`, options),
    );
  }

  async remove(path: string, options: CallOptions & { recursive?: boolean } = {}): Promise<boolean> {
    return remove(this.client, clean(path), options.recursive ?? false, callTo(`remove ${path}`, options));
  }

  readonly server: ServerCalls = {
    checkPath: checkHdfsPath,
    readRanges: async (listed, sink, options) =>
      (await import('./read')).readRanges(this.client, listed, sink, callTo(`read ${listed.path}`, options)),
    checksum: async ({ path, size }, options) =>
      (await import('./verify')).fetchChecksum(this.client, path, size, callTo(`get the checksum of ${path}`, options)),
    holds: async (status, bytes, options) =>
      status.encoded
        ? undefined
        : (await import('./verify')).holds(this.client, status, bytes, callTo(`compare ${status.path}`, options)),
    usage: async (path, options) => {
      const call = callTo(`measure ${path}`, options);
      const { ContentSummary: sums } = await this.client.json<SummaryJson>('GETCONTENTSUMMARY', clean(path), call);
      return { size: sums.length, spaceUsed: sums.spaceConsumed, files: sums.fileCount, folders: sums.directoryCount };
    },
    trashFolder: async (path, options) => {
      const call = callTo(`find the trash for ${path}`, options);
      if (!(await this.client.defaults(call)).hasTrash) return undefined;
      // An encryption zone has a trash of its own, which is no place for the zone itself.
      const reply = await this.client
        .json<{ Path: string }>('GETTRASHROOT', dirname(clean(path)), call)
        .catch(ifUnsupported);
      return reply?.Path ?? join(await this.home(options), '.Trash');
    },
  };
}

function callTo(action: string, { signal }: CallOptions = {}): Call {
  return { action, signal };
}

function clean(path: string): string {
  checkHdfsPath(path);
  return path.length > 1 ? path.replace(/\/$/, '') : path;
}
