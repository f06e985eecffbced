/** Large answers are read from the socket itself, which real daemons cannot be made to cut at a chosen byte. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { BUFFER_BYTES, giveBack } from '../../src/base/buffers';
import { serviceOf } from '../../src/http/service';
import { fingerprint, noise } from '../fs/helpers';
import { clusterOf, redirectsTo, serve, throws } from './servers';

const BYTES = noise(5 * BUFFER_BYTES + 7);
const head = (length: number) => Buffer.from(`HTTP/1.1 200 OK\r\nContent-Length: ${length}\r\n\r\n`);

async function open(listener, { idle = 10_000, signal = undefined } = {}) {
  const nameNode = await serve(redirectsTo((await serve(listener)).url));
  const service = serviceOf(clusterOf({ webhdfs: [nameNode.url] }), 'webhdfs');
  return (await service.send({ action: 'read', path: '/', isLarge: true, retry: 'never', idle, signal })).body;
}

/** Writes each piece to the socket by itself, and then falls silent. */
const sends =
  (pieces: Buffer[], pause = 5) =>
  async ({ socket }) => {
    for (const piece of pieces) await sleep(pause, socket.write(piece));
  };

/** Holds each chunk for a while before it copies it and gives it back. */
async function drain(body, pause = 0) {
  const copies: Buffer[] = [];
  try {
    for await (const chunk of body) {
      await sleep(pause);
      copies.push(Buffer.from(chunk));
      giveBack(chunk);
    }
    return { bytes: fingerprint(Buffer.concat(copies)) };
  } catch (error) {
    return { bytes: fingerprint(Buffer.concat(copies)), code: error.code };
  }
}

it.each([0, 10, BUFFER_BYTES, BYTES.length])('reads %i bytes wherever the head is cut, and no more', async (length) => {
  const whole = Buffer.concat([head(length), BYTES.subarray(0, length)]);
  for (const at of [5, head(length).length - 1, head(length).length, head(length).length + 3, whole.length]) {
    const body = await open(sends([whole.subarray(0, at), whole.subarray(at)]));
    expect(await drain(body, 2)).toEqual({ bytes: fingerprint(BYTES.subarray(0, length)) });
  }
});

it('reads an answer that has no length, and a refusal', async () => {
  const chunked = await open((_, response) => response.write(BYTES, () => response.end()));
  expect(await drain(chunked, 2)).toEqual({ bytes: fingerprint(BYTES) });
  await expect(open(throws('AccessControlException', 'not yours'))).rejects.toMatchObject({ code: 'EACCES' });
});

it('hands on what arrived before a cut or a silence, and then fails', async () => {
  const part = BYTES.subarray(0, BUFFER_BYTES + 100);
  const start = Buffer.concat([head(BYTES.length), part]);
  const bytes = fingerprint(part);
  expect(await drain(await open(({ socket }) => socket.end(start)))).toEqual({ bytes, code: 'ECONNRESET' });
  expect(await drain(await open(sends([start]), { idle: 1000 }))).toEqual({ bytes, code: 'ETIMEDOUT' });
});

it('takes neither a trickle nor a slow reader for silence', async () => {
  const drops = Array.from({ length: 30 }, () => Buffer.from('x'));
  const trickle = await open(sends([head(30), ...drops], 50), { idle: 1000 });
  expect(await drain(trickle)).toEqual({ bytes: fingerprint(Buffer.concat(drops)) });
  const two = BYTES.subarray(0, 2 * BUFFER_BYTES);
  expect(await drain(await open(sends([head(two.length), two]), { idle: 500 }), 700)).toEqual({
    bytes: fingerprint(two),
  });
});

it('stops when it is told to', async () => {
  const stop = new AbortController();
  const draining = drain(await open(sends([head(100)]), { signal: stop.signal }));
  stop.abort({ code: 'STOPPED' });
  expect(await draining).toMatchObject({ code: 'STOPPED' });
});
