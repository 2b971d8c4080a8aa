import { join } from "node:path";
import { uniq } from "es-toolkit";
import { currentEnvironment, folderFromVariable, xdgConfigHome } from "../../folders.ts";
import { type CommandHookDialect, formatCommonReply, isGrok, parseCommonFields } from "../../hooks/dialect.ts";
import { asString } from "../../json-values.ts";

export const claudeFolder = (env = currentEnvironment()) => folderFromVariable(env, "CLAUDE_CONFIG_DIR", ".claude");

/** Some versions kept their chats under `~/.config`. */
export const chatFolders = (env = currentEnvironment()) =>
  uniq([claudeFolder(env), ...(env.CLAUDE_CONFIG_DIR ? [] : [join(xdgConfigHome(env), "claude")])]).map((folder) =>
    join(folder, "projects"),
  );

/** Beside that folder, unless it has been moved: then inside. */
export const userServersFile = () =>
  join(folderFromVariable(currentEnvironment(), "CLAUDE_CONFIG_DIR"), ".claude.json");

// What gives away the other clients that read Claude Code's settings, or copy its hooks into their own.
/** Cursor sends the first; Copilot CLI, VS Code, Gemini CLI and Qwen Code send the second. */
const otherFields = ["cursor_version", "timestamp"];
const otherVariables = ["COPILOT_CLI", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR", "CONTINUE_PROJECT_DIR"];
const otherFolders = /[/\\]\.(codex|continue|copilot|factory|grok)[/\\]session/;
const ownPath = /[/\\]projects[/\\][^/\\]+[/\\][^/\\]+\.jsonl$/;

export const claudeHooks: CommandHookDialect = {
  agent: "claude",
  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    PostToolUseFailure: "failure",
    Stop: "progress",
    PreCompact: "compact",
    SessionEnd: "end",
  },
  injectsAt: ["start", "prompt", "failure"],
  files: {
    user: () => join(claudeFolder(), "settings.json"),
    project: ".claude/settings.local.json",
    timeoutUnitMs: 1000,
  },
  windowsShell: "posix", // Git Bash
  isOtherClient(payload, env) {
    const [session, transcript = ""] = [asString(payload.session_id), asString(payload.transcript_path)];
    if (session !== undefined && session === env.CLAUDE_CODE_SESSION_ID) return false;
    if (isGrok(payload, env) || otherFields.some((field) => payload[field] !== undefined)) return true;
    // Claude Code has another client's variables too, if it was started from that client's shell.
    return otherFolders.test(transcript) || (otherVariables.some((name) => env[name]) && !ownPath.test(transcript));
  },
  parsePayload(payload, moment) {
    if (payload.is_interrupt) return undefined;
    return { ...parseCommonFields(payload, moment), ...(moment === "failure" && { text: asString(payload.error) }) };
  },
  formatReply: formatCommonReply,
};
