import { join } from "node:path";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";
import { type CommandHookDialect, formatCommonReply, isGrok, parseCommonFields } from "../../hooks/dialect.ts";
import { asString } from "../../json-values.ts";

export const claudeFolder = (env = currentEnvironment()) => folderFromVariable(env, "CLAUDE_CONFIG_DIR", ".claude");

// The next patterns identify other clients, which read Claude Code's settings or copy its hooks into their own.
/** Cursor sends the first field. Copilot CLI, VS Code, Gemini CLI and Qwen Code send the second. */
const otherClientFields = ["cursor_version", "timestamp"];
const otherClientVariables = ["COPILOT_CLI", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR", "CONTINUE_PROJECT_DIR"];
const otherClientTranscript = /[/\\]\.(codex|continue|copilot|factory|grok)[/\\]session/;
const claudeTranscript = /[/\\]projects[/\\][^/\\]+[/\\][^/\\]+\.jsonl$/;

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
    const session = asString(payload.session_id);
    const transcript = asString(payload.transcript_path) ?? "";
    if (session !== undefined && session === env.CLAUDE_CODE_SESSION_ID) return false;
    if (isGrok(payload, env) || otherClientFields.some((field) => payload[field] !== undefined)) return true;
    // Claude Code inherits another client's variables if it was started from that client's shell.
    return (
      otherClientTranscript.test(transcript) ||
      (otherClientVariables.some((name) => env[name]) && !claudeTranscript.test(transcript))
    );
  },
  parsePayload(payload, moment) {
    if (payload.is_interrupt) return undefined;
    return { ...parseCommonFields(payload, moment), ...(moment === "failure" && { text: asString(payload.error) }) };
  },
  formatReply: formatCommonReply,
};
