import { join } from "node:path";
import { xdgConfigHome } from "../../folders.ts";
import { formatCommonReply, type HookDialect } from "../../hooks/dialect.ts";
import { asNumber, asObject, asObjects, asProse, asString } from "../../json-values.ts";

export const opencodeFolder = () => join(xdgConfigHome(), "opencode");

export const configNames = ["opencode.jsonc", "opencode.json"];

/** The plugin passes on what opencode gave it, an event or `{input, output}`, and adds `cwd`. */
export const opencodeHooks: HookDialect = {
  agent: "opencode",
  events: {
    "session.created": "start",
    "chat.message": "prompt",
    "tool.execute.after": "failure",
    "session.idle": "progress",
    "session.compacted": "compact",
    dispose: "end",
  },
  injectsAt: ["prompt", "failure"],
  parsePayload(payload, moment) {
    const [input, output, properties] = [
      asObject(payload.input),
      asObject(payload.output),
      asObject(payload.properties),
    ];
    const info = asObject(properties.info);
    const happening = {
      moment,
      session: asString(input.sessionID) ?? asString(properties.sessionID) ?? asString(info.id),
      folder: asString(payload.cwd) ?? asString(info.directory),
      ...(asString(info.parentID) && { origin: "subagent" as const }),
    };
    if (moment === "prompt")
      return { ...happening, text: asProse(asObjects(output.parts).filter(({ synthetic }) => !synthetic)) };
    if (moment !== "failure") return happening;
    const call = { name: asString(input.tool) ?? "tool", input: input.args };
    return asNumber(asObject(output.metadata).exit) > 0
      ? { ...happening, call, text: asString(output.output) }
      : undefined;
  },
  formatReply: formatCommonReply,
};
