/**
 * Translates a server's refusal, once, into Node's codes. The Java exception decides and not the status,
 * since WebHDFS answers 403 to nearly every IOException and HttpFS answers 500.
 */
import type { Failure } from './http-error';
import { redact } from './redact';

const MAX_REASON_LENGTH = 600;

type Meaning = Omit<Failure, 'reason'>;

const NOT_ACTIVE: Meaning = {
  code: 'EAGAIN',
  transient: true,
  hint: 'Check that one of them is active, and that the settings list them all.',
};
const NO_QUOTA: Meaning = { code: 'EDQUOT', hint: 'Free some space, or ask for a larger quota.' };

const PROXY_LOGIN = 'A proxy on the way wants a login. Put it in http_proxy or https_proxy, after the "//".';

const EXCEPTIONS = new Map<string | undefined, Meaning>([
  ['FileNotFoundException', { code: 'ENOENT' }],
  ['FileAlreadyExistsException', { code: 'EEXIST' }],
  ['AlreadyBeingCreatedException', { code: 'ETXTBSY' }],
  ['RecoveryInProgressException', { code: 'ETXTBSY', transient: true }],
  ['ParentNotDirectoryException', { code: 'ENOTDIR' }],
  ['PathIsNotEmptyDirectoryException', { code: 'ENOTEMPTY' }],
  ['AccessControlException', { code: 'EACCES' }],
  ['AuthorizationException', { code: 'EACCES' }],
  ['SecurityException', { code: 'EACCES' }],
  ['InvalidToken', { code: 'EAUTH', hint: 'Get a new delegation token.' }],
  ['InvalidPathException', { code: 'EINVAL' }],
  ['IllegalArgumentException', { code: 'EINVAL' }],
  ['HadoopIllegalArgumentException', { code: 'EINVAL' }],
  ['PathComponentTooLongException', { code: 'ENAMETOOLONG' }],
  ['UnsupportedOperationException', { code: 'ENOTSUP' }],
  ['QuotaExceededException', NO_QUOTA],
  ['NSQuotaExceededException', NO_QUOTA],
  ['DSQuotaExceededException', NO_QUOTA],
  ['StandbyException', NOT_ACTIVE],
  ['ObserverRetryOnActiveException', NOT_ACTIVE],
  ['RetriableException', { code: 'EAGAIN', transient: true }],
  ['SafeModeException', { code: 'EROFS', transient: true, hint: 'Try again once the NameNode has left safe mode.' }],
]);

/** These say little themselves, and may name the real exception in their message: the innermost comes last. */
const WRAPPERS = /^(Remote|Security|IO|Runtime)Exception$/;
const WRAPPED = /^.*[.$ ](StandbyException|RetriableException|SafeModeException|InvalidToken)(?=[:)]|$)/;

export function standbyFailure(server: string): Failure {
  return { ...NOT_ACTIVE, reason: `${server} is on standby` };
}

/** `server` is a phrase such as "the NameNode at nn1:9870". */
export function serverFailure(server: string, status: number, body: string, secrets: string[]): Failure {
  const tidy = (text: string) =>
    redact(text, secrets)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
      .slice(0, MAX_REASON_LENGTH);
  const remote = remoteException(body);
  if (remote) {
    const exception = (WRAPPERS.test(remote.exception) && WRAPPED.exec(remote.message)?.[1]) || remote.exception;
    const meaning = EXCEPTIONS.get(exception) ?? { ...meaningOfStatus(status), transient: false };
    const [withoutTrace = ''] = remote.message.split(/\n\s+at /);
    const message = tidy(withoutTrace.replace(/^([\w$]+\.)+[\w$]+Exception: /, '')) || tidy(exception);
    return { ...meaning, status, exception, reason: meaning === NOT_ACTIVE ? standbyFailure(server).reason : message };
  }
  // Jetty's pages have a row for the message; most others say it in their title.
  const [, said] =
    /MESSAGE:<\/th><td>([^<]*)/.exec(body) ?? /<title>([^<]*)/i.exec(body) ?? /^([^<]*)$/.exec(body) ?? [];
  const detail = tidy(said ?? '');
  return { ...meaningOfStatus(status), status, reason: `${server} answered ${status}${detail && ` (${detail})`}` };
}

function meaningOfStatus(status: number): Meaning {
  if (status === 400) return { code: 'EINVAL' };
  if (status === 401) return { code: 'EAUTH' };
  if (status === 403) return { code: 'EACCES' };
  if (status === 407) return { code: 'EAUTH', hint: PROXY_LOGIN };
  if (status === 429) return { code: 'EAGAIN', transient: true };
  return { code: 'EHTTP', transient: status >= 500 && status !== 501, uncertain: status >= 500 };
}

function remoteException(body: string): { exception: string; message: string } | undefined {
  try {
    const { exception, message } = JSON.parse(body).RemoteException;
    return { exception: String(exception), message: String(message ?? '') };
  } catch {
    return undefined;
  }
}
