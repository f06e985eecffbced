import { describe, expect, it } from 'vitest';
import { csv, job } from '../../src/job';
import { runJob } from '../../src/testing';
import { failureOf } from '../support/jobs';

const words = (options = {}) =>
  job('test', options).map((line, emit) => {
    for (const word of line.split(' ')) emit(word, 1);
  });
const add = (a, b) => a + b;

describe('steps', () => {
  it('writes a map-only job in input order, to part-m files', async () => {
    expect((await runJob(words(), ['b a', 'b'])).files).toEqual({ 'part-m-00000': 'b\t1\na\t1\nb\t1\n' });
  });

  it('leaves one value for each key when combine has no reduce', async () => {
    expect((await runJob(words().combine(add), ['b a b'])).files).toEqual({ 'part-r-00000': 'a\t1\nb\t2\n' });
  });

  it('starts a new step at a map or a reduce that follows a reduce', async () => {
    const histogram = words()
      .combine(add)
      .map((word, count, emit) => emit(count, word))
      .reduce((count, all, emit) => emit([...all].length, count))
      .reduce((size, counts, emit) => emit(size, [...counts].sort()));
    expect(histogram.definition.steps).toHaveLength(3);
    expect((await runJob(histogram, ['a a b c d d d'])).output).toEqual([
      [1, [2, 3]],
      [2, [1]],
    ]);
  });

  it('leaves a job unchanged when it is extended', async () => {
    const base = words();
    base.combine(add);
    expect((await runJob(base, ['a a'])).output).toHaveLength(2);
  });

  it("lets a step fix its reducers against the run's option", async () => {
    const twoSteps = words()
      .combine(add)
      .map((word, count, emit) => emit(word, count))
      .reduce((word, _counts, emit, task) => emit(word, task.file), { reducers: 2 });
    expect(Object.keys((await runJob(twoSteps, ['a b'], { reducers: 5 })).files)).toEqual([
      'part-r-00000',
      'part-r-00001',
    ]);
  });

  it('runs setup and finish once in a task, and awaits async callbacks in order', async () => {
    const pause = () => new Promise((resolve) => setTimeout(resolve, 1));
    const stateful = job('test')
      .map({
        async setup(emit) {
          await pause();
          const seen = [];
          return {
            async each(line) {
              await pause();
              seen.push(line);
            },
            async finish() {
              await pause();
              emit('lines', seen);
            },
          };
        },
      })
      .reduce(async (key, values, emit) => {
        await pause();
        emit(key, [...values]);
      });
    expect((await runJob(stateful, { a: ['1', '2'], b: ['3'] })).output).toEqual([['lines', [['1', '2', '3']]]]);
  });

  it('tells a mapper which file it is reading', async () => {
    const byFile = job('test').map((line, emit, task) => emit(task.file, line));
    expect((await runJob(byFile, { a: 'no last newline', b: 'x\n' })).files['part-m-00000']).toBe(
      'a\tno last newline\nb\tx\n',
    );
  });

  it.each([
    ['asc', ['', 'a', 'ab', 'b']],
    ['desc', ['b', 'ab', 'a', '']],
  ])('sorts values %s', async (direction, expected) => {
    const sorted = job('test')
      .map((line, emit) => emit('k', line))
      .sortValues((value) => value, direction)
      .reduce((key, values, emit) => emit(key, [...values]));
    expect((await runJob(sorted, ['ab', '', 'b', 'a'])).output).toEqual([['k', expected]]);
  });
});

describe("a reducer's values", () => {
  it('skips those that are not read', async () => {
    const first = words().reduce((word, [count], emit) => emit(word, count));
    expect((await runJob(first, ['a a a b b'])).files['part-r-00000']).toBe('a\t1\nb\t1\n');
  });

  it.each([
    ['a second pass', (_key, values) => void [...values, ...values], /can be read only once/],
    ['length', (_key, values) => values.length, /a stream, with no length/],
    ['an index', (key, values, emit) => emit(key, `${values[0]}`), /no index/],
    [
      'for…in',
      (key, values, emit) => {
        for (const value in values) emit(key, value);
      },
      /for \(const value of values\)/,
    ],
    ['a result that comes through a promise', async (_key, values) => [...values], /returned a result/],
    ['state on the task', (_key, _values, _emit, task) => Object.assign(task, { seen: 1 }), /cannot set task.seen/],
  ])('refuses %s', async (_name, reducer, message) => {
    expect(await failureOf(runJob(words().reduce(reducer), ['a']))).toMatch(message);
  });

  it('refuses values that were kept from an earlier key', async () => {
    let kept;
    const stale = words().reduce((_key, values) => {
      if (kept) [...kept].pop();
      kept = values;
    });
    expect(await failureOf(runJob(stale, ['a b']))).toMatch(/values are gone/);
  });
});

it('keeps an object without a prototype so, through combine, the shuffle and the next step', async () => {
  const bare = (fields) => Object.assign(Object.create(null), fields);
  const merge = (a, b) => {
    for (const word in b.counts) a.counts[word] = (a.counts[word] ?? 0) + b.counts[word];
    return a;
  };
  const counting = job('test')
    .map((line, emit) => emit('k', { counts: bare({ [line]: 1 }), rest: [bare({}), '{~}', 1n] }))
    .combine(merge)
    .map((key, value, emit) => emit(key, value))
    .reduce((key, [value], emit) => emit(key, [value, ['toString' in value.rest[0], 'toString' in value]]));
  expect((await runJob(counting, ['a', 'constructor', 'constructor'])).files['part-r-00000']).toBe(
    'k\t[{"counts":{"a":1,"constructor":2},"rest":[{},"{~}",1]},[false,true]]\n',
  );
});

