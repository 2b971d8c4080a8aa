import { join } from "node:path";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";
import { type CommandHookDialect, formatCommonReply, parseCommonFields } from "../../hooks/dialect.ts";
import { asObject, asString, asText } from "../../json-values.ts";

export const geminiFolder = (env = currentEnvironment()) => join(folderFromVariable(env, "GEMINI_CLI_HOME"), ".gemini");

export const geminiHooks: CommandHookDialect = {
  agent: "gemini",
  events: {
    SessionStart: "start",
    BeforeAgent: "prompt",
    AfterTool: "failure",
    AfterAgent: "progress",
    PreCompress: "compact",
    SessionEnd: "end",
  },
  // If context is injected at the start, Gemini CLI loses the chat's first prompt when the chat is resumed.
  injectsAt: ["prompt", "failure"],
  files: { user: () => join(geminiFolder(), "settings.json"), project: ".gemini/settings.json", timeoutUnitMs: 1 },
  parsePayload(payload, moment) {
    // Gemini CLI announces an automatic compaction before every call of the model.
    if (moment === "compact" && payload.trigger === "auto") return undefined;
    if (moment !== "failure") return parseCommonFields(payload, moment);
    const { llmContent, error } = asObject(payload.tool_response);
    const output = asText(llmContent);
    const text = /^Exit Code: -?[1-9]/m.test(output) ? output : (asString(asObject(error).message) ?? asString(error));
    return text ? { ...parseCommonFields(payload, moment), text } : undefined;
  },
  formatReply: formatCommonReply,
};
