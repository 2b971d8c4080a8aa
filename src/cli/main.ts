import { loadSettings } from "../config/settings.ts";
import { OpenIndexes } from "../indexing/open-indexes.ts";
import { createContext } from "../operations/context.ts";
import { exitStatuses } from "../platform/errors.ts";
import { CommitQueue } from "../transactions/commit-queue.ts";
import type { ClientExit } from "../workstreams/schemas.ts";
import { completeInput } from "./arguments/input.ts";
import { parseCommandLine } from "./arguments/parse.ts";
import { detectCaller, isTerminal } from "./caller.ts";
import { execute } from "./execute.ts";
import { TerminalMonitor } from "./output/progress.ts";

/** Runs one command and returns its exit status: parse, execute, print, and then commit what was written. */
export async function main(args: readonly string[]): Promise<number> {
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const wantsJson = flags.includes("--json");
  let asText = !wantsJson && (flags.includes("--text") || process.stdout.isTTY);
  const monitor = new TerminalMonitor();
  const indexes = new OpenIndexes();
  const commits = new CommitQueue();
  try {
    const command = await parseCommandLine(args);
    if ("info" in command) {
      print(wantsJson ? JSON.stringify(command.info) : Object.values(command.info).join("").trimEnd());
      return 0;
    }
    const { key, operation, repository, user } = command;
    asText ||= operation.ownsOutput || (command.input[operation.plainWith ?? ""] === true && !wantsJson);
    const caller = detectCaller();
    // `ams show --json` only lists the projects, so it must not ask which to open.
    if (key === "show" && !asText) caller.person = undefined;
    const call = { channel: "cli", repository, user, monitor, indexes, commits, ...caller } as const;
    const context = createContext(() => loadSettings(process.env, process.cwd()), call);
    const input = await completeInput(command, monitor.signal);

    if (key === "review" && asText && !flags.includes("--text") && caller.person && isTerminal(0)) {
      const { runInteractiveReview } = await import("./interactive-review.ts");
      await runInteractiveReview(command.input, context, () => flushCommits(commits));
      return 0;
    }
    const needsEditor = key === "edit" && command.input.content === undefined && !command.input.show;
    const run = needsEditor ? (await import("./interactive-edit.ts")).executeWithEditor : execute;
    const output = await run(command, input, context).finally(() => monitor.close());

    const { exit, passed } = output as { exit?: ClientExit; passed?: boolean };
    if (exit) return exitLikeClient(exit);
    if (operation.ownsOutput) return 0;
    print(asText ? (await import("./views/all.ts")).render(key, output, command.input) : JSON.stringify(output));
    return passed === false ? 1 : 0;
  } catch (thrown) {
    return await reportFailure(thrown, asText);
  } finally {
    monitor.close();
    indexes.close();
    await flushCommits(commits);
  }
}

async function reportFailure(thrown: unknown, asText: boolean): Promise<number> {
  const error = (await import("../operations/failure.ts")).toFailure(thrown);
  if (asText) process.stderr.write(`${(await import("./output/style.ts")).renderError(error)}\n`);
  else print(JSON.stringify({ error }));
  return exitStatuses[error.code];
}

/** Ends with the status or the signal of the client that `ams run` started. Node keeps SIGUSR1 for its debugger. */
function exitLikeClient({ status, signal }: ClientExit): number {
  if (signal && signal !== "SIGUSR1") process.once("exit", () => process.kill(process.pid, signal));
  return status;
}

async function flushCommits(commits: CommitQueue): Promise<void> {
  for (const result of await commits.flush()) (await import("./commit-warnings.ts")).warnOfUncommitted(result);
}

function print(text: string): void {
  if (text) process.stdout.write(`${text}\n`);
}