describe('what cannot make the trip unchanged', () => {
  const cycle = [];
  cycle.push(cycle);
  const emitting = (key, value) => job('test').map((_line, emit) => emit(key, value));
  const endings = {
    'a file': (start) => start,
    'the shuffle': (start) => start.reduce(() => {}),
    combine: (start) => start.combine((a) => a).reduce(() => {}),
  };

  describe.each(Object.entries(endings))('on its way to %s', (_name, end) => {
    it.each([
      ['k', undefined, /cannot emit undefined/],
      ['k', Number.NaN, /cannot emit NaN/],
      ['k', { at: new Date() }, /cannot emit an instance of Date/],
      ['k', [new Map()], /cannot emit an instance of Map/],
      ['k', new Array(2), /cannot emit undefined/],
      ['k', cycle, /contains itself/],
      [null, 1, /cannot use null as a key/],
      [Infinity, 1, /cannot use Infinity as a key/],
      [[['a']], 1, /cannot use an array that holds/],
      ['😀'[0], 1, /half a surrogate pair/],
    ])('refuses case %#', async (key, value, message) => {
      expect(await failureOf(runJob(end(emitting(key, value)), ['x']))).toMatch(message);
    });
  });

  it('refuses keys of two shapes, within a task and across tasks', async () => {
    const mixed = job('test')
      .map((line, emit) => emit(JSON.parse(line), 1))
      .combine(add);
    const message = /one shape, but there are both number and string/;
    expect(await failureOf(runJob(mixed, ['1', '"1"']))).toMatch(message);
    const properties = { 'mapreduce.input.fileinputformat.split.maxsize': '100' };
    expect(await failureOf(runJob(mixed, { a: '1', b: '"1"' }, { properties }))).toMatch(message);
  });

  it('copies a value, so that combine may change it and the mapper may reuse it', async () => {
    const pair = [0];
    const reusing = job('test')
      .map((line, emit) => {
        pair[0] = Number(line);
        emit('k', pair);
      })
      .combine((a, b) => Object.assign(a, [a[0] + b[0]]));
    expect((await runJob(reusing, ['1', '2', '4'])).output).toEqual([['k', [7]]]);
  });

  it('names the key when combine fails, even if the mapper catches the error', async () => {
    const swallowing = job('test')
      .map((_line, emit) => {
        try {
          for (let i = 0; i < 1000; i++) emit('k', 1);
        } catch {}
      })
      .combine(() => undefined);
    expect(await failureOf(runJob(swallowing, ['x']))).toMatch(/combine returned undefined[\s\S]*key: +"k"/);
  });

  it('refuses a generator', async () => {
    const generator = job('test').map(function* (line) {
      yield [line, 1];
    });
    expect(await failureOf(runJob(generator, ['x']))).toMatch(/Call emit\(key, value\) in place of yield/);
  });
});

describe('params and counters', () => {
  const echo = job('test', { params: { n: 1, on: false, s: 'x' } }).map((_line, emit, task) =>
    emit('p', { ...task.params }),
  );

  it('gives a value the type of its default', async () => {
    const { output } = await runJob(echo, ['x'], { params: { n: '2.5', on: 'true', s: '007' } });
    expect(output).toEqual([['p', { n: 2.5, on: true, s: '007' }]]);
  });

  it.each([
    [{ n: '' }, /n must be a number/],
    [{ n: '9007199254740993' }, /n must be a number, of at most 2\^53/],
    [{ on: 'yes' }, /on must be true or false/],
    [{ constructor: '1' }, /no parameter "constructor"\nIts parameters are: n, on, s/],
  ])('refuses %j', async (params, message) => {
    expect(await failureOf(runJob(echo, ['x'], { params }))).toMatch(message);
  });

  it('adds up counters of any name across steps', async () => {
    const counting = job('test')
      .map((line, emit, task) => {
        task.count(line, line);
        emit(line, 1);
      })
      .map((key, _value, _emit, task) => task.count(key, key, 10));
    const { counters } = await runJob(counting, ['a,b', '__proto__', 'a,b']);
    expect(
      Object.entries(counters)
        .map(([group, counts]) => [group, Object.entries(counts)])
        .sort(),
    ).toEqual([
      ['__proto__', [['__proto__', 11]]],
      ['a,b', [['a,b', 22]]],
    ]);
  });
});

it.each([
  [() => job('test', { reducer: 2 }), /no option "reducer"/],
  [() => job('test', { reducers: 1.5 }), /reducers of job\(\) must be a whole number/],
  [() => job('test', { inputFormat: csv }), /must be text\(\), csv\(\)/],
  [() => job('test').reduce(() => {}), /must start with map/],
  [() => job('test', { inputs: { a: {} } }).map(() => {}), /needs a mapper for each/],
  [() => job('test', { inputs: { a: {} } }).mapInputs({ b() {} }), /no input named "b"/],
  [() => csv({ separator: '::' }), /one ASCII character/],
])('refuses the misbuilt job %#', (build, message) => {
  expect(build).toThrow(message);
});
