/** How this machine reaches a URL: the host map, the proxy variables, and a pool of connections with the right TLS. */
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isIP } from 'node:net';
import { createSecureContext, rootCertificates } from 'node:tls';
import { MrhError, messageOf } from '../base/errors';
import { withoutBrackets } from '../base/hostnames';
import { readText } from '../config/read-text';
import type { ClusterSettings } from '../config/types';

/** An unused connection is dropped before a server would drop it, since that can race with the next request. */
const POOL = { keepAlive: true, keepAliveMsecs: 60_000, timeout: 4000 };

const httpAgent = new HttpAgent(POOL);
const httpsAgents = new Map<string, HttpsAgent>();

export interface Route {
  /** Where to connect. */
  url: URL;
  /** The name that TLS checks, which the host map does not change. */
  servername: string | undefined;
  httpAgent: HttpAgent;
  httpsAgent: HttpsAgent | undefined;
  /** The variable that names a proxy for it, though `no_proxy` may yet exempt the host. */
  proxyVariable: string | undefined;
}

export function routeTo(original: URL, { hosts, tls }: ClusterSettings): Route {
  const secure = original.protocol === 'https:';
  const names = [`${original.hostname}:${original.port || (secure ? 443 : 80)}`, original.hostname];
  const mapped = names.find((name) => Object.hasOwn(hosts, name));
  const url = mapped ? new URL(original) : original;
  if (mapped) url.host = hosts[mapped] as string;
  const servername = isIP(withoutBrackets(original.hostname)) ? undefined : original.hostname;
  return {
    url,
    servername,
    httpAgent,
    httpsAgent: secure ? tlsAgent(tls) : undefined,
    proxyVariable: isLoopback(url) ? undefined : [secure ? 'https_proxy' : 'http_proxy', 'all_proxy'].find(isSet),
  };
}

function isSet(variable: string): boolean {
  return Boolean(process.env[variable] || process.env[variable.toUpperCase()]);
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

function tlsAgent(files: ClusterSettings['tls']): HttpsAgent {
  const key = JSON.stringify(files);
  let agent = httpsAgents.get(key);
  if (!agent) {
    agent = new HttpsAgent({ ...POOL, secureContext: secureContext(files) });
    httpsAgents.set(key, agent);
  }
  return agent;
}

/** Built once, because parsing the root certificates for each connection costs tens of milliseconds. */
function secureContext({ ca, cert, key }: ClusterSettings['tls']) {
  const pem = (path: string, what: string) => {
    const text = readText(path, what);
    if (text.includes('-----BEGIN ')) return text;
    throw new MrhError(`cannot use ${what} ${path}: it is not a PEM file`, {
      code: 'ECONFIG',
      hint: 'From a Java keystore, "keytool -exportcert -rfc" writes one.',
    });
  };
  const options = {
    ca: ca && [pem(ca, 'the CA certificate'), ...rootCertificates],
    cert: cert && pem(cert, 'the client certificate'),
    key: key && pem(key, 'the client key'),
  };
  try {
    return createSecureContext(options);
  } catch (error) {
    throw new MrhError(`cannot use the client certificate ${cert}: ${messageOf(error)}`, { code: 'ECONFIG' });
  }
}
