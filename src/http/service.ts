/** The one client for Hadoop's web APIs. A service is a list of URLs, of which one at a time is active. */
import { MrhError } from '../base/errors';
import type { ClusterSettings } from '../config/types';
import { call } from './call';
import { hasAnswered } from './exchange';
import { HttpError } from './http-error';
import type { HttpRequest } from './request';
import type { HttpResponse } from './response';
import { retrying } from './retry';

export type { HttpRequest } from './request';
export type { HttpResponse } from './response';

export const SERVICES = {
  webhdfs: { daemon: 'NameNode', variable: 'MRH_WEBHDFS_URL' },
  yarn: { daemon: 'ResourceManager', variable: 'MRH_YARN_URL' },
  history: { daemon: 'history server', variable: 'MRH_HISTORY_URL' },
} as const;

export type ServiceName = keyof typeof SERVICES;

const MAX_DEAD_NODES = 3;

/** The URL to try first, for each list. It outlives the settings, which every library call loads anew. */
const preferred = new Map<string, number>();

export function serviceOf(cluster: ClusterSettings, name: ServiceName): HttpService {
  const { daemon, variable } = SERVICES[name];
  if (cluster[name].length) return new HttpService(cluster, daemon, cluster[name]);
  throw new MrhError(`no ${daemon} is set in ${cluster.source}`, {
    code: 'ECONFIG',
    hint: cluster.profile ? `Add "${name}: <url>" to the profile.` : `Set ${variable}, or run "mrh connect <url>".`,
  });
}

/** A daemon that the cluster names, such as a NodeManager. A bare `host:port` has TLS if YARN does. */
export function daemonOf(cluster: ClusterSettings, daemon: string, address: string): HttpService {
  const { protocol } = new URL(cluster.yarn[0] ?? cluster.webhdfs[0] ?? 'http://localhost');
  const url = /^https?:\/\//.test(address) ? address : `${protocol}//${address}`;
  return new HttpService(cluster, daemon, [url.replace(/\/+$/, '')]);
}

export class HttpService {
  constructor(
    readonly cluster: ClusterSettings,
    readonly daemon: string,
    readonly urls: string[],
  ) {}

  /** Resolves once the headers are in. A body that breaks later is the caller's to resume. */
  send(request: HttpRequest): Promise<HttpResponse> {
    return this.#perform(request, async (response) => response);
  }

  text(request: HttpRequest): Promise<string> {
    return this.#perform(request, (response) => response.text());
  }

  json<T>(request: HttpRequest): Promise<T> {
    const headers = { Accept: 'application/json', ...request.headers };
    return this.#perform({ ...request, headers }, (response) => response.json<T>());
  }

  #perform<T>(request: HttpRequest, read: (response: HttpResponse) => Promise<T>): Promise<T> {
    const { method = 'GET', retry = method === 'GET' ? 'always' : 'refused', upload, signal } = request;
    let isSourceUsed = false;
    const watched = upload && {
      ...request,
      upload: () => {
        isSourceUsed = true;
        return upload();
      },
    };
    const isSafe = (error: HttpError) => retry === 'always' || !(error.uncertain || isSourceUsed);
    const attempt = async (base: string) => read(await this.#callAvoidingDeadNodes(base, watched ?? request, isSafe));
    return retrying(
      this.cluster,
      signal,
      () => this.#tryEachUrl(attempt, isSafe),
      (error) => retry !== 'never' && error instanceof HttpError && error.transient && isSafe(error),
    );
  }

  async #tryEachUrl<T>(attempt: (base: string) => Promise<T>, isSafe: (error: HttpError) => boolean): Promise<T> {
    const { urls } = this;
    const first = preferred.get(urls.join()) ?? 0;
    const failures: HttpError[] = [];
    for (let step = 0; step < urls.length; step++) {
      const index = (first + step) % urls.length;
      try {
        return await attempt(urls[index] as string);
      } catch (error) {
        if (!(error instanceof HttpError && (error.transient || error.unreachable))) throw error;
        // A DataNode's own trouble says nothing about the NameNode that sent us there.
        if (error.redirected && this.daemon === 'NameNode' && error.code !== 'EAGAIN') throw error;
        preferred.set(urls.join(), (index + 1) % urls.length);
        if (!isSafe(error)) throw error;
        failures.push(error);
      }
    }
    const telling = failures.find((error) => !error.unreachable) ?? (failures[0] as HttpError);
    const isWrongAddress = failures.every(
      (error) => error.unreachable && !error.redirected && !hasAnswered(error.host),
    );
    throw telling.with({
      reason: [...new Set(failures.map((error) => error.reason))].join('; '),
      hint:
        failures.find(({ hint }) => hint)?.hint ??
        (telling.unreachable ? `Check that it is running, and its address in ${this.cluster.source}.` : undefined),
      transient: !isWrongAddress && failures.some((error) => error.transient),
      uncertain: failures.some((error) => error.uncertain),
    });
  }

  /** When a NameNode sends us to a DataNode that cannot be reached, asks it for another. */
  async #callAvoidingDeadNodes(base: string, request: HttpRequest, isSafe: (error: HttpError) => boolean) {
    const dead = new Map<string, HttpError>();
    for (let next = request; ; ) {
      try {
        return await call({ cluster: this.cluster, daemon: this.daemon, base }, next);
      } catch (error) {
        if (!(error instanceof HttpError) || this.daemon !== 'NameNode') throw error;
        const hostname = error.host.replace(/:\d+$/, '');
        const isDead = error.redirected && error.unreachable && error.transient;
        const hasNoOther = !error.redirected && !error.transient;
        const [firstDead = isDead ? error : undefined] = dead.values();
        if (!firstDead || !(isDead || hasNoOther)) throw error;
        if (hasNoOther || dead.has(hostname) || dead.size >= MAX_DEAD_NODES || !isSafe(error))
          throw unreachableNode(firstDead);
        dead.set(hostname, error);
        const query = { ...request.query, excludedatanodes: [...dead.keys()].join() };
        next = { ...request, query, startAt: undefined };
      }
    }
  }
}

function unreachableNode(error: HttpError): HttpError {
  const { host } = error;
  return error.with({
    hint: `If this machine knows it by another address, add that to the host map: "hosts" in the profile, or MRH_HOST_MAP=${host}=<host>:<port>. Or go through HttpFS.`,
    transient: hasAnswered(host),
  });
}
