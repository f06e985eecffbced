/** Single WebHDFS requests. The modules beside this one build safe operations out of them. */
import { codeOf } from '../../base/errors';
import type { ClusterSettings } from '../../config/types';
import { HttpError } from '../../http/http-error';
import { isTransient, retrying } from '../../http/retry';
import { type HttpRequest, type HttpService, serviceOf } from '../../http/service';
import { fileError, ignoring } from '../errors';
import type { FileStatus } from '../file-system';
import { type ChunkRule, DEFAULT_BLOCK_SIZE, DEFAULT_RULE } from '../hdfs-defaults';
import { parseMode } from '../modes';
import { basename, compareBytes, join } from '../paths';

const API = '/webhdfs/v1';
/** Begins or ends with what Java's `trim` removes. */
const PADDED = /^[^!-\uffff]|[^!-\uffff]$/;

export type Extras = Partial<Omit<HttpRequest, 'path' | 'action' | 'signal'>>;

/** What the user asked for, in the words of its error, and how to stop it. */
export interface Call {
  action: string;
  signal?: AbortSignal | undefined;
}

interface StatusJson {
  pathSuffix: string;
  type: 'FILE' | 'DIRECTORY' | 'SYMLINK';
  length: number;
  modificationTime: number;
  owner: string;
  group: string;
  permission: string;
  fileId?: number;
  blockSize: number;
  replication: number;
  encBit?: boolean;
  ecBit?: boolean;
}

interface ListingJson {
  FileStatuses: { FileStatus: StatusJson[] };
}

interface DefaultsJson {
  blockSize?: number;
  bytesPerChecksum?: number;
  checksumType?: number;
  trashInterval?: number;
}

export interface ServerDefaults {
  blockSize: number;
  rule: ChunkRule;
  hasTrash: boolean;
}

export class WebHdfsClient {
  /** Whether the server honours `renameoptions`, once a reply has shown it. HttpFS does not. */
  renamesExactly: boolean | undefined;
  /** The permission bits that the site's umask leaves. WebHDFS applies none by itself. */
  private readonly allowedBits: number;
  private readonly service: HttpService;
  private readonly told = new Set<string>();
  private knownDefaults: ServerDefaults | undefined;

  constructor(
    readonly cluster: ClusterSettings,
    private readonly onNote?: (text: string) => void,
  ) {
    this.service = serviceOf(cluster, 'webhdfs');
    const umask = this.property('fs.permissions.umask-mode') ?? '022';
    this.allowedBits = /^[0-7]+$/.test(umask)
      ? 0o777 & ~Number.parseInt(umask, 8)
      : parseMode(umask)({ mode: 0, type: 'directory' });
  }

  /** Says each thing once; notes with one `topic` count as the same. */
  note(text: string, topic = text): void {
    if (!this.told.has(topic)) this.onNote?.(text);
    this.told.add(topic);
  }

  send(op: string, path: string, call: Call, extras: Extras = {}) {
    return this.service.send(requestFor(op, path, call, extras));
  }

  /** A reply that was lost can arrive as an empty one, which must not pass for "absent" or "no". */
  json<Reply>(op: string, path: string, call: Call, extras: Extras = {}): Promise<Reply> {
    const attempt = async () => {
      const reply = await this.service.json<Reply | undefined>(requestFor(op, path, call, extras));
      if (reply) return reply;
      const place = { action: call.action, host: new URL(this.cluster.webhdfs[0] as string).host, redirected: false };
      throw new HttpError(place, {
        code: 'ENODATA',
        reason: 'the server sent an empty answer',
        transient: true,
        uncertain: true,
      });
    };
    const isRepeatable = (extras.retry ?? 'always') === 'always';
    return this.retrying(call, attempt, (error) => isRepeatable && codeOf(error) === 'ENODATA');
  }

  text(op: string, path: string, call: Call, extras: Extras = {}): Promise<string> {
    return this.service.text(requestFor(op, path, call, extras));
  }

  /** Repeats `attempt` with the cluster's back-off, after failures that may pass. */
  retrying<Result>({ signal }: Call, attempt: () => Promise<Result>, shouldRetry = isTransient): Promise<Result> {
    return retrying(this.cluster, signal, attempt, shouldRetry);
  }

  async stat(path: string, call: Call): Promise<FileStatus | undefined> {
    const reply = await this.json<{ FileStatus?: StatusJson }>('GETFILESTATUS', path, call).catch(
      ignoring('ENOENT', 'ENOTDIR'),
    );
    if (reply === undefined) return undefined;
    if (!reply?.FileStatus) throw notWebHdfs(call);
    return statusOf(path, reply.FileStatus);
  }

