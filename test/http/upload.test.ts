import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { KiB, MiB } from '../../src/base/units';
import { Upload } from '../../src/http/upload';
import { Watchdog } from '../../src/http/watchdog';
import { fingerprint, noise } from '../fs/helpers';

const BYTES = noise(20 * MiB);

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** Sends copies of BYTES' parts, each of which is wiped once it is reported as sent. Loopback cannot be this slow. */
async function sendAt(bytesPerSecond, buffered = 0) {
  const writes = [];
  let seen = 0;
  const link = new Writable({
    write(bytes, _encoding, done) {
      seen += bytes.length;
      const milliseconds = seen <= buffered ? 0 : (1000 * bytes.length) / bytesPerSecond;
      setTimeout(() => done(void writes.push(Buffer.from(bytes))), milliseconds);
    },
  });
  async function* source() {
    for (let at = 0; at < BYTES.length; at += MiB) yield Buffer.from(BYTES.subarray(at, at + MiB));
  }
  const wiped = [];
  const watchdog = new Watchdog(60_000, () => link.destroy(new Error('silent')));
  void new Upload(source, undefined, (chunk) => wiped.push(chunk.fill(0))).sendOn(link, watchdog);
  await Promise.all([finished(link).finally(() => watchdog.stop()), vi.advanceTimersByTimeAsync(36_000_000)]);
  expect([fingerprint(Buffer.concat(writes)), wiped.length]).toEqual([fingerprint(BYTES), 20]);
  return Math.max(...writes.map(({ length }) => length));
}

it('takes a link of 2 KiB/s for slow, not for silent', async () => {
  expect(await sendAt(2 * KiB)).toBe(64 * KiB);
});

it('is not misled by a buffer that takes the first 4 MiB at once', async () => {
  expect(await sendAt(5 * KiB, 4 * MiB)).toBeLessThanOrEqual(256 * KiB);
});

it('writes whole buffers to a quick link', async () => {
  expect(await sendAt(100 * MiB)).toBe(MiB);
});

it('closes its source when the request is cut while it waits', async () => {
  const link = new Writable({ write: () => link.destroy() });
  let isClosed = false;
  async function* source() {
    try {
      for (;;) yield BYTES;
    } finally {
      isClosed = true;
    }
  }
  const upload = new Upload(source, undefined);
  await upload.sendOn(link, new Watchdog(0, () => {}));
  expect([isClosed, upload.complete, link.writableEnded]).toEqual([true, false, false]);
});
