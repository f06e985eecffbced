/** A request's body. Ending it tells a DataNode that the file is whole, so it ends only when its source did. */
import type { ClientRequest } from 'node:http';
import { BUFFER_BYTES } from '../base/buffers';
import { MrhError } from '../base/errors';
import type { Watchdog } from './watchdog';

export type UploadSource = Uint8Array | AsyncIterable<Uint8Array>;

/**
 * Large pieces go in slices, so that a slow link shows progress to the watchdog.
 * A reused buffer must fit in one, since `onSent` frees all of it.
 */
const SLICE = BUFFER_BYTES;

export class Upload {
  /** Every byte has been handed to the connection. */
  complete = false;
  /** What the source threw, which matters more than the broken connection that follows. */
  failure: { error: unknown } | undefined;

  constructor(
    private readonly open: () => UploadSource,
    readonly length: number | undefined,
    private readonly onSent?: (chunk: Uint8Array) => void,
  ) {}

  /** The chunks are piped, which would not tell when each has left. */
  watch(request: ClientRequest): void {
    const { onSent } = this;
    const write = request.write.bind(request);
    if (onSent) request.write = (chunk: Uint8Array) => write(chunk, (error) => error || onSent(chunk));
  }

  /**
   * The source is opened only once there is a connection, so that it is still whole for another DataNode.
   * The watchdog rests while the source is awaited: a slow pipe is not the server's fault.
   */
  async *chunks(connection: Promise<void>, watchdog: Watchdog): AsyncGenerator<Uint8Array> {
    await connection;
    let seen = 0;
    let last: Uint8Array | undefined;
    for await (const chunk of this.#guarded(watchdog)) {
      seen += chunk.length;
      if (this.length !== undefined && seen > this.length) break;
      // With a stated length the last byte ends the request, so it waits until the source has ended well.
      if (seen === this.length) last ??= chunk;
      else yield chunk;
    }
    if (this.length !== undefined && seen !== this.length) {
      this.failure = { error: new MrhError('the data changed size while it was being sent', { code: 'ESTALE' }) };
      throw this.failure.error;
    }
    this.complete = true;
    if (last) yield last;
  }

  async *#guarded(watchdog: Watchdog): AsyncGenerator<Uint8Array> {
    try {
      watchdog.rest();
      const source = this.open();
      for await (const chunk of source instanceof Uint8Array ? [source] : source) {
        for (let start = 0; start < chunk.length; start += SLICE) {
          watchdog.watch();
          yield chunk.subarray(start, start + SLICE);
        }
        watchdog.rest();
      }
      watchdog.watch();
    } catch (error) {
      this.failure = { error };
      throw error;
    }
  }
}
