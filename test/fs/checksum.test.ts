import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compositeChecker, computeChecksum } from '../../src/fs/checksum';
import { ChunkSummer, CRCS } from '../../src/fs/chunk-crcs';
import { noise, streamOf } from './helpers';

it('gives the checksums that HDFS is known to give', async () => {
  expect((await computeChecksum(streamOf(Buffer.from('bar\n')))).value.slice(24)).toBe(
    '27c076e4987344253650d3335a5d08ce',
  );
  expect(await computeChecksum(streamOf(Buffer.alloc(0)))).toEqual({
    algorithm: 'MD5-of-0MD5-of-0CRC32',
    value: `${'0'.repeat(24)}70bc8f4b72a86921468bf8e8441dce51`,
  });
  const checker = compositeChecker({ algorithm: 'COMPOSITE-CRC32C', value: 'e3069283' })!;
  const verdicts = ['1234', '56789'].map((text) => {
    checker.update(Buffer.from(text));
    return checker.passes();
  });
  expect(verdicts).toEqual([false, true]);
});

it("sums each chunk as the CRC library does, for any of a cluster's rules and wherever the bytes are cut", () => {
  const bytes = noise(100_000);
  const rule = fc.record({
    crc: fc.constantFrom('CRC32', 'CRC32C'),
    bytesPerChunk: fc.constantFrom(4, 510, 512, 4096),
  });
  const property = fc.property(rule, fc.nat(bytes.length), ({ crc, bytesPerChunk }, cut) => {
    const batches: Buffer[] = [];
    const summer = new ChunkSummer({ crc, bytesPerChunk }, (sums) => batches.push(Buffer.from(sums)));
    summer.update(bytes.subarray(0, cut));
    summer.update(bytes.subarray(cut));
    summer.flush();
    const expected = Buffer.alloc(4 * Math.ceil(bytes.length / bytesPerChunk));
    for (let i = 0; i < expected.length / 4; i++) {
      expected.writeUInt32BE(CRCS[crc](bytes.subarray(i * bytesPerChunk, (i + 1) * bytesPerChunk)), 4 * i);
    }
    expect(Buffer.concat(batches).equals(expected)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

it('does not depend on how the bytes are cut up on their way', () => {
  const property = fc.asyncProperty(fc.nat(20_000), fc.integer({ min: 1, max: 3000 }), async (size, step) => {
    const bytes = noise(size);
    expect(await computeChecksum(streamOf(bytes, step), 2048)).toEqual(await computeChecksum(streamOf(bytes), 2048));
  });
  return fc.assert(property, { seed: 1 });
});
