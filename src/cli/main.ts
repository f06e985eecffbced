/** The command line. Commands parse, call the library and print; they load it only when they run. */
import { Command } from 'commander';
import { packageVersion } from '../base/package';
import { reportFailure, unlessLost, watchStdout } from './failure';
import { addFileCommands } from './files';
import { addIngestCommands } from './ingest';
import { addJobCommands } from './jobs';
import { addRunCommands } from './runs';
import { addSetupCommands } from './setup';

export function createProgram(): Command {
  const program = new Command('mrh')
    .description('Stage files to HDFS, run TypeScript jobs on Hadoop, and fetch their outputs')
    .version(packageVersion())
    .option('--profile <name>', 'the cluster to use; "sandbox" is a folder on this machine')
    .option('--config <file>', 'the settings file (default: ./mrh.yaml, then your own)')
    .option('-q, --quiet', 'print no progress or notes')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .addHelpText(
      'after',
      `
Examples:
  mrh put data.txt /content/
  mrh submit wordcount
  mrh cat /output/hadoop/hadoopfile-r-00000

Exit status: 0 done, 1 failed, 2 bad usage, 75 busy (try later), 130 interrupted.`,
    );
  addFileCommands(program.commandsGroup('Files:'));
  addJobCommands(program.commandsGroup('Jobs:'));
  addRunCommands(program.commandsGroup('Runs:'));
  addIngestCommands(program.commandsGroup('Ingestion:'));
  addSetupCommands(program.commandsGroup('Set-up:'));
  return program;
}

export async function main(argv: string[]): Promise<void> {
  watchStdout();
  try {
    await unlessLost(createProgram().parseAsync(argv));
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
  // Loading a job runs its top level, which may have left a timer or a connection open.
  setTimeout(() => process.exit(), 500).unref();
}
