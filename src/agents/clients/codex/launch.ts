import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readAgentVariables } from "../../../config/environment.ts";
import { listFolder, selfAndAncestors } from "../../../platform/fs/paths.ts";
import { beforeText, hasFlag, listOf, unlessGiven, wordPlaces } from "../../launch/arguments.ts";
import type { LaunchContext, Launcher } from "../../launch/launcher.ts";
import { codexFolder } from "./hooks.ts";

const valued = listOf(`-c --config --enable --disable --remote --remote-auth-token-env --env -i --image -m --model
  --local-provider -p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval --thread-source
  --cyber-access-program --output-schema --color -o --output-last-message`);
const otherCommands = listOf(`agents review login logout mcp mcp-server plugin app app-server remote-control completion
  update doctor sandbox debug apply cloud queue archive delete migrate-rollouts migrate-nfs-db unarchive exec-server
  features help`);
const otherFlags = listOf("-h --help -V --version --cloud --remote --worktree --ephemeral");

function partsOf(args: readonly string[]) {
  const places = wordPlaces(args, valued);
  const execAt = /^(exec|e)$/.test(args[places[0] ?? -1] ?? "") ? places.shift() : undefined;
  return { execAt, places, words: places.map((at) => args[at] ?? "") };
}

export const codexLauncher: Launcher = {
  agent: "codex",
  title: "Codex",
  programs: ["codex"],
  parseIntent(args) {
    const { execAt, words } = partsOf(args);
    const [command = "", id] = words;
    const others = execAt === undefined ? otherCommands : ["review", "help"];
    if (hasFlag(args, otherFlags) || others.includes(command)) return { kind: "other" };
    if (command === "resume") return { kind: "chosen", id: hasFlag(args, ["--last"]) ? undefined : id };
    return { kind: command === "fork" ? "chosen" : "open" };
  },
  yoloFlags: (args) => unlessGiven(args, "--dangerously-bypass-approvals-and-sandbox"),
  buildArguments(args, { resume, flags }) {
    const { execAt, places } = partsOf(args);
    if (execAt === undefined) return [...(resume ? ["resume", resume] : []), ...flags, ...args];
    if (!resume) return args.toSpliced(execAt + 1, 0, ...flags);
    // `exec resume` knows few of the flags of `exec`, so they go before it. But there --image would swallow the word.
    const isImage = (at: number) => /^(-i|--image)$/.test(args[at] ?? "");
    const goesAfter = (at: number) =>
      places.includes(at) || at >= beforeText(args).length || isImage(at) || isImage(at - 1);
    const [before, after] = [args.filter((_, at) => !goesAfter(at)), args.filter((_, at) => goesAfter(at))];
    return [...before, ...flags, "resume", resume, ...after];
  },
  // Codex sends them only as a session begins, and its hooks run only once the user has approved them.
  handoffChannel: (occasion) =>
    occasion.isNewSession && !hasOwnInstructions(occasion)
      ? { proof: "transcript", flags: ["-c", `developer_instructions=${JSON.stringify(instructionsFor(occasion))}`] }
      : undefined,
  canResume: ({ path }, id) =>
    /([^/\\]*)\.jsonl(\.zst)?$/.exec(path)?.[1]?.endsWith(`-${id}`) === true && !isArchived(path),
};

/** Every account on the machine can read a command's arguments, so they only say where the hand-off is. */
function instructionsFor({ label, handoffFile }: LaunchContext): string {
  if (handoffFile === undefined) return label;
  const ways = `call memory_begin_task or, if you have no such tool, read the file ${JSON.stringify(handoffFile)}`;
  return `${label}\nAnother agent has left you a hand-off. Unless you have been given it already, first ${ways}.`;
}

const isArchived = (path: string) => /[/\\]archived_sessions[/\\]/.test(path);

/** The setting replaces, so it is left alone wherever the user may have it. */
function hasOwnInstructions({ args, env, workingFolder }: LaunchContext): boolean {
  const projectFolders = selfAndAncestors(workingFolder).map((one) => join(one, ".codex"));
  const settings = [codexFolder(readAgentVariables(env)), "/etc/codex", ...projectFolders].flatMap(settingsIn);
  return [...args, ...settings].some((text) => text.includes("developer_instructions"));
}

function settingsIn(folder: string): string[] {
  try {
    return listFolder(folder).flatMap((name) =>
      name.endsWith("config.toml") ? readFileSync(join(folder, name), "utf8") : [],
    );
  } catch {
    return []; // nor can Codex read it
  }
}
