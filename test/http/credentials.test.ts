import { connect } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { daemonOf, serviceOf } from '../../src/http/service';
import { makeCertificates } from '../cluster/certificates';
import { scratch } from '../support/scratch';
import { answers, clusterOf, hangsUp, inTurn, redirectsTo, serve, throws } from './servers';

const { ca, cert, key } = makeCertificates(scratch());
const TLS = { cert, key };
const OK = answers(200, 'done');
const GET = { action: 'read /a', path: '/a' };
const BASIC = `Basic ${Buffer.from('ana:pä ss:word').toString('base64')}`;
const passwordFile = join(scratch({ password: '\ufeffpä ss:word\r\n' }), 'password');
const settings = (url, more = {}) => clusterOf({ webhdfs: [url], tls: { ca }, timeouts: { retry: 0 }, ...more });
const hdfs = (url, more = {}) => serviceOf(settings(url, more), 'webhdfs');
const failureOf = (promise) =>
  promise.then(expect.unreachable, (error) => inspect(error, { depth: 20, showHidden: true }));

afterEach(() => vi.unstubAllEnvs());

describe('a password', () => {
  const auth = { passwordFile };

  it('goes to both steps at a gateway, whose redirect is used as it is', async () => {
    const gateway = await serve(
      inTurn(redirectsTo('/gateway/x/webhdfs/data/v1/a?_=AAA%2B'), (request, response) => request.pipe(response)),
      TLS,
    );
    const request = { ...GET, method: 'PUT', upload: () => Buffer.from('data') };
    expect(await hdfs(`${gateway.url}/gateway/x`, { auth }).text(request)).toBe('data');
    expect(gateway.seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ['/gateway/x/a', BASIC],
      ['/gateway/x/webhdfs/data/v1/a?_=AAA%2B', BASIC],
    ]);
  });

  it('goes to no other origin, though the cluster names it', async () => {
    const other = await serve(answers(401, '', { 'www-authenticate': 'Basic' }), TLS);
    const gateway = await serve(redirectsTo(other.url), TLS);
    await expect(hdfs(gateway.url, { auth }).text(GET)).rejects.toMatchObject({ code: 'EAUTH' });
    await expect(daemonOf(settings(gateway.url, { auth }), 'NodeManager', other.host).text(GET)).rejects.toThrow('401');
    expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  it('never crosses a network unencrypted', async () => {
    const gateway = await serve(OK);
    const service = hdfs('http://knox.invalid', { auth, hosts: { 'knox.invalid': gateway.host } });
    await expect(service.text(GET)).rejects.toThrow('the password would go to knox.invalid unencrypted');
    expect(gateway.seen).toEqual([]);
  });

  it('is in no error, even when the server repeats it', async () => {
    const gateway = await serve(answers(401, `bad login pä ss:word in ${BASIC}`), TLS);
    const failure = await failureOf(hdfs(gateway.url, { auth }).text(GET));
    expect(failure).toContain('answered 401 (bad login *** in Basic ***)');
    expect(failure).toContain('Check the password of ana.');
  });
});

describe('a delegation token', () => {
  const TOKEN = 'HAAEcm9vdARyb290AIoBm3';

  it.each([
    ['a broken connection', hangsUp],
    ['an error page', (request, response) => answers(500, `<title>Error at ${request.url}</title>`)(request, response)],
    ['an exception', throws('IllegalArgumentException', `bad value ${TOKEN}`)],
    ['a page that is not JSON', answers(200, TOKEN)],
  ])('from a redirect is not in the error about %s', async (_, fault) => {
    const nameNode = await serve(redirectsTo(`${(await serve(fault)).url}/a?delegation=${TOKEN}`));
    expect(await failureOf(hdfs(nameNode.url).json(GET))).not.toContain(TOKEN);
  });

  it('goes to HDFS and not to YARN', async () => {
    vi.stubEnv('MRH_DELEGATION_TOKEN', TOKEN);
    const server = await serve(OK);
    for (const name of ['webhdfs', 'yarn'])
      await serviceOf(settings(server.url, { yarn: [server.url] }), name).text(GET);
    expect(server.seen.map(({ url }) => url)).toEqual([`/a?delegation=${TOKEN}`, '/a?user.name=ana']);
  });
});

describe('TLS', () => {
  it('is never left for plain HTTP, by a redirect or by Kerberos', async () => {
    const plain = await serve(answers(401, '', { 'www-authenticate': 'Negotiate' }));
    const nameNode = await serve(redirectsTo(plain.url), TLS);
    await expect(hdfs(nameNode.url).text(GET)).rejects.toThrow('redirected from TLS to plain HTTP');
    expect(plain.seen).toEqual([]);
    await expect(daemonOf(settings(nameNode.url), 'NodeManager', plain.url).text(GET)).rejects.toThrow('answered 401');
    expect(plain.seen).toHaveLength(1);
  });

  it('checks the name that the cluster gave, wherever the host map leads', async () => {
    const { port } = await serve(OK, TLS);
    const hosts = { localhost: `127.0.0.1:${port}`, 'other.invalid': `localhost:${port}` };
    expect(await hdfs('https://localhost', { hosts }).text(GET)).toBe('done');
    await expect(hdfs('https://other.invalid', { hosts }).text(GET)).rejects.toThrow('is for another name');
  });

  it('fails over from a NameNode whose certificate is wrong', async () => {
    const { url, port } = await serve(OK, TLS);
    expect(await hdfs(url, { webhdfs: [`https://127.0.0.1:${port}`, url] }).text(GET)).toBe('done');
  });

  it('names the fix for an unknown CA, a wrong scheme and a missing client certificate', async () => {
    const [secure, plain, mutual] = [await serve(OK, TLS), await serve(OK), await serve(OK, { ...TLS, ca })];
    expect(await failureOf(hdfs(secure.url, { tls: {} }).text(GET))).toMatch(/is not trusted.*MRH_CA_FILE/s);
    expect(await failureOf(hdfs(secure.url, { tls: { ca: passwordFile } }).text(GET))).toContain(
      'it is not a PEM file',
    );
    expect(await failureOf(hdfs(`https://${plain.host}`).text(GET))).toContain('use http:// in its URL');
    expect(await failureOf(hdfs(`http://${secure.host}`).text(GET))).toContain('use https:// in its URL');
    expect(await failureOf(hdfs(mutual.url).text(GET))).toContain('tls.cert');
    expect(await hdfs(mutual.url, { tls: { ca, cert, key } }).text(GET)).toBe('done');
  });

  it("trusts the private CA through a proxy's tunnel too", async () => {
    const [nameNode, proxy] = [await serve(OK, TLS), await serve(OK)];
    proxy.server.on('connect', (_request, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => {})
        .pipe(connect(nameNode.port, '127.0.0.1').on('error', () => {}))
        .pipe(socket);
    });
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, undefined);
    vi.stubEnv('https_proxy', proxy.url);
    expect(await hdfs('https://localhost', { hosts: { localhost: 'far.invalid' } }).text(GET)).toBe('done');
  });

  it('trusts it, on one connection, for a host that no_proxy names', async () => {
    const nameNode = await serve(OK, TLS);
    vi.stubEnv('https_proxy', 'http://proxy.invalid');
    vi.stubEnv('no_proxy', '0.0.0.0');
    const service = hdfs(nameNode.url, { hosts: { localhost: '0.0.0.0' } });
    expect([await service.text(GET), await service.text(GET)]).toEqual(['done', 'done']);
    expect(new Set(nameNode.seen.map(({ socket }) => socket)).size).toBe(1);
  });
});
