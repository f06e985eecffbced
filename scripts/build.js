/**
 * Compiles src/ to dist/. The output is CommonJS, with `await import()` turned into `require()`, because
 * Node's ES module loader would add tens of milliseconds to every command. Finding a hundred small files
 * costs as much again, so what starts with a command or a task thread is bundled.
 */
const { readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { build } = require('esbuild');

const root = join(__dirname, '..');
/** Libraries of many files that commands often load. The CLI gets each as one cached file; the library uses npm's copy. */
const VENDORED = ['axios', 'commander', 'yaml'];

const options = {
  absWorkingDir: root,
  outbase: 'src',
  outdir: 'dist',
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
};
const bundled = { ...options, bundle: true, minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };

const useVendored = {
  name: 'vendored',
  setup({ onResolve, onLoad }) {
    const filter = new RegExp(`^(${VENDORED.join('|')})$`);
    onResolve({ filter }, ({ path }) => ({ path, namespace: 'vendored' }));
    onLoad({ filter, namespace: 'vendored' }, ({ path }) => ({
      contents: `module.exports = require('./base/compiled').runCompiled(__dirname + '/../vendor/${path}.js')`,
      resolveDir: join(root, 'src'),
    }));
  },
};

function licenceOf(folder) {
  const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
  const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
  return `== ${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : ''}`;
}

async function buildVendored() {
  const entryPoints = VENDORED.map((name) => ({ in: require.resolve(name), out: `vendor/${name}` }));
  // mrh needs neither forms nor fetch from axios, and loading them would take most of its start.
  const withoutForms = { alias: { 'form-data': 'axios/unsafe/helpers/null.js' } };
  const withoutFetch = { define: { globalThis: '{}' } };
  const { metafile } = await build({ ...bundled, ...withoutForms, ...withoutFetch, entryPoints, metafile: true });
  const folders = Object.keys(metafile.inputs).flatMap(
    (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  writeFileSync(join(root, 'dist', 'vendor', 'LICENSES.txt'), [...new Set(folders)].map(licenceOf).join('\n'));
}

async function main() {
  const sources = readdirSync(join(root, 'src'), { recursive: true });
  const library = sources.filter((name) => /(?<!\.d)\.ts$/.test(name) && !name.startsWith('cli'));
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await build({ ...options, entryPoints: library.map((name) => join('src', name)) });
  await build({ ...bundled, entryPoints: ['src/cli/main.ts'], packages: 'external', plugins: [useVendored] });
  await build({ ...bundled, entryPoints: ['src/base/compiled.ts', 'src/runners/local/worker.ts'] });
  await buildVendored();
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
