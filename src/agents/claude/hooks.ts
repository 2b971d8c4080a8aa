import { join } from "node:path";
import { type CommandDialect, commonReply, isGrok, readCommonFields } from "../hook-dialect.ts";
import { stringOf } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";

// What gives away the other clients that read Claude Code's settings, or copy its hooks into their own.
/** Cursor sends the first; Copilot CLI, VS Code, Gemini CLI and Qwen Code send the second. */
const otherFields = ["cursor_version", "timestamp"];
const otherVariables = ["COPILOT_CLI", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR", "CONTINUE_PROJECT_DIR"];
const otherFolders = /[/\\]\.(codex|continue|copilot|factory|grok)[/\\]session/;
const ownPath = /[/\\]projects[/\\][^/\\]+[/\\][^/\\]+\.jsonl$/;

export const claudeHooks: CommandDialect = {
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
    user: () => join(userFolder(), "settings.json"),
    project: ".claude/settings.local.json",
    timeoutUnitMs: 1000,
  },
  windowsShell: "posix", // Git Bash
  isOtherClient(payload, env) {
    const [session, transcript = ""] = [stringOf(payload.session_id), stringOf(payload.transcript_path)];
    if (session !== undefined && session === env.CLAUDE_CODE_SESSION_ID) return false;
    if (isGrok(payload, env) || otherFields.some((field) => payload[field] !== undefined)) return true;
    // Claude Code has another client's variables too, if it was started from that client's shell.
    return otherFolders.test(transcript) || (otherVariables.some((name) => env[name]) && !ownPath.test(transcript));
  },
  read(payload, moment) {
    if (payload.is_interrupt) return undefined;
    return { ...readCommonFields(payload, moment), ...(moment === "failure" && { text: stringOf(payload.error) }) };
  },
  reply: commonReply,
};
