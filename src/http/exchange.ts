/** One request and its answer, through axios. It follows no redirect, buffers no body and repeats nothing. */
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import axios, { AxiosHeaders } from 'axios';
import { formatDuration } from '../base/units';
import { DirectBody } from './direct-body';
import { HttpError, type Place } from './http-error';
import { readOnAfterHangUp } from './late-answer';
import { networkFailure } from './network-failure';
import { HttpResponse } from './response';
import type { Route } from './route';
import type { Upload } from './upload';
import { Watchdog } from './watchdog';

/** A host that drops packets should not hold up the failover for a whole idle time-out. */
const CONNECT_TIMEOUT = 10_000;

export interface Exchange {
  place: Place;
  /** A phrase such as "the NameNode at nn1:9870". */
  server: string;
  method: string;
  /** As the cluster names it, before the host map. */
  url: URL;
  route: Route;
  headers: Record<string, string>;
  body: Buffer | Upload | undefined;
  isLarge: boolean;
  idle: number;
  signal: AbortSignal | undefined;
}

/** `axios.request` would spend longer on merging its defaults than the adapter does on the request. */
const send = axios.getAdapter('http');
const SETTINGS = { responseType: 'stream', maxRedirects: 0, decompress: false, validateStatus: null } as const;

const answered = new Set<string>();

/** Whether this process has ever heard from a `host:port`. One that has not is more likely wrong than restarting. */
export function hasAnswered(host: string): boolean {
  return answered.has(host);
}

export async function exchange({ place, server, method, url, route, headers, body, isLarge, idle, signal }: Exchange) {
  signal?.throwIfAborted();
  const secure = route.url.protocol === 'https:';
  const upload = Buffer.isBuffer(body) ? undefined : body;
  const stopper = new AbortController();
  let request: ClientRequest | undefined;
  let connected = false;
  let via = '';

  const stop = () => stopper.abort();
  const timeOut = () => stopper.abort({ code: 'ETIMEDOUT', toString: () => `silent for ${formatDuration(idle)}` });
  const watchdog = new Watchdog(idle, timeOut);
  const connecting = new Watchdog(CONNECT_TIMEOUT, timeOut);
  const direct = isLarge && !secure ? new DirectBody(() => watchdog.heard()) : undefined;
  let onConnect = () => {};
  const connection = new Promise<void>((resolve) => {
    onConnect = () => {
      connected = true;
      connecting.stop();
      resolve();
    };
  });
  const data = upload ? Readable.from(upload.chunks(connection, watchdog), { highWaterMark: 1 }) : body;
  signal?.addEventListener('abort', stop);

  const release = () => {
    watchdog.stop();
    connecting.stop();
    signal?.removeEventListener('abort', stop);
    if (data instanceof Readable && !upload?.complete) {
      request?.destroy();
      data.destroy();
    }
  };
  const explain = (error: unknown) => {
    if (signal?.aborted) return signal.reason;
    if (upload?.failure) return upload.failure.error;
    const circumstances = {
      server: server + via,
      connected,
      secure,
      isKnown: place.redirected || hasAnswered(place.host),
    };
    return new HttpError(place, networkFailure(stopper.signal.reason ?? error, circumstances));
  };

  // Whether a connection was made decides whether a write may be repeated, and only the socket knows.
  const transport = {
    request(options: RequestOptions, onResponse: (message: IncomingMessage) => void) {
      const isProxied = secure ? options.agent !== route.httpsAgent : !options.path?.startsWith('/');
      if (isProxied) via = ` (through the proxy in ${secure ? 'https' : 'http'}_proxy)`;
      const named = secure ? { ...options, servername: route.servername } : options;
      request = (options.protocol === 'https:' ? https : http).request(named, onResponse);
      upload?.watch(request);
      request.once('response', (message) => direct?.onHead(message));
      return request.once('socket', (socket) => {
        if (upload) readOnAfterHangUp(socket);
        if (socket.connecting) socket.once(secure ? 'secureConnect' : 'connect', onConnect);
        else if (!socket.destroyed) onConnect();
      });
    },
  };

  let message: IncomingMessage;
  try {
    const response = await send({
      ...SETTINGS,
      ...route,
      httpAgent: direct?.agent ?? route.httpAgent,
      url: route.url.href,
      method,
      headers: new AxiosHeaders({
        'Accept-Encoding': 'identity',
        'Content-Length': upload?.length ?? null,
        ...headers,
      }),
      data,
      transport,
      signal: stopper.signal,
    });
    message = response.data;
  } catch (error) {
    const failure = explain(error);
    release();
    throw failure;
  }

  answered.add(place.host);
  watchdog.rest();
  message.on('error', () => {}).once('close', release);
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      watchdog.watch();
      for await (const chunk of direct?.chunksOf(message) ?? message) {
        watchdog.rest();
        yield chunk;
        watchdog.watch();
      }
    } catch (error) {
      throw explain(error);
    }
  }
  // An answer that has arrived whole is drained, which keeps its connection for the next request.
  const discard = () => void (message.complete ? message.resume() : message.destroy());
  return new HttpResponse(place, url, message.statusCode ?? 0, message.headers, chunks(), discard);
}
