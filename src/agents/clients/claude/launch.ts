import { basename, join } from "node:path";
import { quoteForShell } from "../../../platform/fs/paths.ts";
import {
  type CommandLineSyntax,
  flagIfMissing,
  hasFlag,
  parseIntent,
  resumeWithFlag,
  wordList,
} from "../../launch/arguments.ts";
import { type Launcher, renderDeliveryFunctions } from "../../launch/launcher.ts";

const syntax: CommandLineSyntax = {
  valueFlags: wordList(
    "-p --print -n --name -d --debug --agent --model --add-dir --allowedTools --settings --plugin-dir",
  ),
  nonChatCommands: wordList(`accept-program agents attach auth auto-mode config doctor gateway import install logs mcp
    plugin plugins purge respawn rm setup-token stop kill ultrareview update upgrade`),
  nonChatFlags: wordList("-v --bg --background --cloud --environment --desktop -w --worktree --no-session-persistence"),
  sessionIdFlags: wordList("-r --resume --session-id"),
  sessionChoiceFlags: wordList("-c --continue --fork-session --from-pr --teleport"),
};

/** The plugin delivers at the first prompt, so that merely opening and closing the client does not use up the hand-off. */
function renderPluginFiles(folder: string): Record<string, string> {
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
  parseIntent: (args) => parseIntent(syntax, args),
  yoloFlags: (args) => flagIfMissing(args, "--dangerously-skip-permissions"),
  buildArguments: resumeWithFlag("--resume"),
  // This uses a plugin, since a resumed session ignores a new --append-system-prompt, and the user may pass --settings.
  handoffChannel({ folder, args }) {
    if (hasFlag(args, ["--bare", "--safe-mode", "--restricted"])) return undefined;
    return { proof: "courier", flags: [`--plugin-dir=${join(folder, "plugin")}`], files: renderPluginFiles(folder) };
  },
  canResume: ({ path }, id) => basename(path) === `${id}.jsonl`,
};
