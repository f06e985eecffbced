/**
 * One try of a request at one server: logging in, following redirects, and turning a refusal into an error.
 * We follow redirects ourselves, because a stream can be sent only once, and credentials differ by host.
 */
import { MrhError } from '../base/errors';
import { KiB } from '../base/units';
import { markClusterReached } from '../config/sandbox';
import type { ClusterSettings } from '../config/types';
import { credentialsOf } from './credentials';
import { exchange } from './exchange';
import { HttpError, type Place } from './http-error';
import type { HttpRequest } from './request';
import type { HttpResponse } from './response';
import { routeTo } from './route';
import { serverFailure, standbyFailure } from './server-failure';
import { Upload } from './upload';

const MAX_REDIRECTS = 5;
const MAX_ERROR_PAGE = 256 * KiB;

/** Hadoop's filter against cross-site requests accepts any value. */
const COMMON_HEADERS = { 'User-Agent': 'mrh', Accept: '*/*', 'Accept-Encoding': 'identity', 'X-XSRF-HEADER': 'mrh' };

const reached = new WeakSet<ClusterSettings>();

export interface Target {
  cluster: ClusterSettings;
  /** The kind of daemon, such as `NameNode`. */
  daemon: string;
  base: string;
}

export async function call(target: Target, request: HttpRequest): Promise<HttpResponse> {
  let location = request.startAt;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const hop = new Hop(target, request, location);
    const response = await hop.send();
    location = await hop.redirectIn(response);
    if (!location) return response;
    request.rewrite?.(location);
  }
  const place = { action: request.action, host: new URL(target.base).host, redirected: true };
  throw new HttpError(place, { code: 'ELOOP', reason: `${place.host} redirects without end` });
}

class Hop {
  readonly #credentials;
  readonly #place: Place;
  readonly #server: string;
  #url: URL;
  #upload: Upload | undefined;

  constructor(
    private readonly target: Target,
    private readonly request: HttpRequest,
    location: URL | undefined,
  ) {
    this.#credentials = credentialsOf(target.cluster);
    this.#url = location ?? this.#firstUrl();
    const { host } = this.#url;
    const isElsewhere = host !== new URL(target.base).host;
    const daemon = !isElsewhere ? target.daemon : target.daemon === 'NameNode' ? 'DataNode' : 'server';
    this.#place = { action: request.action, host, redirected: location !== undefined };
    this.#server = `the ${daemon} at ${host}`;
  }

  async send(): Promise<HttpResponse> {
    const { cluster } = this.target;
    const { method = 'GET', json, upload, uploadLength, idle = cluster.timeouts.idle, signal } = this.request;
    const isUpload = upload && this.#place.redirected;
    const contentType = isUpload ? 'application/octet-stream' : json !== undefined && 'application/json';

    for (;;) {
      const proof = await this.#credentials.headers(this.#url, Boolean(isUpload)).catch((error) => {
        if (!(error instanceof MrhError) || error.code === 'EAUTH') throw error;
        throw new HttpError(this.#place, { code: 'EAUTH', reason: error.message, hint: error.hint, unreachable: true });
      });
      this.#upload = isUpload ? new Upload(upload, uploadLength, this.request.onSent) : undefined;
      const response = await exchange({
        place: this.#place,
        server: this.#server,
        method,
        url: this.#url,
        route: routeTo(this.#url, cluster),
        headers: {
          Host: this.#url.host,
          ...COMMON_HEADERS,
          ...(isUpload && uploadLength !== undefined && { 'Content-Length': String(uploadLength) }),
          ...(contentType && { 'Content-Type': contentType }),
          ...this.request.headers,
          ...proof,
        },
        body: this.#upload ?? (json === undefined ? undefined : Buffer.from(JSON.stringify(json))),
        isLarge: Boolean(this.request.isLarge && this.#place.redirected),
        idle,
        signal,
      });
      if (!reached.has(cluster)) markClusterReached(this.target.base);
      reached.add(cluster);
      if (!this.#credentials.learn(this.#url, proof, response) || isUpload) return response;
      response.discard();
      if (!this.#place.redirected) this.#url = this.#firstUrl();
    }
  }

  /** Where to go next, or undefined if this is the answer. Throws if it is a refusal. */
  async redirectIn(response: HttpResponse): Promise<URL | undefined> {
    const { status, headers } = response;
    const { accept = [], follow = true, upload } = this.request;
    const isRedirect = status >= 300 && status < 400;
    const refuse = (reason: string, hint?: string) => {
      response.discard();
      return new HttpError(this.#place, { code: 'EPROTO', status, reason: `${this.#server} ${reason}`, hint });
    };

    // A standby ResourceManager that knows of no active one asks browsers to come back later.
    if (headers.refresh && !headers.location && this.target.daemon === 'ResourceManager') {
      response.discard();
      throw new HttpError(this.#place, standbyFailure(this.#server));
    }
    if (accept.includes(status) || (isRedirect && !follow)) return undefined;
    if (status < 300) {
      if (upload && !this.#upload?.complete) throw refuse('reported success before it had the data');
      return undefined;
    }
    if (!isRedirect || !headers.location) throw await this.#refusal(response);

    const next = URL.parse(headers.location, this.#url.href);
    if (!next || !/^https?:$/.test(next.protocol)) throw refuse('redirected to something that is not a web address');
    if (this.#upload) throw refuse('redirected an upload that had already begun');
    if (next.protocol === 'http:' && this.#url.protocol === 'https:') {
      throw refuse(`redirected from TLS to plain HTTP at ${next.host}`, 'Every daemon of the cluster must serve TLS.');
    }
    // A login page is reached by a 302 or 303. Sending a write on to it could pass for success.
    if (status < 307 && (this.request.method ?? 'GET') !== 'GET') {
      throw refuse(
        `redirected to ${next.host}${next.pathname}`,
        "Check that the URL is Hadoop's own, and not a login page.",
      );
    }
    response.discard();
    return next;
  }

  async #refusal(response: HttpResponse): Promise<HttpError> {
    const page = await response.text(MAX_ERROR_PAGE).catch(() => '');
    this.request.signal?.throwIfAborted();
    const secrets = [...this.#credentials.secrets, ...this.#url.searchParams.getAll('delegation')];
    const failure = serverFailure(this.#server, response.status, page, secrets);
    if (response.status === 401) failure.hint ??= this.#credentials.advice(response);
    if (response.status === 404 && !failure.exception)
      failure.hint = `Check that the URL is the ${this.target.daemon}'s.`;
    return new HttpError(this.#place, failure);
  }

  /** URLSearchParams would write a space as `+`, which some gateways pass on wrongly. */
  #firstUrl(): URL {
    const { base, daemon } = this.target;
    const identity = this.#credentials.parameters(new URL(base).origin, daemon === 'NameNode');
    const pairs = Object.entries({ ...this.request.query, ...identity }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    return new URL(`${base}${this.request.path}${pairs.length ? '?' : ''}${pairs.join('&')}`);
  }
}
