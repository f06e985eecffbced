import type { IncomingHttpHeaders } from 'node:http';
import { MiB } from '../base/units';
import { HttpError, type Place } from './http-error';

const MAX_TEXT = 256 * MiB;

/** An answer whose body has not been read yet. Read it or discard it, so that its connection is freed. */
export class HttpResponse {
  readonly host: string;
  readonly redirected: boolean;
  readonly #place: Place;
  readonly #url: URL;

  constructor(
    place: Place,
    url: URL,
    readonly status: number,
    readonly headers: IncomingHttpHeaders,
    /** Fails with an HttpError if the connection breaks or stalls before the end. */
    readonly body: AsyncIterable<Buffer>,
    readonly discard: () => void,
  ) {
    this.host = place.host;
    this.redirected = place.redirected;
    this.#place = place;
    this.#url = url;
  }

  /** Where the answer came from. It can hold a token, so it is no field that logging would show. */
  get url(): URL {
    return this.#url;
  }

  async text(limit = MAX_TEXT): Promise<string> {
    return (await this.bytes(limit)).toString();
  }

  async bytes(limit: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.body) {
      size += chunk.length;
      if (size > limit)
        throw new HttpError(this.#place, { code: 'EFBIG', reason: `${this.host} sent too large an answer` });
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  /** An empty body gives undefined. */
  async json<T>(): Promise<T> {
    const text = await this.text();
    try {
      return text ? JSON.parse(text) : (undefined as T);
    } catch {
      const wasCut = text.startsWith('{');
      throw new HttpError(this.#place, {
        code: 'EPROTO',
        status: this.status,
        reason: `the answer from ${this.host} is ${wasCut ? 'damaged' : 'not JSON'}`,
        hint: wasCut ? undefined : "Check that the URL is Hadoop's own, and not a proxy's or a login page.",
        transient: wasCut,
        uncertain: true,
      });
    }
  }
}
