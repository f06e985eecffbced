/**
 * A Node stream does not wait for its reader: a child's output is dropped when the child exits, and an
 * error that nobody listens to ends the process. A write asks the server first, so it takes hold at once.
 */
import { Readable } from 'node:stream';
import { usageError } from '../base/errors';
import { fromSystemError } from './errors';
import type { CallOptions, Content } from './file-system';

/** Call it before the first `await`. As in a pipeline, a stream is destroyed once `use` has ended. */
export async function holding<Given extends Content | undefined, Result>(
  content: Given,
  { signal }: CallOptions = {},
  use: (content: Given | AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  if (!(content instanceof Readable)) return use(content);
  if (content.readableEnded) {
    throw usageError('the stream has already ended', 'Pass it on as soon as it is made, with no await in between.');
  }
  const stop = () => content.destroy(signal?.reason);
  content.on('error', ignore).on('readable', ignore);
  signal?.addEventListener('abort', stop);
  try {
    return await use(new HeldStream(content));
  } finally {
    signal?.removeEventListener('abort', stop);
    content.destroy();
  }
}

export class HeldStream implements AsyncIterable<Uint8Array> {
  constructor(private readonly stream: Readable) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const { stream } = this;
    try {
      yield* stream;
    } catch (error) {
      throw fromSystemError(`read ${'path' in stream && stream.path ? stream.path : 'the stream'}`, error);
    }
  }
}

function ignore(): void {}
