import * as disk from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { ingest } from '../../src/ingest';
import { Content } from '../../src/ingest/files/content';
import { readTree, scratch } from '../support/scratch';
import { isSoak } from '../support/soak';
import { FINISHED, numbered, source } from './file-source';
import { linesIn } from './reading';

afterEach(() => vi.restoreAllMocks());

describe('a growing log', () => {
  it('gives its new lines, and its unfinished last line only once nobody writes it', async () => {
    const log = source({ 'app.log': 'one\ntw' });
    expect([await log.run(), await log.run()]).toEqual([{ 'app.log': 'one\n' }, {}]);
    const writer = disk.openSync(log.at('app.log'), 'a');
    disk.writeSync(writer, 'o\nthree');
    expect(await log.run(FINISHED)).toEqual({ 'app.log': 'two\n' });
    disk.closeSync(writer);
    expect(await log.run(FINISHED)).toEqual({ 'app.log': 'three\n' });
    log.append('app.log', '\r\nfour\n');
    expect(await log.run()).toEqual({ 'app.log': 'four\n' });
  });

  it.each([
    ['mv app.log app.log.1', 'app.log.1'],
    ['cp app.log app.log.1; : >app.log', 'app.log.1'],
    ['mv app.log app.log.1; gzip app.log.1', 'app.log.1'],
    ['gzip <app.log >app.log-20270105.gz; rm app.log', 'app.log-20270105'],
    ['gzip <app.log >app-2027-01-05.0.log.gz; rm app.log', 'app-2027-01-05.0.log'],
    ['mv app.log app.log.1; bzip2 app.log.1', 'app.log.1'],
    ['mv app.log app.log.1; xz app.log.1', 'app.log.1'],
    ['mv app.log app.log.1; zstd -q --rm app.log.1', 'app.log.1'],
  ])('is followed through "%s", though the source names only the live file', async (rotation, name) => {
    const log = source({ 'app.log': numbered(0, 300), 'other.log': 'no\n' }, 'app.log');
    await log.run();
    log.append('app.log', numbered(300, 600));
    log.shell(rotation);
    log.append('app.log', 'new\n');
    expect([await log.run(), await log.run()]).toEqual([{ [name]: numbered(300, 600), 'app.log': 'new\n' }, {}]);
  });

  it('is known under any new name, in an olddir, and through a link', async () => {
    const log = source({ 'a.log': 'a\n', 'b.log': 'b\n' });
    await log.run();
    log.shell('mv a.log anything; mkdir old; gzip <b.log >old/b.log.1.gz; rm b.log; ln -s anything current');
    expect(await log.run()).toEqual({});
  });

  it('takes each generation, although they all start alike or are alike', async () => {
    const log = source({ 'app.log': 'started\n' });
    await log.run();
    for (const text of ['started\n', 'started\nworking\n', 'started\n']) {
      log.shell('for n in 2 1; do [ ! -e app.log.$n.gz ] || mv app.log.$n.gz app.log.$((n+1)).gz; done');
      log.shell('mv app.log app.log.1; touch app.log; gzip app.log.1');
      log.append('app.log', text);
      expect(await log.run()).toEqual({ 'app.log': text });
    }
  });

  it('takes a copied generation that is nothing but the first line of all the others', async () => {
    const log = source({ 'app.log': 'started\n' });
    await log.run();
    for (const text of ['started\na\n', 'started\nb\n']) {
      log.shell('[ ! -e app.log.1 ] || mv app.log.1 app.log.2; cp app.log app.log.1');
      log.write('app.log', text);
      await log.run();
    }
    expect(await linesIn(log.to)).toEqual(['a', 'b', 'started', 'started', 'started']);
  });

  it('waits for a file that is being uploaded again, but not for a new one that merely starts alike', async () => {
    const log = source({ 'app.log': numbered(0, 300) });
    await log.run();
    log.write('app.log', numbered(0, 100));
    expect(await log.run()).toEqual({});
    log.append('app.log', numbered(100, 301));
    expect(await log.run()).toEqual({ 'app.log': 'line 300\n' });
    log.write('app.log', 'line 5\n');
    expect(await log.run()).toEqual({ 'app.log': 'line 5\n' });
  });

  it('skips the zeros that a writer without O_APPEND leaves after a truncation', async () => {
    const log = source();
    const writer = disk.openSync(log.at('app.log'), 'w');
    disk.writeSync(writer, numbered(0, 300));
    await log.run();
    log.shell('cp app.log app.log.1; : >app.log');
    disk.writeSync(writer, 'after\n');
    expect(await log.run()).toEqual({ 'app.log': 'after\n' });
    disk.closeSync(writer);
  });
});

