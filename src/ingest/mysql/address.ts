/** Where a database is, who logs in, and how far the connection must be trusted. */
import { existsSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { usageError } from '../../base/errors';
import { withoutBrackets } from '../../base/hostnames';
import { readText } from '../../config/read-text';
import { parseOptionFile } from './option-file';
import { HOW_TO_GIVE_A_PASSWORD } from './password-flags';

const TLS_MODES = ['verify-identity', 'verify-ca', 'required', 'disabled'] as const;
export type TlsMode = (typeof TLS_MODES)[number];

export interface DatabaseOptions {
  /** Otherwise: `passwordFile`, `defaultsFile`, `MRH_DB_PASSWORD`, `MYSQL_PWD`, then `~/.my.cnf`. */
  password?: string;
  /** A file whose first line is the password. */
  passwordFile?: string;
  /** A MySQL option file to read in place of `~/.my.cnf`. */
  defaultsFile?: string;
  /** A Unix socket to use in place of the URL's host and port. */
  socket?: string;
  /** By default `verify-identity`, or `disabled` over loopback or a socket when there is no `sslCa`. */
  sslMode?: TlsMode;
  /** PEM files: the authority that signed the server's certificate, and the client's own certificate and key. */
  sslCa?: string;
  sslCert?: string;
  sslKey?: string;
}

export interface Address {
  /** For messages and manifests. It holds no secret. */
  url: string;
  host: string;
  port: number;
  socket: string | undefined;
  database: string;
  user: string;
  password: { value: string; source: string } | undefined;
  tls: { mode: TlsMode; ca?: string; cert?: string; key?: string };
}

export const PASSWORD_VARIABLES = ['MRH_DB_PASSWORD', 'MYSQL_PWD'];
const URL_FORM = 'Write it as mysql://user@host:port/database.';

export function isDatabaseUrl(text: string): boolean {
  return /^(jdbc:)?(mysql|mariadb):\/\//i.test(text);
}

/** No message repeats the text, since a URL that is wrong may well hold a password. */
export function parseDatabaseUrl(text: string) {
  if (!isDatabaseUrl(text)) throw usageError('the database must be a mysql:// or mariadb:// URL', URL_FORM);
  if (/\/\/[^:]*:.*@|[?&;]password=/is.test(text)) {
    throw usageError('the database URL holds a password, which other users could see', HOW_TO_GIVE_A_PASSWORD);
  }
  if (/[?#]/.test(text)) {
    throw usageError('the database URL takes no parameters', 'Use options such as --socket, --ssl-mode and --ssl-ca.');
  }
  try {
    const url = new URL(text.replace(/^jdbc:/i, ''));
    const [user, database] = [
      decodeURIComponent(url.username),
      decodeURIComponent(url.pathname.replace(/^\/|\/$/g, '')),
    ];
    if (url.hostname && database) return { host: withoutBrackets(url.hostname), port: url.port, user, database };
  } catch {}
  throw usageError('the database URL needs a host and a database', URL_FORM);
}

export function resolveAddress(text: string, options: DatabaseOptions, env = process.env): Address {
  const url = parseDatabaseUrl(text);
  const ownFile = join(homedir(), '.my.cnf');
  const file = options.defaultsFile ?? (existsSync(ownFile) ? ownFile : undefined);
  const defaults = file ? parseOptionFile(readText(file, 'the option file')) : {};
  const { host, database } = url;
  const user = url.user || defaults.user || userInfo().username;
  const port = Number(url.port || defaults.port || 3306);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw usageError(`the port in ${url.port ? 'the database URL' : file} is not a number from 1 to 65535`);
  }
  // As in the mysql client, the option file's socket stands for "localhost" alone.
  const socket = options.socket ?? (host === 'localhost' && !url.port ? defaults.socket : undefined);

  const fromFile = { value: defaults.password, source: file };
  const password = [
    { value: options.password, source: 'the password option' },
    {
      value: options.passwordFile && readText(options.passwordFile, 'the password file').split(/[\r\n]/)[0],
      source: options.passwordFile,
    },
    ...(options.defaultsFile ? [fromFile] : []),
    ...PASSWORD_VARIABLES.map((name) => ({ value: env[name] || undefined, source: name })),
    fromFile,
  ].find((found): found is { value: string; source: string } => found.value !== undefined);

  const [ca, cert, key] = [
    options.sslCa ?? defaults['ssl-ca'],
    options.sslCert ?? defaults['ssl-cert'],
    options.sslKey ?? defaults['ssl-key'],
  ].map((path) => path && readPem(path));
  const isPrivate = socket !== undefined || isLoopback(host);
  const mode = options.sslMode ?? (isPrivate && !options.sslCa && !options.sslCert ? 'disabled' : 'verify-identity');
  if (!TLS_MODES.includes(mode)) throw usageError(`"${mode}" is no TLS mode`, `Use one of ${TLS_MODES.join(', ')}.`);

  const place = `${host.includes(':') ? `[${host}]` : host}${port === 3306 ? '' : `:${port}`}`;
  const shown = `mysql://${encodeURIComponent(user)}@${place}/${encodeURIComponent(database)}`;
  return { url: shown, host, port, socket, database, user, password, tls: { mode, ca, cert, key } };
}

function readPem(path: string): string {
  const text = readText(path, 'the TLS file');
  if (text.includes('-----BEGIN ')) return text;
  throw usageError(`${path} holds no certificate or key in PEM form`, 'Convert a DER or PKCS#12 file with openssl.');
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}