  /** The entries that follow the name `after`, as many as the server gives at once. */
  async page(folder: string, after: string, call: Call): Promise<{ entries: FileStatus[]; isLast: boolean }> {
    type Reply = { DirectoryListing?: { partialListing: ListingJson; remainingEntries: number } };
    const query = after ? { startafter: after } : undefined;
    // HttpFS trims its parameters, and would go on from another name.
    const canPage = !PADDED.test(after);
    const reply = canPage
      ? await this.json<Reply>('LISTSTATUS_BATCH', folder, call, { query }).catch(ifUnsupported)
      : undefined;
    const batch = reply?.DirectoryListing;
    const found = (batch?.partialListing ?? (await this.json<ListingJson>('LISTSTATUS', folder, call)))?.FileStatuses
      ?.FileStatus;
    if (!found) throw notWebHdfs(call);
    const entries = found.map((json) => {
      const name = json.pathSuffix;
      if (name === '') throw fileError(call.action, 'ENOTDIR');
      // Such a name could lead a download out of its target folder.
      if (/^\.\.?$|[/\0]/.test(name)) {
        throw fileError(call.action, 'EPROTO', {
          reason: `the server gave the impossible name ${JSON.stringify(name)}`,
        });
      }
      return statusOf(join(folder, name), json);
    });
    if (batch) return { entries, isLast: !batch.remainingEntries || entries.length === 0 };
    const later = entries.filter(({ path }) => compareBytes(basename(path), after) > 0);
    return { entries: later.sort((a, b) => compareBytes(a.path, b.path)), isLast: true };
  }

  /** Without a `mode`, the umask applies to `most`, unless the folder has a default ACL, which then takes its place. */
  permissionQuery(mode: number | undefined, most: number): Record<string, string> {
    if (mode !== undefined) return { permission: mode.toString(8) };
    return { permission: (most & this.allowedBits).toString(8), unmaskedpermission: most.toString(8) };
  }

  async mkdirs(path: string, mode: number | undefined, call: Call): Promise<void> {
    const query = this.permissionQuery(mode, 0o777);
    const reply = await this.json<{ boolean?: boolean }>('MKDIRS', path, call, {
      method: 'PUT',
      query,
      retry: 'always',
    });
    if (!reply?.boolean) throw notWebHdfs(call);
  }

  /** Deletes something of our own, as well as can be done in one try, even after the caller has given up. */
  async discard(path: string, recursive = false): Promise<void> {
    const query = { recursive: String(recursive) };
    await this.text('DELETE', path, { action: `remove ${path}` }, { method: 'DELETE', query, retry: 'never' }).catch(
      () => {},
    );
  }

  async defaults(call: Call): Promise<ServerDefaults> {
    if (this.knownDefaults) return this.knownDefaults;
    const reply = await this.json<{ FsServerDefaults?: DefaultsJson }>('GETSERVERDEFAULTS', '/', call).catch(
      ifUnsupported,
    );
    const {
      blockSize = DEFAULT_BLOCK_SIZE,
      bytesPerChecksum,
      checksumType,
      trashInterval,
    } = reply?.FsServerDefaults ?? {};
    this.knownDefaults = {
      blockSize,
      rule: {
        crc: checksumType === 1 ? 'CRC32' : 'CRC32C',
        bytesPerChunk: bytesPerChecksum || DEFAULT_RULE.bytesPerChunk,
      },
      // A server that does not say may have one, and to assume so loses nothing.
      hasTrash: trashInterval !== 0 || Number(this.property('fs.trash.interval')) > 0,
    };
    return this.knownDefaults;
  }

  private property(name: string): string | undefined {
    return this.cluster.properties[name] ?? this.cluster.site?.[name];
  }
}

export { isTransient };

/** Whether Hadoop itself said no, as opposed to a gateway or the network. */
export function isRefusal(error: unknown): error is HttpError {
  return error instanceof HttpError && error.exception !== undefined && !error.transient;
}

/** For `.catch()`: older servers and the federation Router lack some operations. */
export function ifUnsupported(error: unknown): undefined {
  if (isRefusal(error) && (error.status === 400 || error.exception === 'UnsupportedOperationException'))
    return undefined;
  throw error;
}

/** A path as RENAME's destination. HttpFS would trim a last space, but a slash after it is harmless. */
export function destinationOf(path: string): string {
  return PADDED.test(path) ? `${path}/` : path;
}

/** What a file keeps through a rename. Old HttpFS servers give no ids. */
export function identityOf({ id, size, modified }: FileStatus): string {
  return id ?? `${size}-${modified}`;
}

export function isSameFile(a: FileStatus | undefined, b: FileStatus): boolean {
  return a !== undefined && identityOf(a) === identityOf(b);
}

function requestFor(op: string, path: string, call: Call, extras: Extras): HttpRequest {
  // Some servers do not decode %3D, and names such as dt=1 are common.
  const encoded = API + path.split('/').map(encodeURIComponent).join('/').replaceAll('%3D', '=');
  // The NameNode composes accents in its redirect, which would reach another file.
  const rewrite = (location: URL) => {
    location.pathname = location.pathname.replace(/\/v1\/.*/, () => encoded.slice('/webhdfs'.length));
  };
  return {
    action: call.action,
    signal: call.signal,
    path: encoded,
    rewrite: path === path.normalize() ? undefined : rewrite,
    ...extras,
    query: { op, ...extras.query },
  };
}

function statusOf(path: string, json: StatusJson): FileStatus {
  const isFolder = json.type === 'DIRECTORY';
  return {
    path,
    type: isFolder ? 'directory' : 'file',
    size: json.length,
    modified: json.modificationTime,
    owner: json.owner,
    group: json.group,
    mode: Number.parseInt(json.permission, 8) & 0o1777,
    id: json.fileId ? String(json.fileId) : undefined,
    ...(!isFolder && { blockSize: json.blockSize, replication: json.replication }),
    ...((json.encBit || json.ecBit) && { encoded: true }),
  };
}

function notWebHdfs({ action }: Call) {
  return fileError(action, 'EPROTO', {
    reason: 'the reply is not one that WebHDFS gives',
    hint: 'Run "mrh doctor" to check the address.',
  });
}
