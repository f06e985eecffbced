/** Compiles a job, all that it imports and the task runtime into one CommonJS file with a source map. */
import { realpathSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { relative, resolve, sep } from 'node:path';
import { type BuildFailure, build, type Message, type Metafile, type Plugin } from 'esbuild';
import { MrhError } from '../base/errors';
import { packagePath } from '../base/package';
import type { Commands } from '../job/definition';

export const BUNDLE_NAME = 'job.cjs';

export type Entry = { file: string } | { commands: Commands };

export interface Compiled {
  code: string;
  map: string;
  /** Every file that went in. */
  sources: string[];
  /** Whether the job imports anything but mrh and Node's modules. */
  hasOwnImports: boolean;
}

const ROOT = packagePath();
const isOwnSource = (path: string) => path.startsWith(packagePath('src') + sep);
const requireOf = (path: string) => `require(${JSON.stringify(path)})`;

function entryCode(entry: Entry): string {
  const job =
    'file' in entry
      ? `{ const exported = ${requireOf(entry.file)}; return exported.default ?? exported; }`
      : `${requireOf('./src/task/describe')}.commandJob(${JSON.stringify(entry.commands)})`;
  return `module.exports = ${requireOf('./src/task/entry')}.start(() => ${job}, require.main === module);`;
}

function describeError({ text, location }: Message): string {
  if (!location) return text;
  const file = relative('.', resolve(ROOT, location.file));
  return `${file}:${location.line}:${location.column + 1}: ${text}\n    ${location.lineText.trim().slice(0, 200)}`;
}

function compileError({ errors }: BuildFailure): MrhError {
  const all = errors.map((error) => error.text).join('\n');
  let hint = 'Fix the code and run it again.';
  if (/Could not resolve/.test(all)) hint = 'Check the path, or install the package with npm beside the job.';
  if (/Top-level await/.test(all)) hint = 'Move the await into a setup function.';
  if (/"\.node" files/.test(all)) hint = 'A native add-on cannot go into a bundle. Use a JavaScript package instead.';
  return new MrhError(`cannot compile the job:\n${errors.slice(0, 5).map(describeError).join('\n')}`, { hint });
}

function hasOwnImports(file: string, { inputs }: Metafile): boolean {
  const real = realpathSync(file);
  const [, job] = Object.entries(inputs).find(([path]) => resolve(ROOT, path) === real) ?? [];
  return !job?.imports.every(({ path, original }) => isBuiltin(original ?? path) || isOwnSource(resolve(ROOT, path)));
}

/** `inject` replaces only the globals. This gives a job's imports of `node:process` the same `exit` and streams. */
const guardProcess: Plugin = {
  name: 'process',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(node:)?process$/ }, ({ importer }) =>
      isOwnSource(importer) ? undefined : { path: 'process', namespace: 'guarded' },
    );
    onLoad({ filter: /^/, namespace: 'guarded' }, () => ({
      contents: `const own = { __proto__: null, exit: process.exit, stdout: process.stdout, stderr: process.stderr };
        module.exports = new Proxy(process, { get: (real, name) => own[name] ?? real[name] });`,
    }));
  },
};

export async function compile(entry: Entry): Promise<Compiled> {
  const result = await build({
    absWorkingDir: ROOT,
    stdin: { contents: entryCode(entry), resolveDir: ROOT },
    alias: { mrh: './src/job/index.ts' },
    inject: ['./src/task/injected.ts'],
    plugins: [guardProcess],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    // Names are kept for debuggers. Minified syntax also inlines the runtime's constants.
    minifyWhitespace: true,
    minifySyntax: true,
    outfile: BUNDLE_NAME,
    sourcemap: 'linked',
    metafile: true,
    write: false,
    logLevel: 'silent',
  }).catch((error: BuildFailure) => {
    throw error.errors?.length ? compileError(error) : error;
  });
  const textOf = (suffix: string) => result.outputFiles.find((file) => file.path.endsWith(suffix))?.text ?? '';
  const map = JSON.parse(textOf('.map'));
  map.sources = map.sources.map((source: string) => resolve(ROOT, source));
  const sources = Object.keys(result.metafile.inputs).map((source) => resolve(ROOT, source));
  return {
    code: textOf('.cjs'),
    map: JSON.stringify(map),
    sources,
    hasOwnImports: 'file' in entry && hasOwnImports(entry.file, result.metafile),
  };
}