describe('a log that is rotated to a name outside its family', () => {
  const ROTATIONS = [
    'gzip <app.log >app-$N.log.gz; rm app.log',
    '[ ! -e app-1.log ] || { gzip <app-1.log >app-$N.log.gz; rm app-1.log; }; mv app.log app-1.log',
    'mkdir 2027-0$N; gzip <app.log >2027-0$N/app-0$N-05-2027-1.log.gz; rm app.log',
    'mkdir -p 2027/0$N; mv app.log 2027/0$N/',
    'mkdir -p old; cp app.log old/app.log.$N; : >app.log',
    'mkdir -p ../archive; mv app.log ../archive/app.log-2027010$N; gzip ../archive/*$N',
  ];
  const rotate = (log: ReturnType<typeof source>, command: string, n = 1) => log.shell(`cd logs; N=${n}; ${command}`);
  const sorted = (count: number) => numbered(0, count).split('\n').slice(0, -1).sort();

  it.each(ROTATIONS.flatMap((command) => ['logs', 'logs/app.log'].map((pattern) => [command, pattern])))(
    'gives every line once through "%s" from %s, with two rotations between some runs',
    async (command, pattern) => {
      const log = source({ 'logs/app.log': numbered(0, 2) }, pattern);
      await log.run();
      for (let n = 1; n <= 5; n++) {
        log.append('logs/app.log', numbered(n * 4 - 2, n * 4));
        rotate(log, command, n);
        log.append('logs/app.log', numbered(n * 4, n * 4 + 2));
        if (n !== 1 && n !== 4) await log.run();
      }
      expect([await linesIn(log.to), await log.run()]).toEqual([sorted(22), {}]);
    },
  );

  it.each(['logs', 'logs/app.log'])('is known from %s by its content alone, once a KiB was taken', async (pattern) => {
    const log = source({ 'logs/app.log': numbered(0, 300) }, pattern);
    await log.run();
    log.append('logs/app.log', 'last\n');
    rotate(log, 'gzip <app.log >service-monday.log.gz; : >app.log');
    expect([await log.run(), await log.run()]).toEqual([{ 'service-monday.log': 'last\n' }, {}]);
  });

  it("is known by its content if it is named as Apache's are", async () => {
    const log = source({ access_log: numbered(0, 300) }, 'access_log');
    await log.run();
    log.shell('echo last >>access_log; mv access_log access_log.01Jan2027; : >access_log');
    expect(await log.run()).toEqual({ 'access_log.01Jan2027': 'last\n' });
  });

  it('is looked for again if its archive was half written, and is not deleted there', async () => {
    const log = source({ 'logs/app.log': 'a\n' }, 'logs/*.log');
    await log.run();
    rotate(log, 'rm app.log; mkdir ../old');
    log.write('old/app.log.1.gz', gzipSync('a\nb\n').subarray(0, 12));
    expect(await log.run()).toEqual({});
    log.write('old/app.log.1.gz', gzipSync('a\nb\n'));
    expect(await log.run({ ...FINISHED, delete: true })).toEqual({ 'old/app.log.1': 'b\n' });
    expect(Object.keys(readTree(log.folder))).toEqual(['old/app.log.1.gz']);
  });

  it('is not confused with its batches in a local destination, or with a file named like a dated folder', async () => {
    const log = source({ 'logs/app.log': numbered(0, 300), 'logs/2026': '' }, 'logs/app.log');
    const run = async () => (await ingest(log.at('logs/app.log'), { to: `file://${log.at('logs/out')}` })).records;
    await run();
    rotate(log, 'echo last >>app.log; mkdir 2027; mv app.log 2027/app-1.log; : >app.log');
    expect([await run(), await run()]).toEqual([1, 0]);
  });

  it('is known after it was seen renamed, and then compressed and renamed again', async () => {
    const log = source({ 'app.log': 'a\n' });
    await log.run();
    log.rename('app.log', 'app-1.log');
    await log.run();
    log.shell('gzip <app-1.log >app-2.log.gz; rm app-1.log');
    expect(await log.run()).toEqual({});
  });

  it('is followed into --old-dir', async () => {
    const [log, oldDir] = [source({ 'app.log': 'a\n' }), scratch()];
    await log.run({ oldDir });
    log.shell(`echo b >>app.log; mv app.log ${oldDir}/app.log.1`);
    expect(Object.values(await log.run({ oldDir }))).toEqual(['b\n']);
  });

  it("is reported when it is nowhere, and not mistaken for another's log that starts alike", async () => {
    const log = source({ 'logs/app-1.log': 'started\nnot mine\n' }, 'logs/app.log');
    await sleep(20);
    log.write('logs/app.log', 'started\n');
    await log.run();
    rotate(log, 'echo new >app.log; mkdir b; cp app-1.log b/app.log; cp app-1.log b/app.log.1');
    const onNote = vi.fn();
    expect(await log.run({ onNote })).toEqual({ 'app.log': 'new\n' });
    expect(onNote).toHaveBeenCalledWith(expect.stringMatching(/app.log was replaced.*--old-dir/));
  });
});

