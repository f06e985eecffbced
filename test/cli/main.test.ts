import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createProgram } from '../../src/cli/main';
import { mrh, ROOT } from '../support/mrh';

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const commands = withDescendants(createProgram());

function helpOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

/** The words of each `mrh …` command in a text, up to a pipe, a redirection or a remark. */
function examplesIn(text) {
  const command = /(?:^ *(?:\$ )?|\| |\$\()mrh +((?:'[^']*'|"[^"]*"|(?! {2}| #)[^\n|&<>)'"])+)/gm;
  const lines = text
    .replace(/\s*\\\n\s*/g, ' ')
    .replace(/mrh .*<\w+>/g, '')
    .matchAll(command);
  return [...lines].map(([, line]) => line.match(/(?:'[^']*'|"[^"]*"|\S)+/g).map((word) => word.replace(/['"]/g, '')));
}

/** Parses as the CLI does, without running the command. Gives the complaint, if any. */
function complaintAbout(words) {
  const program = createProgram();
  for (const command of withDescendants(program)) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
  }
  try {
    program.parse(words, { from: 'user' });
  } catch (error) {
    if (error.exitCode !== 0) return `mrh ${words.join(' ')}: ${error.message}`;
  }
}

describe('examples', () => {
  it.each(commands.filter((command) => !command._hidden).map((command) => [command.name(), command]))(
    'the help of %s has one, and they parse',
    (_name, command) => {
      const examples = examplesIn(helpOf(command).split(/^Examples?:$/m)[1] ?? '');
      expect(examples.length).toBeGreaterThan(0);
      expect(examples.map(complaintAbout).filter(Boolean)).toEqual([]);
    },
  );

  it("the manual's commands parse", () => {
    const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
    const blocks = pages.flatMap(
      (page) => readFileSync(join(ROOT, page), 'utf8').match(/```(sh|console)\n[\s\S]*?```/g) ?? [],
    );
    const examples = blocks.flatMap(examplesIn);
    expect(examples.length).toBeGreaterThan(30);
    expect(examples.map(complaintAbout).filter(Boolean)).toEqual([]);
  });

  it('one with an unknown flag does not', () => {
    expect(complaintAbout(['put', '--forse', 'a', 'b'])).toContain("unknown option '--forse'");
  });
});

it('prints the version of the package', async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await mrh(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

it('answers a mistyped command with a suggestion and status 2', async () => {
  expect(await mrh(['sumbit'])).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('submit') });
});

it('fails a command whose work can never end', () => {
  const script = "require('./src/cli/failure').unlessLost(new Promise(() => {}))";
  const result = spawnSync(process.execPath, ['--require', 'tsx/cjs', '-e', script], { cwd: ROOT, encoding: 'utf8' });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('ended before its work was done') });
});
