/** Calls back once a server has been silent for too long. Time spent waiting for our own side does not count. */
export class Watchdog {
  readonly #timer: NodeJS.Timeout | undefined;
  #watching = true;

  /** A limit of 0 means none. */
  constructor(limit: number, onSilence: () => void) {
    const longestTimer = 2 ** 31 - 1;
    if (limit > 0) this.#timer = setTimeout(() => this.#watching && onSilence(), Math.min(limit, longestTimer)).unref();
  }

  /** Starts the wait afresh. */
  watch(): void {
    this.#watching = true;
    this.heard();
  }

  /** Puts off the time-out, without ending a rest. */
  heard(): void {
    this.#timer?.refresh();
  }

  rest(): void {
    this.#watching = false;
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
