/**
 * A Node stream does not wait for its reader: a child's output is dropped when the child exits, readline's lines when
 * nobody listens, and an error that nobody hears ends the process. A write asks the server first, so it takes hold at once.
 */
import { Readable } from 'node:stream';
import { usageError } from '../base/errors';
import { KiB } from '../base/units';
import { fromSystemError } from './errors';
import type { CallOptions, Content } from './file-system';

/** Enough to get a generator past a header, to the stream that it reads. */
const READ_AHEAD = 256 * KiB;

/** Sources that give their chunks only once, and have been handed to a write. */
const taken = new WeakSet<object>();

type Chunks = AsyncIterable<unknown> | Iterable<unknown>;

/** Call it before the first `await`. As in a pipeline, a stream is destroyed once `use` has ended. */
export async function holding<Given extends Content | undefined, Result>(
  content: Given,
  options: CallOptions = {},
  use: (content: Given | AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  if (content instanceof Held || !(Symbol.asyncIterator in Object(content))) return use(content);
  const held = new Held(content, options);
  try {
    return await use(held);
  } finally {
    held.close();
  }
}

/** A stream, a generator or a list, as chunks of bytes that can be queued and kept. */
export class Held implements AsyncIterable<Uint8Array> {
  readonly #stream: Readable;
  readonly #isOwn: boolean;
  readonly #signal: AbortSignal | undefined;
  readonly #stop = () => this.#stream.destroy(this.#signal?.reason);

  constructor(source: unknown, { signal }: CallOptions) {
    const chunks: Chunks = Object(source);
    if (!(Symbol.asyncIterator in chunks || Symbol.iterator in chunks)) throw notBytes(source);
    if (source instanceof Readable && source.readableEnded) {
      throw usageError('the stream has already ended', 'Pass it on as soon as it is made, with no await in between.');
    }
    if (['pipe', 'next', 'getReader'].some((name) => name in chunks)) take(chunks);
    this.#isOwn = !(source instanceof Readable);
    this.#stream = source instanceof Readable ? source : readingAhead(bytesOf(chunks, { copy: true }));
    this.#stream.on('error', ignore).on('readable', ignore);
    this.#signal = signal;
    if (signal?.aborted) this.#stop();
    signal?.addEventListener('abort', this.#stop);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const stream = this.#stream;
    take(this);
    if (this.#isOwn) return yield* stream;
    try {
      yield* bytesOf(stream);
    } catch (error) {
      throw fromSystemError(`read ${'path' in stream && stream.path ? stream.path : 'the stream'}`, error);
    }
  }

  close(): void {
    this.#signal?.removeEventListener('abort', this.#stop);
    this.#stream.destroy();
  }
}

function take(source: object): void {
  if (!taken.has(source)) taken.add(source);
  else throw usageError('the stream has been given to a write before', 'Make a new one for each write and each retry.');
}

/** Unlike `Readable.from`, it does not wait for a generator that is blocked. */
function readingAhead(chunks: AsyncGenerator<Uint8Array>): Readable {
  return new Readable({
    highWaterMark: READ_AHEAD,
    read() {
      chunks.next().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    destroy(error, done) {
      chunks.return(undefined).catch(ignore);
      done(error);
    },
  });
}

/** Readable.from(['text']) and streams with an encoding give strings. `copy` is for buffers that may be filled again. */
async function* bytesOf(chunks: Chunks, { copy = false } = {}): AsyncGenerator<Uint8Array> {
  /** The first half of a surrogate pair, from the end of the last string. */
  let half = '';
  for await (const chunk of chunks) {
    if (typeof chunk === 'string') {
      const text = half + chunk;
      half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      if (text !== half) yield Buffer.from(text.slice(0, text.length - half.length));
    } else if (!(chunk instanceof Uint8Array)) throw notBytes(chunk);
    else if (chunk.length > 0) {
      if (half) yield Buffer.from(half);
      yield copy ? Buffer.from(chunk) : chunk;
      half = '';
    }
  }
  if (half) yield Buffer.from(half);
}

function notBytes(value: unknown) {
  const kind = value?.constructor?.name ?? String(value);
  return usageError(`cannot write a value of the type ${kind}`, 'Give text, a Buffer, or a stream of either.');
}

function ignore(): void {}
