/**
 * Reads a large body from the socket straight into large buffers. Node's own way copies each 64 KiB into new memory,
 * which costs more CPU than all else in a download. Node still parses the head, and all of an answer that has no length.
 */
import { Agent, type IncomingMessage } from 'node:http';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { filledPart, giveBack, takeBuffer } from '../base/buffers';

export class DirectBody {
  /** For one request, on a connection of its own. */
  readonly agent = Object.assign(new Agent(), { createConnection: (to: NetConnectOpts) => this.#connect(to) });
  #socket: Socket | undefined;
  #buffer = takeBuffer();
  #filled = 0;
  readonly #ready: Buffer[] = [];
  /** The answer, once its head is in, if its body can be taken. */
  #message: IncomingMessage | undefined;
  /** How much of the body is still to come, once the parser no longer sees it. */
  #missing: number | undefined;
  #wake = () => {};

  /** `onBytes` is called whenever some arrive, since a buffer can take long to fill. */
  constructor(private readonly onBytes: () => void) {}

  /** Must be called as the head is parsed, before anything reads the body. */
  onHead(message: IncomingMessage): void {
    if (message.statusCode === 200 && message.headers['content-length']) this.#message = message;
  }

  chunksOf(message: IncomingMessage): AsyncIterable<Buffer> {
    return this.#missing === undefined ? message : this.#chunks(message);
  }

  #connect(to: NetConnectOpts): Socket {
    const buffer = () => this.#buffer.subarray(this.#filled);
    const callback = (count: number) => (this.#missing === undefined ? this.#parse(socket, count) : this.#take(count));
    const socket: Socket = connect({ ...to, onread: { buffer, callback } });
    this.#socket = socket;
    return socket;
  }

  /** This and `#take` return whether the socket should read on. */
  #parse(socket: Socket, count: number): boolean {
    socket.emit('data', Buffer.from(this.#buffer.subarray(0, count)));
    const message = this.#message;
    if (!message || message.complete) return !socket.isPaused();
    this.#filled = (message.read() as Buffer | null)?.copy(this.#buffer) ?? 0;
    this.#missing = Number(message.headers['content-length']) - this.#filled;
    message.once('close', () => {
      this.#handOver();
      if (socket.destroyed) giveBack(this.#buffer);
    });
    return true;
  }

  #take(count: number): boolean {
    const missing = this.#missing ?? 0;
    this.onBytes();
    this.#filled += Math.min(count, missing);
    this.#missing = Math.max(missing - count, 0);
    if (this.#filled === this.#buffer.length || this.#missing === 0) this.#handOver();
    return this.#ready.length === 0;
  }

  #handOver(): void {
    if (this.#filled > 0) {
      this.#ready.push(filledPart(this.#buffer, this.#filled));
      this.#buffer = takeBuffer();
      this.#filled = 0;
    }
    this.#wake();
  }

  async *#chunks(message: IncomingMessage): AsyncGenerator<Buffer> {
    try {
      while (this.#missing !== 0 || this.#ready.length > 0) {
        const chunk = this.#ready.shift();
        if (this.#missing !== 0) this.#socket?.resume();
        if (chunk) yield chunk;
        else if (message.closed) throw message.errored ?? new Error('aborted');
        else {
          await new Promise<void>((resolve) => {
            this.#wake = resolve;
          });
        }
      }
    } finally {
      message.destroy();
    }
  }
}
