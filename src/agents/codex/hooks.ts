import { join } from "node:path";
import { type CommandDialect, commonReply, readCommonFields } from "../hook-dialect.ts";
import { userFolder } from "./folder.ts";

/** No failure is asked for: `PostToolUse` gives a command's output without its exit status, so the two look alike. */
export const codexHooks: CommandDialect = {
  agent: "codex",
  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    Stop: "progress",
    PreCompact: "compact",
    SessionEnd: "end",
  },
  injectsAt: ["start", "prompt"],
  files: { user: () => join(userFolder(), "hooks.json"), project: ".codex/hooks.json", timeoutUnitMs: 1000 },
  read: readCommonFields,
  reply: commonReply,
};
