import { loadSettings } from "../config/settings.ts";
import { OpenIndexes } from "../indexing/open-indexes.ts";
import { createContext } from "../operations/context.ts";
import { exitStatuses } from "../platform/errors.ts";
import { CommitQueue } from "../transactions/commit-queue.ts";
import type { ClientExit } from "../workstreams/client-process.ts";
import { completeInput } from "./arguments/input.ts";
import { parseCommandLine } from "./arguments/parse.ts";
import { detectCaller, isTerminal } from "./caller.ts";
import { execute } from "./execute.ts";
import { TerminalMonitor } from "./output/progress.ts";

/** Runs one command and returns its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  const flags = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  let asText = !flags.includes("--json") && (flags.includes("--text") || process.stdout.isTTY);
  const views = () => import("./views/all.ts");
  const monitor = new TerminalMonitor();
  const indexes = new OpenIndexes();
  const commits = new CommitQueue();
  try {
    const command = await parseCommandLine(args);
    if ("info" in command) {
      print(flags.includes("--json") ? JSON.stringify(command.info) : Object.values(command.info).join("").trimEnd());
      return 0;
    }
    const { key, operation, repository, user } = command;
    asText ||= operation.ownsOutput || (command.input[operation.plainWith ?? ""] === true && !flags.includes("--json"));
    const context = createContext(() => loadSettings(process.env, process.cwd()), {
      ...{ channel: "cli", repository, user, monitor, indexes },
      ...detectCaller(),
      ...(key === "show" && !asText && { person: undefined }),
      commits,
    });
    const input = await completeInput(command, monitor.signal);
    if (key === "review" && asText && !flags.includes("--text") && context.caller.person && isTerminal(0)) {
      await (await import("./interactive-review.ts")).runInteractiveReview(command.input, context, () =>
        flushCommits(commits),
      );
      return 0;
    }
    const output = await execute(command, input, context).finally(() => monitor.close());
    const { exit } = output as { exit?: ClientExit };
    if (exit) return passOn(exit);
    if (operation.ownsOutput) return 0;
    print(asText ? (await views()).render(key, output, command.input) : JSON.stringify(output));
    return (output as { passed?: boolean }).passed === false ? 1 : 0;
  } catch (thrown) {
    const error = (await import("../operations/failure.ts")).toFailure(thrown);
    if (asText) process.stderr.write(`${(await import("./output/style.ts")).renderError(error)}\n`);
    else print(JSON.stringify({ error }));
    return exitStatuses[error.code];
  } finally {
    monitor.close();
    indexes.close();
    await flushCommits(commits);
  }
}

/** Ends as a client did, once all else is done. Node keeps SIGUSR1 for its debugger. */
function passOn({ status, signal }: ClientExit): number {
  if (signal && signal !== "SIGUSR1") process.once("exit", () => process.kill(process.pid, signal));
  return status;
}

async function flushCommits(commits: CommitQueue): Promise<void> {
  for (const result of await commits.flush()) (await import("./commit-warnings.ts")).warnOfUncommitted(result);
}

function print(text: string): void {
  if (text) process.stdout.write(`${text}\n`);
}
