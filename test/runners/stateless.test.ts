import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { evaluateBundle } from '../../src/bundle/evaluate';
import { loadJob } from '../../src/bundle/load';
import { isStateless } from '../../src/runners/local/stateless';
import { jobFile, runOn } from '../support/jobs';
import { mrhOk, ROOT } from '../support/mrh';

async function verdictOn(file) {
  const { inputs, steps } = evaluateBundle((await loadJob({ job: file })).bundle).job;
  const callbacks = [...Object.values(inputs), ...steps].flatMap((part) => [
    part.mapper,
    part.combiner,
    part.order?.by,
    part.reducer,
  ]);
  return isStateless(callbacks.filter((callback) => typeof callback === 'function'));
}

const BESIDE = {
  'counter.ts': 'let n = 0; export const next = () => n++; export const twice = (text) => text + text;',
  'node_modules/ids/index.js': 'let id = 0; exports.next = () => ++id;',
};
const mapping = (top, body) => jobFile(`${top};\nexport default job('j').map((line, emit) => { ${body} });`, BESIDE);

it.each([
  ['let n = 0', 'emit(line, ++n)'],
  ['let n = 0; globalThis.nextId = () => ++n', 'emit(line, nextId())'],
  ['let n = 0', 'emit(line, n += 2)'],
  ['let 计数 = 0', 'emit(line, 计数++)'],
  ['let header', 'header ??= line; emit(header, 1)'],
  ['let a = "", b = ""', '[a, b] = [line, a]; emit(b, 1)'],
  ['let last = 0', 'emit(line, last); ({ length: last } = line)'],
  ['let last = ""', 'emit(last, 1); [[last]] = [line]'],
  ['let last = ""', 'emit(last, 1); [{ 0: last }, line] = [line, line]'],
  ['let last = []', 'emit(line, last.length); [...last] = line'],
  ['let last = ""', 'emit(last, 1); for (last of line);'],
  ['const seen = new Set()', 'if (!seen.has(line)) emit(line, 1); seen.add(line)'],
  ['const seen = new Set(); const add = (set, x) => set.add(x).size', 'emit(line, add(seen, line))'],
  ['const lists = new Map([["a", []]])', 'emit(line, lists.get("a").push(1))'],
  ['const all = []', 'emit(line, all.length++)'],
  ['const state = { n: 0 }', 'emit(line, state.n++)'],
  ['const state = Object.freeze({ all: [] })', 'emit(line, state.all.push(1))'],
  ['const WORD = /\\w/g', 'emit(line, Number(WORD.test(line)))'],
  ['const next = (() => { let n = 0; return () => n++; })()', 'emit(line, next())'],
  ['function next() { return (next.n = (next.n ?? 0) + 1); }', 'emit(line, next())'],
  ['const ids = (function* () { for (let n = 0; ; ) yield n++; })()', 'emit(line, ids.next().value)'],
  ['class Ids { n = 0; next = () => this.n++; }; const { next } = new Ids()', 'emit(line, next())'],
  ['const all = []; const push = all.push.bind(all)', 'emit(line, push(1))'],
  ['import { next } from "./counter"', 'emit(line, next())'],
  ['import { next } from "ids"', 'emit(line, next())'],
  ['', 'emit(line, globalThis.n = (globalThis.n ?? 0) + 1)'],
])('finds the state in: %s; %s', async (top, body) => {
  expect(await verdictOn(mapping(top, body))).toBe(false);
});

it.each([
  ['const LEAST = Number("3")', 'if (line.length >= LEAST && LEAST !== 4) emit(line, LEAST)'],
  ['const STOP = new Set(["a"])', 'if (!STOP.has(line)) emit(line, STOP.size)'],
  ['const RATES = new Map([["a", 1]])', 'emit(line, RATES.get(line))'],
  ['const RATES = Object.freeze({ a: 1 })', 'emit(line, RATES[line])'],
  ['const WORD = /\\w+/g, GAP = /\\s/', 'if (GAP.test(line)) for (const word of line.match(WORD)) emit(word, 1)'],
  ['function depth(n) { return n ? depth(n - 1) + 1 : 0; }', 'console.log(line); emit(line, depth(2))'],
  ['import { twice } from "./counter"', 'emit(twice(line), 1)'],
  ['import { hash } from "node:crypto"; import path from "path"', 'emit(hash("md5", path.basename(line)), 1)'],
])('finds none in: %s; %s', async (top, body) => {
  expect(await verdictOn(mapping(top, body))).toBe(true);
});

it("finds none in the templates' and the benchmarks' functions", async () => {
  const files = ['templates/jobs', 'bench/jobs'].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).flatMap((name) => (name.includes('.test.') ? [] : join(ROOT, folder, name))),
  );
  for (const file of files) expect([file, await verdictOn(file)]).toEqual([file, true]);
});

it('gives a job with variables at its top the answer of undivided tasks', async () => {
  const job = jobFile(`const seen = new Set(); let rank = 0;
    export default job('firsts')
      .map((line, emit) => { if (!seen.has(line)) emit(line, 1); seen.add(line); })
      .reduce((key, values, emit) => emit(key, [rank++, [...values].length]));`);
  const keys = Array.from({ length: 1000 }, (_, i) => String(1000 + i));
  const input = `${keys.join('\n')}\n`.repeat(2);
  const { files } = await runOn(job, { input }, { properties: { 'mrh.buffer.bytes': '2000' } });
  expect(files).toEqual({ 'part-r-00000': keys.map((key, rank) => `${key}\t[${rank},1]\n`).join('') });
});

it('shows no task the globals of another', async () => {
  const job = jobFile(`const next = () => (globalThis.n = (globalThis.n ?? 0) + 1);
    export default job('globals').map((line, emit) => emit(next(), 0)).reduce((key, _, emit) => emit(key, next()));`);
  expect((await runOn(job, { input: 'a' })).files).toEqual({ 'part-r-00000': '1\t1\n' });
});

it.skipIf(availableParallelism() < 2)('divides a job without state among threads', async () => {
  const job = jobFile(`import { threadId } from 'node:worker_threads';
    export default job('threads').map((line, emit) => emit(threadId, 1)).combine((a) => a);`);
  const { stdout } = await mrhOk(['run', job, '-D', 'mrh.buffer.bytes=2000'], { stdin: 'a\n'.repeat(100_000) });
  expect(stdout.trim().split('\n').length).toBeGreaterThan(1);
});
