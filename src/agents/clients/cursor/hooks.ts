import { join } from "node:path";
import { currentEnvironment, homePath } from "../../folders.ts";
import { type CommandHookDialect, isGrok, parseCommonFields } from "../../hooks/dialect.ts";
import { asString } from "../../json-values.ts";

export const cursorFolder = (env = currentEnvironment()) => homePath(env, ".cursor");

export const cursorHooks: CommandHookDialect = {
  agent: "cursor",
  events: {
    sessionStart: "start",
    beforeSubmitPrompt: "prompt",
    stop: "progress",
    preCompact: "compact",
    sessionEnd: "end",
  },
  injectsAt: ["start", "prompt"],
  files: { user: () => join(cursorFolder(), "hooks.json"), project: ".cursor/hooks.json", timeoutUnitMs: 1000 },
  isOtherClient: (payload, env) => !payload.cursor_version && isGrok(payload, env),
  parsePayload(payload, moment) {
    const common = parseCommonFields(payload, moment);
    const root = Array.isArray(payload.workspace_roots) ? asString(payload.workspace_roots[0]) : undefined;
    return {
      ...common,
      session: asString(payload.conversation_id) ?? common.session,
      // On Windows, Cursor writes a root as the path of a URL, such as `/c:/work`.
      folder: root?.replace(/^\/(?=[a-z]:)/i, "") ?? common.folder,
    };
  },
  formatReply: (event, additional_context) => ({
    ...(event === "beforeSubmitPrompt" && { continue: true }),
    additional_context,
  }),
};
