import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { serviceOf } from '../../src/http/service';
import { answers, clusterOf, hangsUp, inTurn, redirectsTo, serve, stoppedServer, throws } from './servers';

const OK = answers(200, '{"done":true}');
const GET = { action: 'read /a', path: '/a' };
const PUT = { action: 'write /a', path: '/a', method: 'PUT' };
const NO_RETRY = { timeouts: { retry: 0 } };
const hdfs = (servers, more = {}) =>
  serviceOf(clusterOf({ webhdfs: servers.map(({ url }) => url), ...more }), 'webhdfs');
const counts = async (request, response) => response.end(String((await buffer(request).catch(() => '')).length));

async function* endless() {
  for (;;) yield Buffer.alloc(1 << 20);
}

afterEach(() => vi.unstubAllEnvs());

describe('failover', () => {
  it.each([
    ['refuses connections', stoppedServer],
    ['is on standby', () => serve(throws('StandbyException'))],
    [
      'names its standby state inside another exception',
      () => serve(throws('SecurityException', 'Failed: a.b.SecretManager$InvalidToken: StandbyException')),
    ],
    ['is still starting', () => serve(throws('RetriableException', 'NameNode still not started'))],
  ])('sends even a write to the second NameNode when the first %s', async (_, start) => {
    const servers = [await start(), await serve(OK)];
    expect(await hdfs(servers, NO_RETRY).json(PUT)).toEqual({ done: true });
    const asked = servers[0].seen.length;
    await hdfs(servers).json(PUT);
    expect(servers[0].seen).toHaveLength(asked);
  });

  it('waits while all are on standby, and then says so of each', async () => {
    const [a, b] = [
      await serve(throws('StandbyException')),
      await serve(inTurn(throws('StandbyException'), throws('StandbyException'), OK)),
    ];
    await expect(hdfs([a, b], NO_RETRY).json(GET)).rejects.toThrow(
      `cannot read /a: the NameNode at ${a.host} is on standby; the NameNode at ${b.host} is on standby`,
    );
    expect(await hdfs([a, b]).json(GET)).toEqual({ done: true });
  });

  it('gives up at once on an address that has never answered', async () => {
    const dead = await stoppedServer();
    await expect(hdfs([dead], { timeouts: { retry: 1e9 } }).json(GET)).rejects.toMatchObject({
      message: `cannot read /a: the NameNode at ${dead.host} cannot be reached: connection refused`,
      code: 'ECONNREFUSED',
      uncertain: false,
    });
  });

  it('takes the method and body along to the active ResourceManager, and waits when there is none', async () => {
    const active = await serve(async (request, response) => response.end(`${request.method} ${await text(request)}`));
    const standby = await serve(
      inTurn(answers(200, 'Can not find any active RM.', { refresh: '3' }), redirectsTo(active.url)),
    );
    const yarn = serviceOf(clusterOf({ yarn: [standby.url] }), 'yarn');
    expect(await yarn.text({ ...PUT, method: 'POST', json: { name: '词' } })).toBe('POST {"name":"词"}');
  });
});

describe('retries', () => {
  it.each([
    ['a lost reply', hangsUp],
    ['an error page', answers(503, '<html><title>Try later</title></html>')],
    ['half an answer', answers(200, '{"do')],
  ])('repeats a read after %s, but never a write', async (_, fault) => {
    expect(await hdfs([await serve(inTurn(fault, OK))]).json(GET)).toEqual({ done: true });
    const servers = [await serve(fault), await serve(OK)];
    await expect(hdfs(servers).json(PUT)).rejects.toMatchObject({ uncertain: true });
    expect(servers.map(({ seen }) => seen.length)).toEqual([1, 0]);
  });

  it.each([
    [throws('FileNotFoundException', 'File does not exist: /a', 404), 'ENOENT'],
    [answers(404, 'no such page'), 'EHTTP'],
    [throws('IOException', 'trouble with /a.FileNotFoundException', 500), 'EHTTP'],
    [throws('FileAlreadyExistsException', '/a exists', 500), 'EEXIST'],
    [throws('DSQuotaExceededException'), 'EDQUOT'],
    [answers(401), 'EAUTH'],
    [answers(200, '<html>Sign in</html>'), 'EPROTO'],
    [redirectsTo('file:///a'), 'EPROTO'],
  ])('takes refusal %# as final', async (refusal, code) => {
    const server = await serve(refusal);
    await expect(hdfs([server]).json(GET)).rejects.toMatchObject({ code, transient: false });
    expect(server.seen).toHaveLength(1);
  });

  it('stops following redirects that go round', async () => {
    await expect(hdfs([await serve(redirectsTo('/again'))]).json(GET)).rejects.toThrow('redirects without end');
  });

  it('stops with the reason of its signal, in a request or between two', async () => {
    for (const answer of [() => {}, throws('SafeModeException')]) {
      const controller = new AbortController();
      const server = await serve((request, response) => {
        answer(request, response);
        setImmediate(() => controller.abort('stop'));
      });
      await expect(hdfs([server]).json({ ...GET, signal: controller.signal })).rejects.toBe('stop');
    }
  });
});

