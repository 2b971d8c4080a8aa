import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readAgentVariables } from "../../../config/environment.ts";
import { listFolder, selfAndAncestors } from "../../../platform/fs/paths.ts";
import { beforeDoubleDash, findPositionals, flagIfMissing, hasFlag, wordList } from "../../launch/arguments.ts";
import type { LaunchContext, Launcher } from "../../launch/launcher.ts";
import { codexFolder } from "./hooks.ts";

const valueFlags = wordList(`-c --config --enable --disable --remote --remote-auth-token-env --env -i --image -m --model
  --local-provider -p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval --thread-source
  --cyber-access-program --output-schema --color -o --output-last-message`);
const nonChatCommands =
  wordList(`agents review login logout mcp mcp-server plugin app app-server remote-control completion
  update doctor sandbox debug apply cloud queue archive delete migrate-rollouts migrate-nfs-db unarchive exec-server
  features help`);
const nonChatFlags = wordList("-h --help -V --version --cloud --remote --worktree --ephemeral");

/** Returns the index of the `exec` subcommand, if there is one, and the indexes of the other positional arguments. */
function splitAtExec(args: readonly string[]): { execIndex?: number; positionals: number[] } {
  const positionals = findPositionals(args, valueFlags);
  const [first = -1, ...rest] = positionals;
  return /^(exec|e)$/.test(args[first] ?? "") ? { execIndex: first, positionals: rest } : { positionals };
}

export const codexLauncher: Launcher = {
  agent: "codex",
  title: "Codex",
  programs: ["codex"],
  parseIntent(args) {
    const { execIndex, positionals } = splitAtExec(args);
    const [command = "", id] = positionals.map((index) => args[index]);
    const isNonChatCommand = (execIndex === undefined ? nonChatCommands : ["review", "help"]).includes(command);
    if (hasFlag(args, nonChatFlags) || isNonChatCommand) return { kind: "other" };
    if (command === "resume") return { kind: "chosen", id: hasFlag(args, ["--last"]) ? undefined : id };
    return { kind: command === "fork" ? "chosen" : "open" };
  },
  yoloFlags: (args) => flagIfMissing(args, "--dangerously-bypass-approvals-and-sandbox"),
  buildArguments(args, { resume, flags }) {
    const { execIndex, positionals } = splitAtExec(args);
    if (execIndex === undefined) return [...(resume ? ["resume", resume] : []), ...flags, ...args];
    if (!resume) return args.toSpliced(execIndex + 1, 0, ...flags);
    // `exec resume` accepts few of the flags of `exec`, so they go before `resume`. But --image would swallow that word.
    const isImageFlag = (index: number) => /^(-i|--image)$/.test(args[index] ?? "");
    const goesAfter = (index: number) =>
      positionals.includes(index) ||
      index >= beforeDoubleDash(args).length ||
      isImageFlag(index) ||
      isImageFlag(index - 1);
    const before = args.filter((_, index) => !goesAfter(index));
    const after = args.filter((_, index) => goesAfter(index));
    return [...before, ...flags, "resume", resume, ...after];
  },
  // Codex sends developer instructions only as a session begins, and runs hooks only once the user has approved them.
  handoffChannel(context) {
    if (!context.isNewSession || hasUserInstructions(context)) return undefined;
    return {
      proof: "transcript",
      flags: ["-c", `developer_instructions=${JSON.stringify(buildInstructions(context))}`],
    };
  },
  canResume: ({ path }, id) =>
    /([^/\\]*)\.jsonl(\.zst)?$/.exec(path)?.[1]?.endsWith(`-${id}`) === true && !isArchived(path),
};

/** Every account on the machine can read a command's arguments, so they only say where the hand-off is. */
function buildInstructions({ label, handoffFile }: LaunchContext): string {
  if (handoffFile === undefined) return label;
  const ways = `call memory_begin_task or, if you have no such tool, read the file ${JSON.stringify(handoffFile)}`;
  return `${label}\nAnother agent has left you a hand-off. Unless you have been given it already, first ${ways}.`;
}

const isArchived = (path: string) => /[/\\]archived_sessions[/\\]/.test(path);

/** A value on the command line would replace the user's own, so AMS passes none if the user may have set one. */
function hasUserInstructions({ args, env, workingFolder }: LaunchContext): boolean {
  const projectFolders = selfAndAncestors(workingFolder).map((folder) => join(folder, ".codex"));
  const settings = [codexFolder(readAgentVariables(env)), "/etc/codex", ...projectFolders].flatMap(readConfigTexts);
  return [...args, ...settings].some((text) => text.includes("developer_instructions"));
}

function readConfigTexts(folder: string): string[] {
  try {
    return listFolder(folder).flatMap((name) =>
      name.endsWith("config.toml") ? readFileSync(join(folder, name), "utf8") : [],
    );
  } catch {
    return []; // Codex cannot read it either.
  }
}
