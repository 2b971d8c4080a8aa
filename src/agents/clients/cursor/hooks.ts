import { join } from "node:path";
import {
  type AgentEnvironment,
  applicationFolder,
  currentEnvironment,
  folderFromVariable,
  homePath,
  xdgConfigHome,
} from "../../folders.ts";
import { type CommandHookDialect, isGrok, parseCommonFields } from "../../hooks/dialect.ts";
import { asString } from "../../json-values.ts";

export const cursorFolder = (env = currentEnvironment()) => homePath(env, ".cursor");

/** Where the editor keeps its databases. */
export const editorFolder = (env: AgentEnvironment) => join(applicationFolder("Cursor", env), "User");

/** Where its CLI keeps cli-config.json. These variables are documented for that file alone. */
export function cliFolder(): string {
  const { CURSOR_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  if (CURSOR_CONFIG_DIR) return folderFromVariable({ ...currentEnvironment(), CURSOR_CONFIG_DIR }, "CURSOR_CONFIG_DIR");
  const followsXdg = XDG_CONFIG_HOME && process.platform !== "darwin" && process.platform !== "win32";
  return followsXdg ? join(xdgConfigHome(), "cursor") : cursorFolder();
}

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
      // On Windows it writes a root as a URL's path.
      folder: root?.replace(/^\/(?=[a-z]:)/i, "") ?? common.folder,
    };
  },
  formatReply: (event, additional_context) => ({
    ...(event === "beforeSubmitPrompt" && { continue: true }),
    additional_context,
  }),
};
