/** Import against the pipe that people use today, its memory, and how an idle ingestion ages. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { localFileSystem } from '../src/fs/local';
import { ingest } from '../src/ingest';
import { batchEntries } from '../src/ingest/log/batch-log';
import type { Cluster } from '../test/cluster/cluster';
import { startServer } from '../test/ingest/servers';
import { atMost, compare, MRH, measure, measureInTurns, runParts, shell, WORK } from './measure';
import { DIR, onCluster } from './on-cluster';

const ROWS = 2_000_000;
const COLUMNS = 'customer, amount, placed, status, note';

async function main(cluster: Cluster) {
  const db = await startServer('mariadb', { args: ['--innodb-buffer-pool-size=1G'] });
  const importing = `${MRH} -q import ${db.url} --password-file ${db.passwordFile} --to ${DIR}/imported`;
  const before = `${MRH} -q rm -rf --skip-trash ${DIR}/imported ${DIR}/piped`;

  async function fill() {
    await db.sql(`CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, customer INT, amount DECIMAL(10,2),
        placed DATETIME, status VARCHAR(10), note VARCHAR(100))
      SELECT seq AS id, seq * 7919 % 100000 AS customer, seq % 99991 / 100 AS amount,
        '2026-01-01' + INTERVAL seq SECOND AS placed, ELT(seq % 3 + 1, 'open', 'paid', 'shipped') AS status,
        IF(seq % 10 = 0, NULL, CONCAT(IF(seq % 10 = 1, 'fragile, ', 'order '), MD5(seq))) AS note
      FROM seq_1_to_${ROWS}`);
  }

  async function speed() {
    await fill();
    const client = `mariadb --no-defaults -h 127.0.0.1 -P ${db.port} -u etl --batch --quick shop`;
    const pipe = `MYSQL_PWD=$(cat ${db.passwordFile}) ${client} -e 'SELECT * FROM orders' | ${cluster.hadoop} fs -put - ${DIR}/piped`;
    // Both find the table in the buffer pool, and the DataNode's code compiled.
    shell(`${before}; ${pipe}; ${importing} --table orders`);
    const theirs = measure(pipe, { runs: 5, before });
    const piped = shell(`${MRH} cat ${DIR}/piped | md5sum`);
    const ours = measure(`${importing} --table orders`, { runs: 5, before });
    const asPiped = String.raw`sed -E 's/,$/,NULL/; s/,/\t/g; s/"fragile\t(.*)"/fragile,\1/'`;
    if (shell(`${MRH} cat ${DIR}/imported | ${asPiped} | md5sum`) !== piped) throw new Error('the two outputs differ');
    compare('import of 2 million rows', ours, 'mysql | hadoop fs -put', theirs, 1.5);
  }

  async function memory() {
    await fill();
    const query = `SELECT id + seq * ${ROWS} AS id, ${COLUMNS} FROM seq_0_to_9 STRAIGHT_JOIN orders`;
    const { peakMiB, seconds } = measure(`${importing} --query '${query}' --json >result`, { before });
    if (JSON.parse(shell('cat result')).records !== 10 * ROWS) throw new Error('rows are missing');
    atMost(`memory at 20 million rows, in ${seconds.toFixed(1)} s`, peakMiB, 256, 'MiB');
  }

  /** Ten batches are real runs. Older entries are copies of the first, since running them all would take an hour. */
  async function idleAfter(batches: number) {
    const [logs, history, to] = [join(WORK, `logs-${batches}`), join(WORK, `log-${batches}`), `${DIR}/${batches}`];
    const entries = batchEntries({ fs: localFileSystem, path: history });
    mkdirSync(logs);
    for (let batch = 1; batch <= 10; batch++) {
      appendFileSync(join(logs, 'app.log'), `line ${batch}\n`);
      await ingest(logs, { to: `file://${history}` });
      if (batch > 1) continue;
      const first = await entries.read(1);
      for (let number = 2; number <= batches - 9; number++) await entries.append({ ...first, number });
    }
    return idleRun(logs, history, to);
  }

  /** A drop folder that still holds every file that was ever taken from it. */
  async function idleAmong(files: number) {
    const [drop, history] = [join(WORK, `drop-${files}`), join(WORK, `drop-log-${files}`)];
    mkdirSync(drop);
    for (let file = 0; file < files; file++) appendFileSync(join(drop, `${file}.txt`), `line ${file}\n`);
    await ingest(drop, { to: `file://${history}` });
    return idleRun(drop, history, `${DIR}/drop-${files}`);
  }

  /** Moves a local destination's log to HDFS, and gives the command for a run against it. */
  function idleRun(source: string, history: string, to: string) {
    shell(`${MRH} -q put ${history}/_mrh ${to}/`);
    return `said=$(${MRH} ingest ${source} --to ${to} 2>&1); test -z "$said"`;
  }

  function compareIdle(what: string, ...commands: string[]) {
    const [young = 0, old = 0] = measureInTurns(commands, 21).map(({ seconds }) => seconds);
    atMost(`idle run ${what} (${old.toFixed(2)} s) over 10 (${young.toFixed(2)} s)`, old / young, 2, 'times');
  }

  async function idle() {
    // At 10,499 the log's newest folder is at its fullest, which is the slowest case.
    compareIdle('after 10,499 batches', await idleAfter(10), await idleAfter(10_499));
    compareIdle('among 10,000 files', await idleAmong(10), await idleAmong(10_000));
  }

  try {
    await runParts({ speed, memory, idle });
  } finally {
    await db.stop();
  }
}

onCluster(main);
