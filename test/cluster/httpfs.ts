/** An HttpFS gateway in front of a running cluster. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Cluster } from './cluster';
import { fetchJson, freePorts, MAIN, startDaemon, stopDaemons, waitUntil, writeConf } from './daemon';

export async function startHttpFs({ sites, user }: Pick<Cluster, 'sites' | 'user'>) {
  const { port } = await freePorts('port');
  const folder = mkdtempSync(join(tmpdir(), 'mrh-httpfs-'));
  writeConf(folder, {
    ...sites,
    'httpfs-site': {
      'httpfs.http.hostname': '127.0.0.1',
      'httpfs.http.port': port,
      // Jetty empties this at its start, and by default all the gateways of a cluster share it.
      'hadoop.http.temp.dir': join(folder, 'jetty'),
    },
  });
  const jvm = ['home', 'config', 'log', 'temp'].map((name) => `-Dhttpfs.${name}.dir=${folder}`);
  const daemon = startDaemon('httpfs', folder, MAIN.httpfs, { jvm });
  const url = `http://127.0.0.1:${port}`;
  const stop = async () => {
    await stopDaemons(daemon);
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await waitUntil('HttpFS', () => fetchJson(`${url}/webhdfs/v1/?op=GETFILESTATUS&user.name=${user}`), [daemon]);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, env: { MRH_WEBHDFS_URL: url, MRH_USER: user }, stop };
}
