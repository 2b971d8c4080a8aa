import { join } from "node:path";
import { type CommandDialect, isGrok, readCommonFields } from "../hook-dialect.ts";
import { stringOf } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";

export const cursorHooks: CommandDialect = {
  agent: "cursor",
  events: {
    sessionStart: "start",
    beforeSubmitPrompt: "prompt",
    stop: "progress",
    preCompact: "compact",
    sessionEnd: "end",
  },
  injectsAt: ["start", "prompt"],
  files: { user: () => join(userFolder(), "hooks.json"), project: ".cursor/hooks.json", timeoutUnitMs: 1000 },
  isOtherClient: (payload, env) => !payload.cursor_version && isGrok(payload, env),
  read(payload, moment) {
    const common = readCommonFields(payload, moment);
    const root = Array.isArray(payload.workspace_roots) ? stringOf(payload.workspace_roots[0]) : undefined;
    return {
      ...common,
      session: stringOf(payload.conversation_id) ?? common.session,
      // On Windows it writes a root as a URL's path.
      folder: root?.replace(/^\/(?=[a-z]:)/i, "") ?? common.folder,
    };
  },
  reply: (event, additional_context) => ({
    ...(event === "beforeSubmitPrompt" && { continue: true }),
    additional_context,
  }),
};
