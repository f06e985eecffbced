import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ShapedJson } from '../../src/task/records/json-shapes';

const SLOW = Symbol('read by the general parser');

/** A reader that has seen `sample` often. Its `read` gives SLOW for a record that fits no shape. */
function taughtWith(...samples) {
  let isSlow = false;
  const reader = new ShapedJson((json) => {
    isSlow = true;
    return JSON.parse(json);
  });
  for (let i = 0; i < 1500 * samples.length; i++) reader.parse(samples[i % samples.length]);
  return (json) => {
    isSlow = false;
    try {
      const value = reader.parse(json);
      return isSlow ? SLOW : value;
    } catch {
      return SLOW;
    }
  };
}

it('reads a record of a known shape as JSON.parse does, and leaves all else to the general parser', () => {
  const record = (a, b) => `{"a": ${a}, "in":{"list":[${b},1],"none":{}}}`;
  const read = taughtWith(record('1', '"x"'));
  const plain = ['0', '-0', '12', '999999999999999', '-1.5e-3', '1E400', '0.1', 'true', 'false', 'null', '""'];
  for (const token of [...plain, '"null"', '"é😀, and a good deal more"']) {
    expect(read(record(token, token))).toStrictEqual(JSON.parse(record(token, token)));
  }
  const broken = ['01', '1.', '.5', '+1', '-', '1e', 'nul', '"\t"', '"a"b"', '', '1,"b":2'];
  for (const token of [...broken, '9007199254740993', '"\\n"', '"\\""', '[]', '{}']) {
    expect(read(record(token, '1')), token).toBe(SLOW);
  }
  expect(read(`${record('1', '1')}x`)).toBe(SLOW);
});

it('learns shapes that take turns', () => {
  const read = taughtWith('{"id":1}', '{"name":"a"}', '[1,"b"]');
  expect(['{"id":2}', '{"name":null}', '["c",3]'].map(read)).toEqual([{ id: 2 }, { name: null }, ['c', 3]]);
});

it('takes any name as a name', () => {
  const name = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.constantFrom('__proto__', '7', '\u2028', '\ud800'));
  const property = fc.property(fc.uniqueArray(name, { maxLength: 4 }), (names) => {
    const json = JSON.stringify(Object.fromEntries(names.map((each, index) => [each, { [each]: index }])));
    expect(JSON.stringify(taughtWith(json)(json))).toBe(json);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
