/**
 * Hands a request to Node. axios knows the proxy variables and their tunnels, so it takes over where one is set.
 * Elsewhere it would only double the cost of a small request, and add a fifth to a short command.
 */
import http, { type Agent, type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { withoutBrackets } from '../base/hostnames';
import type { Route } from './route';

type OnResponse = (message: IncomingMessage) => void;

export interface Outgoing {
  route: Route;
  httpAgent: Agent;
  method: string;
  headers: Record<string, string>;
  /** With `later`, the caller writes the body to the request, and ends it. */
  data: Buffer | 'later' | undefined;
  /** Rejects if the caller gives up. */
  givenUp: Promise<never>;
  /** Called before anything is written. */
  onRequest(request: ClientRequest, isProxied: boolean): void;
}

/** Resolves once the answer's head is in. */
export function send(outgoing: Outgoing): Promise<IncomingMessage> {
  // A request that still waits for a proxy's tunnel would not report its own end.
  return Promise.race([(outgoing.route.proxyVariable ? sendWithAxios : sendDirectly)(outgoing), outgoing.givenUp]);
}

function sendDirectly(outgoing: Outgoing): Promise<IncomingMessage> {
  const { route, httpAgent, headers, data } = outgoing;
  const { protocol, hostname, port, pathname, search } = route.url;
  const agent = route.httpsAgent ?? httpAgent;
  const options = { protocol, hostname: withoutBrackets(hostname), port, path: pathname + search, headers, agent };
  return new Promise((resolve, reject) => {
    const request = open(outgoing, options, resolve).on('error', reject);
    if (data !== 'later') request.end(data);
  });
}

async function sendWithAxios(outgoing: Outgoing): Promise<IncomingMessage> {
  const { route, httpAgent, method, headers, data } = outgoing;
  const { default: axios } = await import('axios');
  // A tunnel takes its options from this agent, and only a signal among them can close it while it is half open.
  const stopper = new AbortController();
  outgoing.givenUp.catch(() => stopper.abort());
  const { secureContext } = route.httpsAgent?.options ?? {};
  const httpsAgent = new https.Agent({ secureContext, signal: stopper.signal } as https.AgentOptions);
  const request = (options: RequestOptions, onResponse: OnResponse) =>
    open(outgoing, options.agent === httpsAgent ? { ...options, agent: route.httpsAgent } : options, onResponse);
  // `axios.request` would spend longer on merging its defaults than the adapter does on the request.
  const response = await axios.getAdapter('http')({
    url: route.url.href,
    method,
    headers: new axios.AxiosHeaders(headers),
    // axios ends a request unless it has a stream to wait for.
    data: data === 'later' ? new Readable({ read() {} }) : data,
    httpAgent,
    httpsAgent,
    transport: { request },
    responseType: 'stream',
    decompress: false,
    validateStatus: null,
  });
  return response.data;
}

function open(
  { route, method, onRequest }: Outgoing,
  { protocol, hostname, port, path, headers, agent }: RequestOptions,
  onResponse: OnResponse,
): ClientRequest {
  const servername = route.httpsAgent && route.servername;
  const options = { protocol, hostname, port, path, method, headers, agent, servername };
  const request = (protocol === 'https:' ? https : http).request(options, onResponse);
  onRequest(request, route.httpsAgent ? agent !== route.httpsAgent : !path?.startsWith('/'));
  return request;
}