// A proxy variable makes axios send a request, unless it goes to a loopback address.
describe.each([
  ['Node', {}],
  ['axios', { '127.0.0.1': '0.0.0.0' }],
])('bodies sent by %s', (_, hosts) => {
  const hdfsBy = (servers, more = {}) => hdfs(servers, { hosts, ...more });
  beforeEach(async () => {
    // Loading it would use up a short time-out.
    await import('axios');
    vi.stubEnv('http_proxy', 'http://proxy.invalid');
    vi.stubEnv('no_proxy', '0.0.0.0');
  });
  const upload = async (dataNode, source, more = {}) =>
    hdfsBy([await serve(redirectsTo(dataNode.url))]).text({ ...PUT, upload: source, ...more });

  it('times out on a server that falls silent before, during or after the headers', async () => {
    const silent = await serve(() => {});
    const stalls = await serve((_, response) => response.write('x'));

    await expect(hdfsBy([silent], NO_RETRY).text({ ...GET, idle: 200 })).rejects.toThrow('stalled (silent for 0.2 s)');
    await expect(hdfsBy([stalls], NO_RETRY).text({ ...GET, idle: 200 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
    await expect(upload(silent, endless, { idle: 200 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
  });

  it('does not blame the server for a slow source or a slow reader', async () => {
    const idle = 1500;
    const slow = async function* () {
      yield Buffer.from('a');
      await sleep(idle * 1.2);
      yield Buffer.from('b');
    };
    const readSlowly = async () => {
      let size = 0;
      for await (const chunk of (await hdfsBy([await serve(answers(200, 'x'.repeat(1 << 20)))]).send({ ...GET, idle }))
        .body) {
        if (!size) await sleep(idle * 1.2);
        size += chunk.length;
      }
      return size;
    };
    expect(await Promise.all([upload(await serve(counts), slow, { idle }), readSlowly()])).toEqual(['2', 1 << 20]);
  });

  it('needs no time-out to notice a server that hangs up on an upload without a word', async () => {
    const dataNode = await serve((request) => request.once('data', () => request.socket.destroy()));
    for (let round = 0; round < 20; round++) {
      await expect(upload(dataNode, endless, { idle: 0 })).rejects.toMatchObject({
        code: 'ECONNRESET',
        uncertain: true,
      });
    }
  });

  it('fails when the server switches to another protocol', async () => {
    const server = await serve(({ socket }) =>
      socket.write('HTTP/1.1 101 X\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n'),
    );
    await expect(hdfsBy([server], NO_RETRY).json(GET)).rejects.toThrow('switched to another protocol');
  });

  it('fails a download that is cut short', async () => {
    const server = await serve((request, response) => {
      response.writeHead(200, { 'content-length': 9 }).write('half', () => request.socket.destroy());
    });
    await expect(hdfsBy([server], NO_RETRY).text(GET)).rejects.toMatchObject({ code: 'ECONNRESET', transient: true });
  });

  it.each([
    [undefined, 'disk error'],
    [4, 'disk error'],
    [3, 'changed size'],
  ])('never ends an upload of length %s whose source went wrong', async (uploadLength, message) => {
    let isWhole = false;
    const dataNode = await serve((request) => request.resume().on('end', () => (isWhole = true)));
    const source = async function* () {
      yield Buffer.from('ab');
      await vi.waitUntil(() => dataNode.seen.length, 30_000);
      yield Buffer.from('cd');
      throw new Error('disk error');
    };
    await expect(upload(dataNode, source, { uploadLength })).rejects.toThrow(message);
    if (!dataNode.seen[0].closed) await once(dataNode.seen[0], 'close').catch(() => {});
    expect(isWhole).toBe(false);
  });

  it('reads its source once, and takes no early success for a finished upload', async () => {
    const source = vi.fn(() => Buffer.from('data'));
    await expect(upload(await serve(throws('StandbyException')), source)).rejects.toMatchObject({ transient: true });
    await expect(hdfsBy([await serve(OK)]).text({ ...PUT, upload: source })).rejects.toThrow(
      'success before it had the data',
    );
    expect(source).toHaveBeenCalledOnce();
  });

  it('keeps one connection for many calls', async () => {
    const server = await serve(inTurn(redirectsTo('/b'), OK));
    for (let i = 0; i < 20; i++) await hdfsBy([server]).json(GET);
    expect(new Set(server.seen.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
  });
});

describe('routes', () => {
  it('encodes parameters, and names the user', async () => {
    const server = await serve(OK);
    await hdfs([server], { doas: 'b&c' }).json({ ...PUT, query: { to: '/a b+c', unset: undefined } });
    expect(server.seen[0].url).toBe('/a?to=%2Fa%20b%2Bc&user.name=ana&doas=b%26c');
    expect(server.seen[0].headers).toHaveProperty('x-xsrf-header');
  });

  it('asks for another DataNode when one is dead', async () => {
    const [dead, alive] = [await stoppedServer(), await serve(counts)];
    const nameNode = await serve(inTurn(redirectsTo(dead.url), redirectsTo(alive.url)));
    const upload = vi.fn(() => Buffer.from('abc'));
    expect(await hdfs([nameNode], NO_RETRY).text({ ...PUT, upload })).toBe('3');
    expect(upload).toHaveBeenCalledOnce();
    expect(nameNode.seen[1].url).toContain('excludedatanodes=127.0.0.1');
  });

  it('reaches a host through the map, under its own name', async () => {
    const dataNode = await serve(counts);
    const nameNode = await serve(redirectsTo('http://worker1.invalid:9864/a'));
    const service = hdfs([nameNode], { hosts: { 'worker1.invalid:9864': dataNode.host } });
    expect(await service.text({ ...PUT, upload: () => Buffer.from('abc') })).toBe('3');
    expect(dataNode.seen[0].headers.host).toBe('worker1.invalid:9864');
  });

  it('uses the proxy in the environment, except for this machine', async () => {
    const [proxy, local] = [await serve(OK), await serve(OK)];
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, undefined);
    vi.stubEnv('http_proxy', proxy.url);
    await hdfs([local]).json(GET);
    await hdfs([{ url: 'http://nn.invalid:9870' }]).json(GET);
    expect(proxy.seen.map(({ url }) => url)).toEqual(['http://nn.invalid:9870/a?user.name=ana']);
    proxy.close();
    await expect(hdfs([{ url: 'http://nn.invalid:9870' }], NO_RETRY).json(GET)).rejects.toMatchObject({
      message: expect.stringContaining('through the proxy in http_proxy'),
    });
  });

  it('gives up on a tunnel that the proxy never opens', async () => {
    const proxy = await serve(OK);
    const hungUp = once(proxy.server, 'connect').then(([, socket]) => text(socket));
    vi.stubEnv('no_proxy', 'other.invalid');
    vi.stubEnv('https_proxy', proxy.url);
    const service = hdfs([{ url: 'https://nn.invalid:9871' }], { timeouts: { idle: 500, retry: 0 } });
    await expect(service.json(GET)).rejects.toThrow('https_proxy) cannot be reached: the connection timed out');
    expect(await hungUp).toBe('');
  });

  it.each(['socks5://ana:hidden@proxy.invalid:1080', 'http://ana:hidden@'])('blames the proxy %s', async (proxy) => {
    for (const name of ['no_proxy', 'NO_PROXY', 'http_proxy', 'HTTP_PROXY']) vi.stubEnv(name, undefined);
    vi.stubEnv('all_proxy', proxy);
    const error = await hdfs([{ url: 'http://nn.invalid:9870' }])
      .json(GET)
      .catch((error) => error);
    expect(error.message).toContain('all_proxy) cannot be reached: the proxy is not an HTTP one');
    expect(inspect(error)).not.toContain('hidden');
  });
});
