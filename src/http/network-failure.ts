/** Says in plain words why a connection failed. */
import { codeOf, messageOf } from '../base/errors';
import type { Failure } from './http-error';
import { redact } from './redact';

const CONNECT_REASONS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ENOTFOUND: 'unknown host',
  EAI_AGAIN: 'its name could not be looked up',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'no route to the host',
  ETIMEDOUT: 'the connection timed out',
};

export interface Circumstances {
  /** A phrase such as "the NameNode at nn1:9870". */
  server: string;
  connected: boolean;
  secure: boolean;
  /** It has answered before, or the cluster named it, so its URL is right. */
  isKnown: boolean;
}

export function networkFailure(error: unknown, { server, connected, secure, isKnown }: Circumstances): Failure {
  const code = codeOf(error) ?? 'EIO';
  const message = redact(messageOf(error));
  const final = (reason: string, hint: string): Failure => ({ code: 'ETLS', reason, hint, unreachable: true });

  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const hint = 'Use the name in its certificate; the host map (hosts, or MRH_HOST_MAP) can send that name elsewhere.';
    return final(`the certificate of ${server} is for another name (${message.replace(/^[^:]*: /, '')})`, hint);
  }
  if (/ALERT_(BAD_CERT|CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    return final(`${server} wants a client certificate that it trusts`, 'Set tls.cert and tls.key in the profile.');
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const hint = "Give your CA's certificate as a PEM file, in MRH_CA_FILE or the profile's tls.ca.";
    return final(`the certificate of ${server} is not trusted (${message})`, hint);
  }
  if (secure && !connected && /^(EPROTO|ERR_SSL_)/.test(code)) {
    return final(`${server} did not complete a TLS handshake`, 'If it serves plain HTTP, use http:// in its URL.');
  }
  if (/^ERR_INVALID_(URL|PROTOCOL)$/.test(code)) {
    const hint = 'Write it like http://proxy:3128, or name the host in no_proxy.';
    return { code: 'ECONFIG', reason: `${server} cannot be reached: the proxy is not an HTTP one`, hint };
  }
  if (!connected) {
    const reason = `${server} cannot be reached: ${CONNECT_REASONS[code] ?? message}`;
    return { code, reason, unreachable: true, transient: true };
  }

  const lost = { transient: true, uncertain: true };
  if (code === 'ETIMEDOUT') {
    return {
      ...lost,
      code,
      reason: `${server} stalled (${message})`,
      hint: 'MRH_IDLE_TIMEOUT sets how long mrh waits.',
    };
  }
  const hint = secure || isKnown ? undefined : 'If it serves TLS, use https:// in its URL.';
  if (hint && code === 'HPE_INVALID_CONSTANT') {
    return { code: 'EPROTO', reason: `${server} did not answer in HTTP`, hint, uncertain: true };
  }
  return { ...lost, code: 'ECONNRESET', reason: `the connection to ${server} broke (${message})`, hint };
}
