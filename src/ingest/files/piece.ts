/** Decides which bytes of one file are new, and copies them into the batch. */
import { MiB } from '../../base/units';
import type { OutputFile } from '../../task/contract';
import { isCompressed } from '../../task/input/decompress';
import { type Chunk, type Store, writeFile } from '../parts';
import type { FileOptions } from '../types';
import { type Content, LF, MARK_BYTES, SourceMoved } from './content';
import { isUnchanged } from './find';
import { beginsWith, type Marks, marksOf } from './marks';
import { isLogName, liveNames, plainName, storedName } from './names';

/** `lines` are taken as they come. The others wait until they are finished; `csv` and `utf16` may then still grow. */
type Kind = 'lines' | 'csv' | 'utf16' | 'document' | 'binary';

export interface Piece {
  content: Content;
  kind: Kind;
  start: number;
  /** What was taken before, and what will have been. `after.offset` is where the piece ends. */
  before: Marks | undefined;
  after: Marks;
}

const BINARY_NAME = /\.(parquet|orc|avro|seq|zip|tar|tgz|jar|7z|pdf|xlsx?|docx?|png|jpe?g|gif|bin|db|sqlite|snappy)$/i;

const CSV_NAME = /\.[ct]sv$/i;

/** Undefined when nothing of the file can be taken yet. */
export async function planPiece(
  content: Content,
  before: Marks | undefined,
  isFinished: () => boolean,
  as: FileOptions['as'],
): Promise<Piece | undefined> {
  const { size } = content;
  if (size <= (before?.offset ?? 0)) return undefined;
  const hole = before ? 0 : await holeIn(content, as);
  // A CSV may have been seen first under an uploader's name.
  const staysLines = before && !before.digest && !isCsv(content);
  const kind = staysLines ? 'lines' : await kindOf(content, hole, as);
  const resumes = before && kind !== 'document' && kind !== 'binary';
  const start = resumes ? await resumeAt(content, before.offset, kind) : kind === 'lines' ? hole : 0;
  if (kind !== 'lines') {
    return isFinished() ? { content, kind, start, before, after: await marksOf(content, size, 'whole') } : undefined;
  }

  const lineEnd = await lastLineEnd(content, start);
  const end = lineEnd < size && isFinished() ? size : lineEnd;
  if (end <= (before?.offset ?? hole)) return undefined;
  const after = await marksOf(content, end, content.compression ? undefined : 'live');
  if (end === lineEnd && (await content.bytes(end - 1, end))[0] !== LF) throw new SourceMoved();
  return { content, kind, start, before, after };
}

/** Fails with SourceMoved unless the file held the same bytes from the plan to the end of the copy. */
export async function copyPiece(piece: Piece, store: Store, names: Set<string>, gzip = false): Promise<OutputFile> {
  const { content, kind, start, before, after } = piece;
  const isUsable = kind === 'binary' ? content.compression !== undefined : isCompressed(content.file.path);
  const asStored = kind !== 'lines' && start === 0 && isUsable;

  async function* chunks(): AsyncGenerator<Chunk> {
    let last = LF;
    for await (const bytes of asStored ? content.stored() : content.chunks(start, after.offset)) {
      last = bytes.at(-1) ?? last;
      yield { bytes, records: asStored || kind === 'binary' ? 0 : countLines(bytes) };
    }
    const isIntact =
      kind === 'lines'
        ? (await beginsWith(content, after)) && (!before || (await beginsWith(content, before)))
        : isUnchanged(content.file);
    if (!isIntact) throw new SourceMoved();
    if (kind === 'lines' && last !== LF) yield { bytes: Buffer.of(LF), records: 1 };
  }

  const name = storedName(asStored ? content.file.path : plainName(content.file.path), names);
  const header = kind !== 'lines' && start > 0 ? await headerOf(content) : undefined;
  return writeFile(store, name, chunks(), { header, gzip: gzip && !asStored && kind !== 'binary' });
}

