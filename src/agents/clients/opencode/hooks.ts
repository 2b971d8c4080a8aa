import { join } from "node:path";
import { xdgConfigHome } from "../../folders.ts";
import { formatCommonReply, type HookDialect } from "../../hooks/dialect.ts";
import { asNumber, asObject, asObjects, asProse, asString } from "../../json-values.ts";

export const opencodeFolder = () => join(xdgConfigHome(), "opencode");

export const configNames = ["opencode.jsonc", "opencode.json"];

/** The payloads come from plugin.ts, which passes on opencode's event or `{input, output}`, and adds `cwd`. */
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
    const input = asObject(payload.input);
    const output = asObject(payload.output);
    const properties = asObject(payload.properties);
    const info = asObject(properties.info);
    const event = {
      moment,
      session: asString(input.sessionID) ?? asString(properties.sessionID) ?? asString(info.id),
      folder: asString(payload.cwd) ?? asString(info.directory),
      ...(asString(info.parentID) && { origin: "subagent" as const }),
    };
    if (moment === "prompt")
      return { ...event, text: asProse(asObjects(output.parts).filter(({ synthetic }) => !synthetic)) };
    if (moment !== "failure") return event;
    const call = { name: asString(input.tool) ?? "tool", input: input.args };
    return asNumber(asObject(output.metadata).exit) > 0 ? { ...event, call, text: asString(output.output) } : undefined;
  },
  formatReply: formatCommonReply,
};
