import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { collect } from '../../../src/fs/content';
import { files } from '../../../src/fs/files';
import { runLogs, runStatus, submit } from '../../../src/runs';
import { waitUntil } from '../../cluster/daemon';
import { cluster, hdfsFolder } from '../../cluster/shared';
import { jobFile } from '../../support/jobs';
import { mrh } from '../../support/mrh';
import { scratch } from '../../support/scratch';
import { soakTest } from '../../support/soak';
import { failedRun, IN_CONTAINERS, placesIn } from './support';

Object.assign(process.env, cluster.env);

let folder: string;
beforeAll(async () => {
  folder = await hdfsFolder();
});

const ONE_ATTEMPT = { 'mapreduce.map.maxattempts': '1' };
const mapper = (body: string) => jobFile(`export default job('trouble').map(async (line, emit, task) => { ${body} });`);

/** Options for the shared cluster, with more settings in its profile. */
function profile(settings: object) {
  const profiles = { test: { webhdfs: cluster.webhdfs, yarn: cluster.yarn, ...settings } };
  const config = join(scratch({ 'mrh.yaml': JSON.stringify({ version: 1, profiles }) }), 'mrh.yaml');
  return { config, profile: 'test' };
}

describe.concurrent('a failed job', () => {
  soakTest('does the work only twice when it fails alike', async () => {
    const error = await failedRun(mapper("throw new Error('always')"), {
      ...(await placesIn(folder)),
      properties: IN_CONTAINERS,
    });
    expect(error.message).toMatch(/^trouble failed: Error: always\n.*job\.ts:2/);
    const log = (await collect(runLogs(error.run.id))).join('');
    expect(log.match(/^Error: always|^Not tried again/gm)).toEqual([
      'Error: always',
      'Error: always',
      'Not tried again',
      'Not tried again',
    ]);
  });

  it("is explained when Node's heap is full", async () => {
    const job = mapper('for (const held = []; ; ) held.push(new Array(100_000).fill(0.5));');
    const error = await failedRun(job, { ...(await placesIn(folder)), memory: 512 });
    expect(error.message).toMatch(/^trouble failed: a task ran out of memory in Node/);
  });

  it('is explained when a task times out', async () => {
    const job = mapper("console.log('about to hang'); await new Promise(() => setInterval(() => {}, 1000));");
    const properties = {
      ...ONE_ATTEMPT,
      'mapreduce.task.timeout': '3000',
      'mapreduce.task.timeout.check-interval-ms': '500',
    };
    const error = await failedRun(job, { ...(await placesIn(folder)), properties });
    expect(error.message).toMatch(/^trouble failed: a task timed out: .* nothing for 3 s/);
  });

  it('is explained when a task exits early with status 0', async () => {
    const error = await failedRun(
      mapper("console.log('leaving'); process.getBuiltinModule('process').exit(0);"),
      await placesIn(folder),
    );
    expect(error.message).toMatch(/^trouble failed: a task exited before it had finished\n {2}\| leaving$/);
  });

  it('is explained when an interpreter is missing', async () => {
    const script = join(scratch({ 'map.py': 'print(1)\n' }), 'map.py');
    const error = await failedRun({ mapper: 'python0 map.py' }, { ...(await placesIn(folder)), files: [script] });
    expect(error.message).toMatch(/python0.*not found|not found.*python0/s);
  });

  it('is explained when its master cannot start', async () => {
    const properties = { 'yarn.app.mapreduce.am.command-opts': '-XX:-IgnoreUnrecognizedVMOptions -Xnonsense' };
    const error = await failedRun('wordcount', { ...(await placesIn(folder)), properties });
    expect(error.message).toMatch(/^wordcount failed: the job's application master failed: .*-Xnonsense/);
  });

  it('is explained when the queue is refused', async () => {
    const error = await failedRun('wordcount', { ...(await placesIn(folder)), queue: 'nowhere' });
    expect(error.message).toMatch(/YARN refused the queue nowhere: there is no such queue$/);
    expect(error.hint).toContain('--queue');
  });

  it('is explained when its user may not read the input', async () => {
    const places = await placesIn(folder);
    await files().chmod(places.inputs[0]!, 0o600);
    await files().chmod(join(places.output, '..'), 0o777);
    const { status, stderr } = await mrh(['submit', 'wordcount', '-i', places.inputs[0]!, '-o', places.output], {
      env: { MRH_USER: 'mallory' },
    });
    expect(status).toBe(1);
    expect(stderr).toContain(`permission denied: mallory may not read ${places.inputs[0]}`);
  });

  it('names a streaming jar that is not where the settings say', async () => {
    const settings = profile({ streamingJar: '/opt/nowhere/streaming.jar' });
    const error = await failedRun('wordcount', { ...(await placesIn(folder)), ...settings });
    expect(error.message).toMatch(/the streaming jar is not at \/opt\/nowhere\/streaming\.jar on the workers/);
  });

  it('says how to supply a Node when the shipped one is for another CPU', async () => {
    // An ELF header for a machine that does not exist.
    const binary = Buffer.concat([
      Buffer.from('\x7fELF\x02\x01\x01', 'latin1'),
      Buffer.alloc(9),
      Buffer.of(2, 0, 0xfe, 0x7f),
      Buffer.alloc(100),
    ]);
    const settings = profile({ node: join(scratch({ node: binary }), 'node') });
    const error = await failedRun('wordcount', { ...(await placesIn(folder)), ...settings });
    expect(error.message).toMatch(/the Node binary that mrh shipped cannot run on the workers: .*Exec format error/);
    expect(error.hint).toMatch(/set "node" in the profile/);
  });
});

describe.concurrent('before it is submitted, a job is refused', () => {
  it('for more memory than any container has', async () => {
    const error = await failedRun('wordcount', { ...(await placesIn(folder)), memory: 100_000 });
    expect(error.message).toBe("cannot give each task 100000 MiB: this cluster's largest container has 8192 MiB");
  });

  it.each([
    [
      'a staging folder that others may write to',
      '.staging',
      (path: string) => files().chmod(path, 0o777),
      /may write/,
    ],
    ['a staging folder of another user', '.staging', (path: string) => files().chown(path, 'mallory'), /to mallory/],
  ])('for %s', async (_, name, tamper, reason) => {
    const places = await placesIn(folder);
    const staging = `${places.output}-staging`;
    await files().mkdir(`${staging}/${cluster.user}/${name}`, { parents: true });
    await tamper(`${staging}/${cluster.user}/${name}`);
    const properties = { 'yarn.app.mapreduce.am.staging-dir': staging };
    expect((await failedRun('wordcount', { ...places, properties })).message).toMatch(reason);
  });
});

it("shows a task's status and live log, says why a second job waits, and kills both", async () => {
  const stop = new AbortController();
  const notes: string[] = [];
  const runs: string[] = [];
  const start = async (job: string) => {
    const onProgress = ({ run, note = '' }: { run: string; note?: string }) => runs.push(run) + notes.push(note);
    return submit(job, { ...(await placesIn(folder)), queue: 'tiny', signal: stop.signal, onProgress }).catch(
      (error) => error,
    );
  };
  const jobs = [
    start(
      mapper("console.log('here'); task.status('holding on'); await new Promise(() => setInterval(() => {}, 1000));"),
    ),
  ];
  try {
    await waitUntil('the first job', () => runs[0]);
    for await (const text of runLogs(runs[0], { follow: true })) if (text === 'here\n') break;
    jobs.push(start('wordcount'));
    await waitUntil('a note on the wait', () =>
      notes.includes('waiting for resources: the queue root.tiny is running as many jobs as it may'),
    );
    await waitUntil('the status', () => notes.includes('holding on'));
  } finally {
    stop.abort();
  }
  await Promise.all(jobs);
  const ended = await Promise.all([...new Set(runs)].map((id) => runStatus(id)));
  expect(ended.map(({ state }) => state)).toEqual(['killed', 'killed']);
});
