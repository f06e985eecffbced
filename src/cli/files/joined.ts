/** The one stream of bytes that cat, head and get --merge make of their paths. */
import { type Match, matchesOf } from '../../fs/targets';
import { joinFiles, PACKED } from '../../outputs/join';
import type { DataFile } from '../../outputs/scan';
import { outputFiles } from '../../outputs/select';
import type { Session } from './shared';

export interface JoinFlags {
  named?: string;
  decompress?: boolean;
  newline?: boolean;
}

export interface Selection {
  match: Match;
  parts: DataFile[];
}

export async function selectFiles(
  paths: string[],
  { named }: JoinFlags,
  { files, onNote, signal }: Session,
): Promise<Selection[]> {
  const selections: Selection[] = [];
  for (const text of paths) {
    for (const match of await matchesOf(files.locate, text, 'read', { hidden: false, signal })) {
      const isLoneFile = paths.length === 1 && match.status.type === 'file' && !/[*?[{]/.test(text);
      const parts =
        isLoneFile && named === undefined
          ? [match.status]
          : await outputFiles(match.fs, match.path, { named, onNote, signal });
      selections.push({ match, parts });
    }
  }
  return selections;
}

/** Every path is looked up first, so that a wrong one fails the command before anything is printed. */
export async function joined(paths: string[], flags: JoinFlags, session: Session): Promise<AsyncIterable<Buffer>> {
  return joinSelections(await selectFiles(paths, flags, session), flags, session);
}

export async function* joinSelections(
  selections: Selection[],
  { decompress, newline }: JoinFlags,
  { onNote, signal }: Session,
) {
  // Neighbours on one file system are joined together, so that they share one CSV header.
  const groups: { fs: Match['fs']; parts: DataFile[] }[] = [];
  for (const { match, parts } of selections) {
    for (const part of parts) {
      const last = groups.at(-1);
      if (last?.fs === match.fs && (!newline || part.headerBytes)) last.parts.push(part);
      else groups.push({ fs: match.fs, parts: [part] });
    }
  }
  for (const { fs, parts } of groups) {
    const [first] = parts as [DataFile];
    // Read directly, a file that is still being written gives more than the size that is listed for it.
    const chunks =
      parts.length === 1 && !decompress
        ? fs.read(first.path, { signal })
        : joinFiles(fs, parts, { decompress, onNote, signal });
    let lastByte: number | undefined;
    for await (const chunk of chunks) {
      lastByte = chunk.at(-1) ?? lastByte;
      yield chunk;
    }
    // A byte between two packed files would hide the second.
    const isText = decompress || !PACKED.test(first.path);
    if (newline && isText && lastByte !== undefined && lastByte !== 0x0a) yield Buffer.from('\n');
  }
}