async function kindOf(content: Content, start: number, as: FileOptions['as']): Promise<Kind> {
  if (as === 'lines') return 'lines';
  const head = await content.bytes(start, Math.min(content.size, start + MARK_BYTES));
  const isNamed = (pattern: RegExp) => namesOf(content).some((name) => pattern.test(name));
  const isDocument = as === 'whole' || isNamed(/\.(xml|html?|ya?ml)$/i);
  if (isNamed(BINARY_NAME)) return 'binary';
  if (utf16Of(head)) return isDocument || isNamed(/\.json$/i) ? 'document' : 'utf16';
  // A crash or a stray value can leave NULs in a log, but binary data has other control bytes too.
  const isLog = isLogName(content.file.path) && !head.some((byte) => byte > 0 && byte < 8);
  if (head.includes(0) && !isLog) return 'binary';
  if (isDocument) return 'document';
  if (isCsv(content)) return 'csv';
  // A .json file may be one document, or a log of one object to a line.
  return isNamed(/\.json$/i) && /^[^\n]*[^}\r\n]\r?\n/.test(head.toString('latin1')) ? 'document' : 'lines';
}

/** A writer that does not append carries on at its old offset after a truncation, which leaves zeros before that. */
async function holeIn(content: Content, as: FileOptions['as']): Promise<number> {
  const isLog = as === 'lines' || (as === undefined && isLogName(content.file.path));
  if (!isLog || (await content.bytes(0, 1))[0] !== 0) return 0;
  let at = 0;
  for await (const chunk of content.chunks(0, content.size)) {
    if (!chunk.equals(Buffer.alloc(chunk.length))) return at + chunk.findIndex((byte) => byte !== 0);
    at += chunk.length;
  }
  return at;
}

/**
 * A last line that was taken without its line end may get one later, which must not become an empty line.
 * If it goes on instead, a CSV's last row has changed and is taken again, so that its rest does not become a row.
 */
async function resumeAt(content: Content, offset: number, kind: Kind): Promise<number> {
  const { width, decode } = await unitsOf(content);
  const around = decode(await content.bytes(Math.max(0, offset - width), Math.min(offset + 2 * width, content.size)));
  if (kind !== 'lines' && isCsv(content) && /^[^\r\n]{2}/.test(around)) {
    const start = width === 1 ? await lastLineEnd(content, 0, offset) : 0;
    // Behind a quote, the row may have begun on an earlier line.
    return offset - start > MiB || (await content.bytes(start, offset)).includes('"') ? 0 : start;
  }
  return offset + width * (/^[^\n](\r?\n)|^[^\r\n](\r)./s.exec(around)?.findLast(Boolean)?.length ?? 0);
}

/** The offset after the last line end, or `start` if there is none beyond it. */
async function lastLineEnd(content: Content, start: number, before = content.size): Promise<number> {
  for (let end = before, step = MARK_BYTES; end > start; end -= step, step = Math.min(step * 8, 16 * MiB)) {
    const from = Math.max(start, end - step);
    const found = (await content.bytes(from, end)).lastIndexOf(LF);
    if (found >= 0) return from + found + 1;
  }
  return start;
}

/** What a later part of a file needs from its start: a CSV's header, or else the mark of UTF-16. */
async function headerOf(content: Content): Promise<Buffer> {
  const [head, { width, decode }] = [await content.bytes(0, Math.min(content.size, MiB)), await unitsOf(content)];
  if (!isCsv(content)) return head.subarray(0, width);
  // A quote opens a field only at its start. Excel's `sep=;` and empty lines may come before the header.
  const HEADER =
    /^(?:\xef\xbb\xbf|\ufeff)?(?:sep=.)?[\r\n]*(?:(?<![^,;|\t\r\n\xbf\ufeff])"(?:[^"]|"")*"|[^\r\n])*(?:\r\n?|\n)?/;
  return head.subarray(0, width * (HEADER.exec(decode(head))?.[0].length ?? 0));
}

function isCsv(content: Content): boolean {
  return namesOf(content).some((name) => CSV_NAME.test(name));
}

function namesOf({ file }: Content): string[] {
  return [plainName(file.path), ...liveNames(file.path)];
}

function utf16Of(head: Buffer): 'le' | 'be' | undefined {
  return head[0] === 0xff && head[1] === 0xfe ? 'le' : head[0] === 0xfe && head[1] === 0xff ? 'be' : undefined;
}

/** How to see a file's line ends and quotes: `decode` gives one character for every `width` bytes. */
async function unitsOf(content: Content) {
  const order = utf16Of(await content.bytes(0, Math.min(2, content.size)));
  const decode = (bytes: Buffer) => {
    if (!order) return bytes.toString('latin1');
    const whole = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
    return (order === 'be' ? whole.swap16() : whole).toString('utf16le');
  };
  return { width: order ? 2 : 1, decode };
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}
