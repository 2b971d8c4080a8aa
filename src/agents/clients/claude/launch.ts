import { basename, join } from "node:path";
import { quoteForShell } from "../../../platform/fs/paths.ts";
import { type Grammar, hasFlag, intentBy, listOf, resumingBy, unlessGiven } from "../../launch/arguments.ts";
import { type Launcher, renderDeliveryFunctions } from "../../launch/launcher.ts";

const grammar: Grammar = {
  valued: listOf("-p --print -n --name -d --debug --agent --model --add-dir --allowedTools --settings --plugin-dir"),
  otherCommands: listOf(`accept-program agents attach auth auto-mode config doctor gateway import install logs mcp
    plugin plugins purge respawn rm setup-token stop kill ultrareview update upgrade`),
  otherFlags: listOf("-v --bg --background --cloud --environment --desktop -w --worktree --no-session-persistence"),
  naming: listOf("-r --resume --session-id"),
  choosing: listOf("-c --continue --fork-session --from-pr --teleport"),
};

/** At a prompt and not at the start, so that opening and closing the client uses nothing up. */
function pluginFor(folder: string): Record<string, string> {
  const script = `const fs = require("node:fs");
${renderDeliveryFunctions(folder)}
const { session_id, hook_event_name: hookEventName } = JSON.parse(fs.readFileSync(0, "utf8"));
note(session_id);
const additionalContext = take();
if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
`;
  const command = [process.execPath, join(folder, "courier.cjs")].map(quoteForShell).join(" ");
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] };
  return {
    "courier.cjs": script,
    "plugin/.claude-plugin/plugin.json": JSON.stringify({ name: "ams-run" }),
    "plugin/hooks/hooks.json": JSON.stringify({ hooks }),
  };
}

export const claudeLauncher: Launcher = {
  agent: "claude",
  title: "Claude Code",
  programs: ["claude"],
  idFlag: "--session-id",
  parseIntent: (args) => intentBy(grammar, args),
  yoloFlags: (args) => unlessGiven(args, "--dangerously-skip-permissions"),
  buildArguments: resumingBy("--resume"),
  // A plugin, since a resumed session ignores a new --append-system-prompt, and --settings may be the user's.
  handoffChannel({ folder, args }) {
    if (hasFlag(args, ["--bare", "--safe-mode", "--restricted"])) return undefined;
    return { proof: "courier", flags: [`--plugin-dir=${join(folder, "plugin")}`], files: pluginFor(folder) };
  },
  canResume: ({ path }, id) => basename(path) === `${id}.jsonl`,
};
