/** A request's body. Ending it tells a DataNode that the file is whole, so it ends only when its source did. */
import type { Writable } from 'node:stream';
import { MrhError } from '../base/errors';
import { KiB, MiB } from '../base/units';
import type { Watchdog } from './watchdog';

export type UploadSource = Uint8Array | AsyncIterable<Uint8Array>;

/** Only a finished write shows the watchdog progress, so writes are long only while the link takes them quickly. */
const LEAST_SLICE = 64 * KiB;
const MOST_SLICE = MiB;
const QUICK_MILLISECONDS = 250;
/** A slice is this share of what has just gone quickly, since the system's buffer takes some MiB at once on any link. */
const SLICES_PER_QUICK_RUN = 16;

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

  /** Call once there is a connection. Until then the source stays unopened, and so whole for another DataNode. */
  async sendOn(request: Writable, watchdog: Watchdog): Promise<void> {
    try {
      await this.#send(request, watchdog);
    } catch (error) {
      this.failure = { error };
      request.destroy(error as Error);
    }
  }

  /** The watchdog rests while the source is awaited: a slow pipe is not the server's fault. */
  async #send(request: Writable, watchdog: Watchdog): Promise<void> {
    const { length, onSent } = this;
    let wake = () => {};
    request.on('drain', () => wake()).on('close', () => wake());
    let quickBytes = 0;
    let seen = 0;
    let last: Uint8Array | undefined;
    watchdog.rest();
    const source = this.open();
    for await (const chunk of source instanceof Uint8Array ? [source] : source) {
      if (seen + chunk.length > (length ?? Infinity)) throw changedSize();
      for (let start = 0; start < chunk.length && !request.destroyed; ) {
        const sliceBytes = Math.min(Math.max(Math.floor(quickBytes / SLICES_PER_QUICK_RUN), LEAST_SLICE), MOST_SLICE);
        const slice = chunk.subarray(start, start + sliceBytes);
        start += slice.length;
        seen += slice.length;
        // With a stated length the last byte ends the request, so it waits until the source has ended well.
        if (seen === length) last = slice;
        else if (!request.write(slice, start < chunk.length ? undefined : (error) => error || onSent?.(chunk))) {
          const began = performance.now();
          watchdog.watch();
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
          quickBytes = performance.now() - began < QUICK_MILLISECONDS ? quickBytes + slice.length : 0;
        }
      }
      if (request.destroyed) return;
      watchdog.rest();
    }
    if (seen < (length ?? 0)) throw changedSize();
    this.complete = true;
    watchdog.watch();
    request.end(last);
  }
}

function changedSize(): MrhError {
  return new MrhError('the data changed size while it was being sent', { code: 'ESTALE' });
}
