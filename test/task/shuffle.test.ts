import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ShuffleBuffer } from '../../src/task/shuffle/buffer';
import { mergeRuns } from '../../src/task/shuffle/merge';

/** Keys that tie to every depth, with the lowest and highest bytes that one can hold. */
const key = fc.string({ unit: fc.constantFrom('a', '\x0b', '\xff', 'abcd', 'x'.repeat(130)), maxLength: 5 });
const keyOf = (line) => line.slice(0, line.indexOf('\t'));
const byKey = (a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b));
const linesOf = (chunks) => Buffer.concat(chunks).toString('latin1').split('\n').slice(0, -1);

function sortedRuns(lines, budget) {
  const runs = [[]];
  const sink = {
    sorted: true,
    write: (_, chunk) => runs.at(-1).push(Buffer.from(chunk)),
    endBatch: () => runs.push([]),
  };
  const buffer = new ShuffleBuffer(sink, 1, budget);
  for (const line of lines) {
    buffer.startLine().append(Buffer.from(line, 'latin1'));
    buffer.endLine();
  }
  buffer.flush();
  return runs;
}

it('sorts thousands of lines by their keys, stably, and merges the runs', () => {
  const property = fc.property(fc.array(key, { minLength: 3000, maxLength: 6000 }), (keys) => {
    const lines = keys.map((each, index) => `${each}\t${index}`);
    const expected = lines.toSorted(byKey);
    expect(linesOf(sortedRuns(lines, 2 ** 24).flat())).toEqual(expected);

    const read = mergeRuns(sortedRuns(lines, 40_000).map((run) => () => run.shift()));
    const chunks = [];
    for (let chunk = read(); chunk; chunk = read()) chunks.push(Buffer.from(chunk));
    expect(linesOf(chunks).map(keyOf)).toEqual(expected.map(keyOf));
    expect(linesOf(chunks).sort()).toEqual(lines.toSorted());
  });
  fc.assert(property, { seed: 2, numRuns: 5, endOnFailure: true });
});