describe('a rotation that is under way', () => {
  it.each([3, 400])(
    'does not repeat the lines of a copy of %i lines that ends before what was taken',
    async (count) => {
      const log = source({ 'app.log': numbered(0, count) });
      log.copy('app.log', 'app.log.1');
      log.append('app.log', 'between the copy and the truncation\n');
      expect(Object.keys(await log.run(FINISHED))).toEqual(['app.log']);
      log.write('app.log', 'new\n');
      expect(await log.run(FINISHED)).toEqual({ 'app.log': 'new\n' });
      log.shell('mv app.log.1 app.log.2; gzip app.log.2');
      expect(await log.run(FINISHED)).toEqual({});
    },
  );

  it('waits for half a copy and half an archive', async () => {
    const text = numbered(0, 500);
    const log = source({ 'app.log': text });
    log.write('app.log.1', text.slice(0, 2000));
    expect(await log.run(FINISHED)).toEqual({ 'app.log': text });
    log.shell('cp app.log app.log.1; : >app.log');
    for (const length of [0, 100, undefined]) {
      log.write('app.log.1.gz', gzipSync(text).subarray(0, length));
      expect(await log.run(FINISHED)).toEqual({});
    }
    disk.rmSync(log.at('app.log.1'));
    expect(await log.run(FINISHED)).toEqual({});
  });

  it.each([true, false])('may truncate the log at any read of a run (log seen before: %s)', async (seen) => {
    for (let moment = 0, happened = true; happened; moment++) {
      const log = source({ 'app.log': numbered(0, 200) });
      if (seen) await log.run();
      log.append('app.log', numbered(200, 400));
      log.copy('app.log', 'app.log.1');
      let reads = 0;
      for (const method of ['bytes', 'chunks'] as const) {
        const original = Content.prototype[method];
        vi.spyOn(Content.prototype, method).mockImplementation(function (this: Content, start, end) {
          if (reads++ === moment) log.write('app.log', numbered(400, 900));
          return original.call(this, start, end);
        });
      }
      await log.run(FINISHED);
      vi.restoreAllMocks();
      happened = reads > moment;
      await log.run(FINISHED);
      expect(await linesIn(log.to), `read ${moment}`).toEqual(
        numbered(0, happened ? 900 : 400)
          .split('\n')
          .slice(0, -1)
          .sort(),
      );
    }
  });

  it('gives every line once, wherever runs fall among the steps of rotations', async () => {
    const step = fc.constantFrom('write', 'write', 'burst', 'run', 'run', 'rotate', 'rotate', 'rotate');
    const scheme = fc.record({ copies: fc.boolean(), compresses: fc.boolean() });
    const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), scheme, async (steps, how) => {
      const log = source({ 'app.log': '' });
      let [written, mayWrite] = [0, true];
      function* rotations() {
        for (let oldest = 0; ; oldest++) {
          const suffix = how.compresses ? '.gz' : '';
          for (let n = oldest; n > 0; n--) yield log.rename(`app.log.${n}${suffix}`, `app.log.${n + 1}${suffix}`);
          if (how.copies) {
            // Whatever is written between the copy and the truncation is lost to any reader.
            mayWrite = false;
            yield log.write('app.log.1', disk.readFileSync(log.at('app.log')).subarray(0, 30));
            yield log.copy('app.log', 'app.log.1');
            mayWrite = true;
            yield log.write('app.log', '');
          } else yield log.rename('app.log', 'app.log.1');
          log.append('app.log', '');
          if (!how.compresses) continue;
          const packed = gzipSync(disk.readFileSync(log.at('app.log.1')));
          for (const length of [15, undefined]) yield log.write('app.log.1.gz', packed.subarray(0, length));
          yield disk.rmSync(log.at('app.log.1'));
        }
      }
      const rotation = rotations();
      for (const step of [...steps, 'run']) {
        if (step === 'run') await log.run(FINISHED);
        else if (step === 'rotate') rotation.next();
        else if (mayWrite) {
          const count = step === 'burst' ? 200 : 2;
          log.append('app.log', numbered(written, written + count));
          written += count;
        }
      }
      expect(await linesIn(log.to)).toEqual(numbered(0, written).split('\n').slice(0, -1).sort());
    });
    await fc.assert(property, { seed: 7, numRuns: isSoak ? 1000 : 25 });
  }, 900_000);
});
