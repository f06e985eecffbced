/**
 * The file commands beside `hadoop fs`, HdfsCLI and npm webhdfs, on a cluster with stock settings.
 * MRH_BENCH_RUNS sets the repeats.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from '../src/base/units';
import { openFileSystem } from '../src/fs';
import { inParallel } from '../src/fs/parallel';
import type { Cluster } from '../test/cluster/cluster';
import { pythonWith } from '../test/support/python';
import { atMost, compare, MRH, mean, measure, runParts, shell, type Timing, WORK } from './measure';
import { DIR, onCluster } from './on-cluster';

const RUNS = Number(process.env.MRH_BENCH_RUNS ?? 5);
const CAP = 50 * MiB;
const REMOVE = `${MRH} rm -rf --skip-trash`;
const PYTHON = join(pythonWith('hdfs'), 'python');

type Verb = 'put' | 'get';
type Goals = Record<string, number | undefined>;
type Client = (verb: Verb, from: string, to: string) => string;

function clientsOf(
  { hadoop, user }: Cluster,
  url: string,
  { threads = 1, hadoopPrefix = '' } = {},
): Record<string, Client> {
  const peers = join(__dirname, 'peers');
  const remote = (path: string) => (path.startsWith(DIR) ? hadoopPrefix + path : path);
  return {
    mrh: (verb, from, to) => `MRH_WEBHDFS_URL=${url} ${MRH} ${verb} ${from} ${to}`,
    'hadoop fs': (verb, from, to) => `${hadoop} fs -${verb} -t ${threads} ${remote(from)} ${remote(to)}`,
    HdfsCLI: (verb, from, to) => `${PYTHON} ${peers}/hdfs_cli.py ${url} ${user} ${verb} ${from} ${to} ${threads}`,
    'npm webhdfs': (verb, from, to) => `'${process.execPath}' ${peers}/webhdfs.js ${url} ${user} ${verb} ${from} ${to}`,
  };
}

function report(work: string, timings: Record<string, Timing>, goals: Goals) {
  for (const [peer, goal] of Object.entries(goals)) compare(work, timings.mrh!, peer, timings[peer]!, goal);
}

/** Each client fetches what it stored, and that must equal the source. They take turns, so that a busy moment hits all. */
function roundTrips(work: string, source: string, clients: Record<string, Client>, goals: Goals, runs: number) {
  const all = { put: {}, get: {} } as Record<Verb, Record<string, Timing[]>>;
  const stored = `${DIR}/${source}`;
  const check = `diff -r -x '.*.crc' ${source} back; rm -rf back .back.crc; ${REMOVE} ${stored}`;
  // The daemons' code is compiled during their first transfers, whoever makes them.
  shell(`${MRH} put ${source} ${stored}; ${MRH} get ${stored} back; ${check}`);
  // A virtual machine's first touch of a page costs more than the transfer, so each client finds touched ones free.
  const before = 'head -c 1300M /dev/zero >touched; rm touched';
  for (let run = 0; run < runs; run++) {
    for (const [name, client] of Object.entries(clients)) {
      all.put[name] = [...(all.put[name] ?? []), measure(client('put', source, stored), { before })];
      all.get[name] = [...(all.get[name] ?? []), measure(client('get', stored, 'back'), { before })];
      shell(check);
    }
  }
  for (const [verb, timings] of Object.entries(all)) {
    report(
      `${verb} ${work}`,
      Object.fromEntries(Object.entries(timings).map(([name, each]) => [name, mean(each)])),
      goals,
    );
  }
}

function bigFile() {
  shell('test -f big || { head -c 1G /dev/urandom >big; sync big; }');
  return 'big';
}

function partsFor(cluster: Cluster) {
  return {
    large() {
      roundTrips(
        '1 GiB',
        bigFile(),
        clientsOf(cluster, cluster.webhdfs),
        { 'hadoop fs': 1.5, HdfsCLI: 1, 'npm webhdfs': 1 },
        RUNS,
      );
    },

    async capped() {
      const script = join(__dirname, 'capped-proxy.ts');
      const proxy = spawn(
        process.execPath,
        ['--no-incremental-marking', ...process.execArgv, script, cluster.webhdfs, `${CAP}`],
        { stdio: ['pipe', 'pipe', 'inherit'] },
      );
      try {
        const url = String((await once(proxy.stdout, 'data', { signal: AbortSignal.timeout(60_000) }))[0]).trim();
        // Hadoop's own protocol would go around an HTTP proxy, so `hadoop fs` speaks WebHDFS here.
        const clients = clientsOf(cluster, url, { hadoopPrefix: url.replace('http', 'webhdfs') });
        roundTrips(
          `1 GiB at ${CAP / MiB} MiB/s a connection`,
          bigFile(),
          clients,
          { 'hadoop fs': 3, HdfsCLI: 3, 'npm webhdfs': 3 },
          1,
        );
      } finally {
        proxy.stdin.end();
      }
    },

    small() {
      mkdirSync(join(WORK, 'small'));
      for (let i = 0; i < 1000; i++) writeFileSync(join(WORK, 'small', `file-${i}`), `line ${i}\n`.repeat(400));
      const { 'npm webhdfs': _, ...clients } = clientsOf(cluster, cluster.webhdfs, { threads: 16 });
      roundTrips('1,000 small files', 'small', clients, { HdfsCLI: 1, 'hadoop fs': undefined }, 3);
    },

    ls() {
      shell(`${MRH} mkdir -p ${DIR}/few/{a,b,c,d,e}`);
      const [ours, theirs] = [`${MRH} ls`, `${cluster.hadoop} fs -ls`].map((ls) =>
        measure(`${ls} ${DIR}/few | grep -c /few/ | grep -qx 5`, { runs: 5 }),
      );
      compare('ls of a small folder', ours!, 'hadoop fs', theirs!, 4);
    },

    stream() {
      const path = `${DIR}/stream`;
      atMost('put of a 10 GiB stream', measure(`head -c 10G /dev/zero | ${MRH} put - ${path}`).peakMiB, 256, 'MiB');
      atMost('cat of 10 GiB', measure(`${MRH} cat ${path} | wc -c | grep -qx ${10 * 2 ** 30}`).peakMiB, 256, 'MiB');
      shell(`${REMOVE} ${path}`);
    },

    async listing() {
      const [fs, count] = [await openFileSystem(), 100_000];
      await inParallel([...Array(count).keys()], { limit: 32 }, (i) => fs.mkdir(`${DIR}/many/entry-${i}`));
      for (const flag of ['', '--json', '-t']) {
        const { peakMiB } = measure(`${MRH} ls ${flag} ${DIR}/many | grep -c /entry- | grep -qx ${count}`);
        atMost(`ls ${flag} of 100,000 entries`, peakMiB, 256, 'MiB');
      }
    },
  };
}

onCluster((cluster) => runParts(partsFor(cluster)));
