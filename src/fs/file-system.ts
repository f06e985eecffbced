/**
 * The narrow interface behind which HDFS, local folders and S3 look alike.
 * Paths are absolute within the file system. Failures are MrhErrors with Node's codes.
 */

export interface FileStatus {
  path: string;
  type: 'file' | 'directory';
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
  owner: string;
  group: string;
  /** Permission bits, such as 0o644. */
  mode: number;
  /** Stays the same through a rename: HDFS's file id, or the inode. */
  id?: string;
  blockSize?: number;
  replication?: number;
  /** A pipe, a device or a broken link. If it can be read at all, it can be read only once. */
  special?: boolean;
  /** Encrypted or erasure-coded, so that HDFS's checksum is not that of the bytes which a reader gets. */
  encoded?: boolean;
}

/** A path, with the file system that it is on. */
export interface Place {
  fs: FileSystem;
  path: string;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ListOptions extends CallOptions {
  /** Only names that start with this. It spares reading all of a large folder. */
  prefix?: string;
}

export interface ReadOptions extends CallOptions {
  start?: number;
  length?: number;
}

export interface WriteOptions extends CallOptions {
  overwrite?: boolean;
  /** By default, that of the file which is replaced, so that a private file stays private. */
  mode?: number;
  /**
   * For a folder that nobody else reads or writes yet: the file is checked, but it is written
   * under its own name, and replaces any file there. This saves round trips.
   */
  inPlace?: boolean;
  /** Copies of each block, on HDFS. */
  replication?: number;
  /** Bytes in a block, on HDFS. */
  blockSize?: number;
  /** Called with the number of bytes just written; negative when a retry takes some back. */
  onBytes?(count: number): void;
}

export interface RenameOptions extends CallOptions {
  /** Replace a file of that name. A folder is never replaced. */
  overwrite?: boolean;
}

export interface Attributes {
  mode?: number;
  owner?: string;
  group?: string;
  /** Milliseconds since 1970. */
  modified?: number;
}

/** A file to copy from. Its size is known and it can be read in any order, so large ones move in parallel. */
export interface SourceFile {
  fs: FileSystem;
  status: FileStatus;
}

/** Bytes to write. A function can be called again for a retry; a bare stream is sent only once. */
export type Content = string | Uint8Array | AsyncIterable<Uint8Array> | (() => AsyncIterable<Uint8Array>) | SourceFile;

/** Takes the bytes of a file that start at `position`. The chunks are its alone. */
export type RangeSink = (chunks: AsyncIterable<Uint8Array>, position: number) => Promise<void>;

/** A checksum, as `hadoop fs -checksum` prints it. */
export interface Checksum {
  algorithm: string;
  value: string;
}

export interface FileSystem {
  readonly kind: 'hdfs' | 'sandbox' | 'local' | 's3';

  /** The full name of `path`, which differs between file systems: `hdfs://host/a`, `file:///a`. */
  uri(path: string): string;

  /** The folder that relative paths start from. It need not exist. */
  home(options?: CallOptions): Promise<string>;

  /** The place of `path` on this machine, where the file system is a local folder. */
  localPath?(path: string): string;

  /** Resolves to undefined only when the path is known to be absent. */
  stat(path: string, options?: CallOptions): Promise<FileStatus | undefined>;

  /** A folder's entries, hidden ones too, in HDFS's order of names (`compareBytes`). Fails with ENOENT. */
  list(path: string, options?: ListOptions): AsyncIterable<FileStatus>;

  /** Every byte asked for, up to the end of the file, or an error. Fails with ENOENT or EISDIR. */
  read(path: string, options?: ReadOptions): AsyncIterable<Buffer>;

  /**
   * Writes under a hidden name, checks, then renames, so the file appears whole or not at all.
   * Makes missing parents. Fails with EEXIST; of two writers that race for a name, one wins.
   */
  write(path: string, content: Content, options?: WriteOptions): Promise<FileStatus>;

  /** Adds all of `content` to the end of a file, or none of it. Makes the file if it is absent. */
  append(path: string, content: Content, options?: Pick<WriteOptions, 'signal' | 'onBytes'>): Promise<FileStatus>;

  /** Changes the attributes that are given. Fails with ENOENT. */
  setAttributes(path: string, attributes: Attributes, options?: CallOptions): Promise<void>;

  /** Makes missing parents too, and accepts a folder that exists. `mode` applies to the last folder only. */
  mkdir(path: string, options?: CallOptions & { mode?: number }): Promise<void>;

  /**
   * Gives `from` exactly the name `to`, whose parent must exist. Fails with ENOENT or EEXIST.
   * Of two folders renamed to one name, one wins, and neither ends up inside the other.
   */
  rename(from: string, to: string, options?: RenameOptions): Promise<void>;

  /** Deletes for good, and resolves to false if the path was absent. Fails with ENOTEMPTY. */
  remove(path: string, options?: CallOptions & { recursive?: boolean }): Promise<boolean>;

  /** What only a server can do. Without it, callers get the same result from the calls above. */
  readonly server?: ServerCalls;
}

export interface ServerCalls {
  /** Throws if no file can have this path, so that a tree is refused before any of it is sent. */
  checkPath?(path: string): void;
  /** Reads a whole file over several connections, and checks it. `listed` may be out of date. */
  readRanges?(listed: FileStatus, sink: RangeSink, options?: CallOptions): Promise<void>;
  checksum?(status: FileStatus, options?: CallOptions): Promise<Checksum>;
  /** Whether the file holds these bytes, without fetching it. Undefined when the server cannot tell. */
  holds?(
    status: FileStatus,
    bytes: () => AsyncIterable<Uint8Array>,
    options?: CallOptions,
  ): Promise<boolean | undefined>;
  usage?(path: string, options?: CallOptions): Promise<Usage>;
  /** The trash folder for `path`, or undefined if the trash is off. */
  trashFolder?(path: string, options?: CallOptions): Promise<string | undefined>;
}

/** The totals of a tree. */
export interface Usage {
  size: number;
  /** The size with every replica counted. */
  spaceUsed: number;
  files: number;
  folders: number;
}
