/**
 * A Node stream does not wait for its reader: a child's output is dropped when the child exits, readline's lines when
 * nobody listens, and an error that nobody hears ends the process. A write asks the server first, so it takes hold at once.
 */
import { Readable } from 'node:stream';
import { usageError } from '../base/errors';
import { fromSystemError } from './errors';
import type { CallOptions, Content } from './file-system';

/** Sources that give their chunks only once, and have been handed to a write. */
const taken = new WeakSet<object>();

/** Call it before the first `await`. As in a pipeline, a stream is destroyed once `use` has ended. */
export async function holding<Given extends Content | undefined, Result>(
  content: Given,
  options: CallOptions = {},
  use: (content: Given | AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  if (content instanceof Held || !(Symbol.asyncIterator in Object(content))) return use(content);
  const held = new Held(content as AsyncIterable<Uint8Array>, options);
  try {
    return await use(held);
  } finally {
    held.close();
  }
}

/** A source whose first chunk has been asked for, so that a generator already listens to the stream that it reads. */
export class Held<Chunk> implements AsyncIterable<Chunk> {
  /** A Node stream gives its chunks away, but a generator may fill the same buffer again. */
  readonly lendsChunks: boolean;
  readonly #stream: Readable | undefined;
  readonly #iterator: AsyncIterator<Chunk>;
  #first: Promise<IteratorResult<Chunk>> | undefined;
  readonly #signal: AbortSignal | undefined;
  #interrupt = (_reason: unknown) => {};
  readonly #onAbort = () => this.#interrupt(this.#signal?.reason);

  constructor(source: AsyncIterable<Chunk>, { signal }: CallOptions) {
    this.#stream = source instanceof Readable ? source : undefined;
    if (this.#stream?.readableEnded) {
      throw usageError('the stream has already ended', 'Pass it on as soon as it is made, with no await in between.');
    }
    if (taken.has(source)) throw usedError();
    this.#iterator = source[Symbol.asyncIterator]();
    if (this.#stream || 'next' in source || 'getReader' in source) taken.add(source);
    this.lendsChunks = !this.#stream;
    this.#stream?.on('error', ignore);
    this.#first = Promise.resolve(this.#iterator.next());
    this.#first.catch(ignore);
    this.#signal = signal;
    signal?.addEventListener('abort', this.#onAbort);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk> {
    const first = this.#first;
    if (!first) throw usedError();
    this.#first = undefined;
    try {
      for (let next = first; ; next = this.#iterator.next()) {
        const { done, value } = await new Promise<IteratorResult<Chunk>>((resolve, reject) => {
          this.#interrupt = reject;
          Promise.resolve(next).then(resolve, reject);
          this.#signal?.throwIfAborted();
        });
        if (done) return;
        yield value;
      }
    } catch (error) {
      const stream = this.#stream;
      throw stream
        ? fromSystemError(`read ${'path' in stream && stream.path ? stream.path : 'the stream'}`, error)
        : error;
    }
  }

  /** Does not wait, since the source may be blocked on input that never comes. */
  close(): void {
    this.#signal?.removeEventListener('abort', this.#onAbort);
    this.#stream?.destroy();
    Promise.resolve(this.#iterator.return?.()).catch(ignore);
  }
}

function usedError() {
  return usageError('the stream has been given to a write before', 'Make a new one for each write and each retry.');
}

function ignore(): void {}
