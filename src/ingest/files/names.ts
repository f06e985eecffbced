/** The names that a log takes as it is rotated: `app.log.1`, `app.log-20270105.gz`, `app-2027-01-05.0.log` and so on. */

const COMPRESSION = /\.(gz|bz2|xz|zst|lz4)$/;
const DATE = String.raw`[-._](?:(?:19|20)\d\d-?\d\d[-._T:\d]*|1\d{9,12})`;
/** Loggers put a stamp before these extensions. Elsewhere, `orders-2027-01-05.csv` is a file in its own right. */
const LOG_EXTENSION = String.raw`\.(?:log|out|jsonl|ndjson)`;
const LOG_NAME = new RegExp(String.raw`${LOG_EXTENSION}\b[^/]*$|_log([-.]\d[^/]*)?$`);
const NUMBERED = new RegExp(String.raw`^(.+)\.(\d{1,4})(${LOG_EXTENSION})?$`, 's');
const STAMPED = new RegExp(String.raw`^(.+?)(?:${DATE}|\.old)(${LOG_EXTENSION})?$`, 's');

/** Such as `gz`. */
export function compressionOf(path: string): string | undefined {
  return COMPRESSION.exec(path)?.[1];
}

export function isLogName(path: string): boolean {
  return LOG_NAME.test(path);
}

export function plainName(path: string): string {
  return path.replace(COMPRESSION, '');
}

/** The names of the live logs of which this may be a rotation. */
export function liveNames(path: string): string[] {
  const plain = plainName(path);
  const [numbered, stamped] = [NUMBERED.exec(plain), STAMPED.exec(plain)];
  const names = [numbered && `${numbered[1]}${numbered[3] ?? ''}`, stamped && `${stamped[1]}${stamped[2] ?? ''}`];
  return names.filter((name) => name !== null);
}

/** As `liveNames`, and also in the folder above, for logrotate's `olddir`. */
export function originsOf(path: string): string[] {
  const names = liveNames(path);
  return [...names, ...names.filter((name) => name.includes('/')).map((name) => name.replace(/[^/]*\/([^/]*)$/, '$1'))];
}

/** Rises with the number in `app.log.0`, `app.log.1` and so on, and is 0 for a name that has none. */
export function rotationNumber(path: string): number {
  const number = NUMBERED.exec(plainName(path))?.[2];
  return number === undefined ? 0 : Number(number) + 1;
}

/** Whether rotation or compression could have given a file the name `now`. It never leads back to a newer name. */
export function isLaterName(before: string, now: string): boolean {
  if (plainName(before) === plainName(now) || originsOf(now).includes(plainName(before))) return true;
  const number = rotationNumber(before);
  return number > 0 && rotationNumber(now) > number && liveNames(before)[0] === liveNames(now)[0];
}

/** A name that HDFS accepts and jobs do not skip, and that no other file of the batch has. */
export function storedName(path: string, used: Set<string>): string {
  const escaped = (letter: string) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`;
  const safe = path
    .normalize()
    .replace(/^(\.\.\/)+/, '')
    .replace(/:|(?<=^|\/)[._]/g, escaped);
  let name = safe;
  for (let copy = 2; used.has(plainName(name)); copy++) name = safe.replace(/[^/]*$/, (base) => `${copy}-${base}`);
  used.add(plainName(name));
  return name;
}
