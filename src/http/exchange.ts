/** One request and its answer. It follows no redirect, buffers no body and repeats nothing. */
import type { ClientRequest, IncomingMessage } from 'node:http';
import { formatDuration } from '../base/units';
import { DirectBody } from './direct-body';
import { HttpError, type Place } from './http-error';
import { readOnAfterHangUp } from './late-answer';
import { networkFailure } from './network-failure';
import { HttpResponse } from './response';
import type { Route } from './route';
import { send } from './send';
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

const answered = new Set<string>();

/** Whether this process has ever heard from a `host:port`. One that has not is more likely wrong than restarting. */
export function hasAnswered(host: string): boolean {
  return answered.has(host);
}

export async function exchange({ place, server, method, url, route, headers, body, isLarge, idle, signal }: Exchange) {
  signal?.throwIfAborted();
  const secure = route.url.protocol === 'https:';
  const upload = Buffer.isBuffer(body) ? undefined : body;
  let request: ClientRequest | undefined;
  let answer: IncomingMessage | undefined;
  let stopped: Error | undefined;
  let giveUp = (_error: Error) => {};
  const givenUp = new Promise<never>((_resolve, reject) => {
    giveUp = reject;
  });
  let connected = false;
  let via = route.proxyVariable ? ` (through the proxy in ${route.proxyVariable})` : '';

  const stopWith = (error: Error) => {
    stopped ??= error;
    giveUp(error);
    answer?.destroy(error);
    request?.destroy(error);
  };
  const stop = () => stopWith(new Error('stopped'));
  const timeOut = () => stopWith(Object.assign(new Error(`silent for ${formatDuration(idle)}`), { code: 'ETIMEDOUT' }));
  const watchdog = new Watchdog(idle, timeOut);
  const connecting = new Watchdog(CONNECT_TIMEOUT, timeOut);
  const direct = isLarge && !secure ? new DirectBody(() => watchdog.heard()) : undefined;
  signal?.addEventListener('abort', stop);

  const release = () => {
    watchdog.stop();
    connecting.stop();
    signal?.removeEventListener('abort', stop);
    if (upload && !upload.complete) request?.destroy();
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
    return new HttpError(place, networkFailure(stopped ?? error, circumstances));
  };

  // Whether a connection was made decides whether a write may be repeated, and only the socket knows.
  const onRequest = (started: ClientRequest, isProxied: boolean) => {
    request = started;
    if (stopped) request.destroy(stopped);
    if (!isProxied) via = '';
    const onConnect = () => {
      connected = true;
      connecting.stop();
      // Node attaches the socket to the request only after it has announced it.
      if (upload) process.nextTick(() => started.destroyed || upload.sendOn(started, watchdog));
    };
    request.on('response', (message) => {
      answer = message;
      direct?.onHead(message);
    });
    // Without a listener, Node would close the request with neither an answer nor an error.
    request.on('upgrade', (_message, socket) => {
      socket.destroy();
      stopWith(new Error('it switched to another protocol'));
    });
    request.on('socket', (socket) => {
      // Between two requests, there is a moment in which Node does not listen.
      if (!started.reusedSocket) socket.on('error', ignore);
      if (upload) readOnAfterHangUp(socket);
      if (socket.connecting) socket.once(secure ? 'secureConnect' : 'connect', onConnect);
      else if (!socket.destroyed) onConnect();
    });
  };

  let message: IncomingMessage;
  try {
    const httpAgent = direct?.agent ?? route.httpAgent;
    const data = upload ? 'later' : (body as Buffer | undefined);
    message = await send({ route, httpAgent, method, headers, data, givenUp, onRequest });
  } catch (error) {
    const failure = explain(error);
    release();
    throw failure;
  }

  answered.add(place.host);
  watchdog.rest();
  message.on('error', ignore).once('close', release);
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

function ignore(): void {}
