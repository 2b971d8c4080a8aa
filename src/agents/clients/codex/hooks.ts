import { join } from "node:path";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";
import { type CommandHookDialect, formatCommonReply, parseCommonFields } from "../../hooks/dialect.ts";

export const codexFolder = (env = currentEnvironment()) => folderFromVariable(env, "CODEX_HOME", ".codex");

/** There is no failure event: `PostToolUse` gives a command's output without its exit status, so failures cannot be detected. */
export const codexHooks: CommandHookDialect = {
  agent: "codex",
  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    Stop: "progress",
    PreCompact: "compact",
    SessionEnd: "end",
  },
  injectsAt: ["start", "prompt"],
  files: { user: () => join(codexFolder(), "hooks.json"), project: ".codex/hooks.json", timeoutUnitMs: 1000 },
  parsePayload: parseCommonFields,
  formatReply: formatCommonReply,
};
