/** Starts and stops Hadoop's daemons by their main classes: what Maven Central holds has no shell scripts. */
import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hadoopClasspath, hadoopHome } from './distribution';

export const MAIN = {
  namenode: 'org.apache.hadoop.hdfs.server.namenode.NameNode',
  datanode: 'org.apache.hadoop.hdfs.server.datanode.DataNode',
  resourcemanager: 'org.apache.hadoop.yarn.server.resourcemanager.ResourceManager',
  nodemanager: 'org.apache.hadoop.yarn.server.nodemanager.NodeManager',
  history: 'org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer',
  httpfs: 'org.apache.hadoop.fs.http.server.HttpFSServerWebServer',
  haadmin: 'org.apache.hadoop.hdfs.tools.DFSHAAdmin',
  rmadmin: 'org.apache.hadoop.yarn.client.cli.RMAdminCLI',
};

export type Properties = Record<string, string | number | boolean>;
/** Properties by file name, without `.xml`: `core-site`, `hdfs-site`, `ssl-server`, and so on. */
export type SiteFiles = Record<string, Properties>;

export interface JavaOptions {
  args?: string[];
  jvm?: string[];
  env?: Record<string, string | undefined>;
}

/** Plain JSON, so that another process can stop it. */
export interface Daemon {
  name: string;
  pid: number;
  log: string;
}

const LOG4J = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`;

/** Writes a configuration folder, and returns its path. */
export function writeConf(folder: string, files: SiteFiles) {
  const text = (value: unknown) => String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'log4j.properties'), LOG4J);
  for (const [file, properties] of Object.entries(files)) {
    const rows = Object.entries(properties).map(
      ([name, value]) => `  <property><name>${name}</name><value>${text(value)}</value></property>\n`,
    );
    writeFileSync(join(folder, `${file}.xml`), `<configuration>\n${rows.join('')}</configuration>\n`);
  }
  return folder;
}

/** Later properties win. */
export function mergeSites(...layers: SiteFiles[]) {
  const merged: SiteFiles = {};
  for (const [file, properties] of layers.flatMap(Object.entries)) merged[file] = { ...merged[file], ...properties };
  return merged;
}

/** A daemon takes seconds to bind the ports that it was given, so each of vitest's workers has a range of its own. */
const PORTS_PER_WORKER = 4000;
const FIRST_PORT = 15_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 4) * PORTS_PER_WORKER;
let nextPort = Math.floor(Math.random() * PORTS_PER_WORKER);

/** A free loopback port for each name, below the range from which outgoing connections take theirs. */
export async function freePorts<Name extends string>(...names: Name[]) {
  const servers = [];
  while (servers.length < names.length) {
    const server = createServer();
    const port = FIRST_PORT + (nextPort++ % PORTS_PER_WORKER);
    const free = await new Promise((resolve) => {
      server.once('error', () => resolve(false)).listen(port, '127.0.0.1', () => resolve(true));
    });
    if (free) servers.push(server);
  }
  const ports = servers.map((server, index) => [names[index], (server.address() as AddressInfo).port]);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return Object.fromEntries(ports) as Record<Name, number>;
}

export function javaHome() {
  return process.env.JAVA_HOME || dirname(dirname(realpathSync('/usr/bin/java')));
}

/** The variables that Hadoop's own scripts would export. */
export function hadoopVariables(conf: string) {
  const homes = ['HADOOP_HOME', 'HADOOP_COMMON_HOME', 'HADOOP_HDFS_HOME', 'HADOOP_YARN_HOME', 'HADOOP_MAPRED_HOME'];
  return {
    JAVA_HOME: javaHome(),
    HADOOP_CONF_DIR: conf,
    ...Object.fromEntries(homes.map((name) => [name, hadoopHome()])),
  };
}

function spawnJava(conf: string, main: string, { args = [], jvm = [], env }: JavaOptions, output: number | 'pipe') {
  const flags = [
    ...['-Xmx768m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '--add-opens=java.base/java.lang=ALL-UNNAMED'],
    ...['-Djava.net.preferIPv4Stack=true', `-Djava.library.path=${join(hadoopHome(), 'lib', 'native')}`],
  ];
  return spawn(
    join(javaHome(), 'bin', 'java'),
    [...flags, ...jvm, '-cp', `${conf}:${hadoopClasspath()}`, main, ...args],
    {
      cwd: conf,
      env: { ...process.env, ...hadoopVariables(conf), ...env },
      stdio: ['ignore', output, output],
      ...(output === 'pipe' ? { timeout: 240_000 } : { detached: true }),
    },
  );
}

/** Runs a Hadoop class to its end, and gives what it printed. Rejects unless it succeeds. */
export async function runJava(conf: string, main: string, options: JavaOptions = {}) {
  const child = spawnJava(conf, main, options, 'pipe');
  let output = '';
  for (const stream of [child.stdout!, child.stderr!]) stream.on('data', (chunk) => (output += chunk));
  const status = await new Promise((resolve, reject) => child.on('close', resolve).on('error', reject));
  if (status !== 0) throw new Error(`${main} exited with ${status}:\n${output.slice(-4000)}`);
  return output;
}

/** Starts a daemon, which logs to `<conf>/<name>.log` and lives until stopDaemons. Follow it with waitUntil. */
export function startDaemon(name: string, conf: string, main: string, options: JavaOptions = {}): Daemon {
  const log = join(conf, `${name}.log`);
  const output = openSync(log, 'a');
  const child = spawnJava(conf, main, options, output);
  closeSync(output);
  child.unref();
  return { name, pid: child.pid!, log };
}

/** The command line names the daemon's folder, which tells it from a later process with the same id. */
export function isRunning({ pid, log }: Daemon) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(dirname(log));
  } catch {
    return false;
  }
}

const endOfLog = ({ log }: Daemon) => readFileSync(log, 'utf8').slice(-4000);

/** Polls until `check` gives something true; a throw means "not yet". Fails at once if one of `daemons` dies. */
export async function waitUntil<T>(what: string, check: () => T | Promise<T>, daemons: Daemon[] = [], ms = 180_000) {
  const deadline = Date.now() + ms;
  for (let cause: unknown; ; ) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(200);
    const dead = daemons.find((daemon) => !isRunning(daemon));
    if (dead) throw new Error(`${dead.name} died:\n${endOfLog(dead)}`);
    if (Date.now() > deadline) {
      throw new Error([`timed out waiting for ${what}`, ...daemons.map(endOfLog)].join('\n'), { cause });
    }
  }
}

/** Kills outright, since a NodeManager that has lost its ResourceManager is slow to die when asked. */
export async function stopDaemons(...daemons: Daemon[]) {
  for (const daemon of daemons.filter(isRunning)) process.kill(daemon.pid, 'SIGKILL');
  await waitUntil('the daemons to stop', () => !daemons.some(isRunning));
}

/** The JSON that a daemon answers over plain HTTP. */
export async function fetchJson(url: string, init?: RequestInit) {
  const response = await fetch(url, { signal: AbortSignal.timeout(20_000), ...init });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return JSON.parse(await response.text());
}
