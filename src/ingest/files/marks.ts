/** How a file is known again, whatever its name or inode: by hashes of the bytes that were taken from it. */
import { createHash, hash } from 'node:crypto';
import { type Content, LF, MARK_BYTES } from './content';

export interface Marks {
  /** How many bytes were taken, counted unpacked. */
  offset: number;
  /** Hashes of the first and the last KiB of those. */
  head: string;
  tail: string;
  /** For a file that was taken whole: a hash of all of it. */
  digest?: string;
  /** For a log that may be live: short hashes of its first line and first 1, 2, 4, … 1024 bytes, to know a part by. */
  starts?: string;
}

export interface FileRecord extends Marks {
  /** Where it was last seen, relative to the source's root. */
  path: string;
  id: string;
  /** Set once all of it is taken. While the file has this stamp, it need not be read. */
  stamp?: string;
  /** Unless it is compressed: when it was last written, in milliseconds since 1970. Its rotation is no older. */
  modified?: number;
  /** The file is a copy that ends before `offset`. */
  short?: boolean;
  /** mrh was about to delete or move it, so another file with its bytes is a new delivery. */
  released?: boolean;
  /** When it was first found missing, in milliseconds since 1970. */
  gone?: number;
}

const START_LETTERS = 6;

function markOf(bytes: Buffer, letters = 16): string {
  return hash('sha256', bytes, 'base64url').slice(0, letters);
}

function firstLineMark(head: Buffer): string {
  return markOf(head.subarray(0, head.indexOf(LF) + 1), START_LETTERS);
}

function headOf(content: Content, offset: number): Promise<Buffer> {
  return content.bytes(0, Math.min(offset, MARK_BYTES));
}

function tailOf(content: Content, offset: number): Promise<Buffer> {
  return content.bytes(Math.max(0, offset - MARK_BYTES), offset);
}

async function digestOf(content: Content, offset: number): Promise<string> {
  const digest = createHash('sha256');
  for await (const chunk of content.chunks(0, offset)) digest.update(chunk);
  return digest.digest('base64url').slice(0, 22);
}

export async function marksOf(content: Content, offset: number, kind?: 'whole' | 'live'): Promise<Marks> {
  const head = await headOf(content, offset);
  const marks = { offset, head: markOf(head), tail: markOf(await tailOf(content, offset)) };
  if (kind === 'whole') return { ...marks, digest: await digestOf(content, offset) };
  if (kind !== 'live') return marks;
  let starts = firstLineMark(head);
  for (let length = 1; length <= head.length; length *= 2) starts += markOf(head.subarray(0, length), START_LETTERS);
  return { ...marks, starts };
}

/** Whether the file, as it is now, begins with the bytes that the marks describe. */
export async function beginsWith(content: Content, { offset, head, tail, digest }: Marks): Promise<boolean> {
  if (markOf(await headOf(content, offset)) !== head || markOf(await tailOf(content, offset)) !== tail) return false;
  return digest === undefined || (await digestOf(content, offset)) === digest;
}

/** Whether the file is a first part of what was taken, as far as the marks can tell. */
export async function isFirstPart(content: Content, { offset, starts }: Marks): Promise<boolean> {
  if (!starts || content.size >= offset) return false;
  const head = await headOf(content, content.size);
  if (head.length === 0 || (head.includes(LF) && !starts.startsWith(firstLineMark(head)))) return false;
  const power = Math.floor(Math.log2(head.length));
  return starts.startsWith(markOf(head.subarray(0, 2 ** power), START_LETTERS), (power + 1) * START_LETTERS);
}
