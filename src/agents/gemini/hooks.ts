import { join } from "node:path";
import { type CommandDialect, commonReply, readCommonFields } from "../hook-dialect.ts";
import { rowOf, stringOf, textOf } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";

export const geminiHooks: CommandDialect = {
  agent: "gemini",
  events: {
    SessionStart: "start",
    BeforeAgent: "prompt",
    AfterTool: "failure",
    AfterAgent: "progress",
    PreCompress: "compact",
    SessionEnd: "end",
  },
  // Context that is given at the start costs the chat its first prompt when it is resumed.
  injectsAt: ["prompt", "failure"],
  files: { user: () => join(userFolder(), "settings.json"), project: ".gemini/settings.json", timeoutUnitMs: 1 },
  read(payload, moment) {
    // It announces an automatic compaction before every call of the model.
    if (moment === "compact" && payload.trigger === "auto") return undefined;
    if (moment !== "failure") return readCommonFields(payload, moment);
    const { llmContent, error } = rowOf(payload.tool_response);
    const output = textOf(llmContent);
    const text = /^Exit Code: -?[1-9]/m.test(output) ? output : (stringOf(rowOf(error).message) ?? stringOf(error));
    return text ? { ...readCommonFields(payload, moment), text } : undefined;
  },
  reply: commonReply,
};
