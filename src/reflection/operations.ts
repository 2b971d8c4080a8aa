import * as z from "zod";
import { type LlmAction, llmActions } from "../config/files/llm-config.ts";
import { defineOperation } from "../operations/operation.ts";
import { MaterialList, materialSelection, ReflectionInput, ReflectionReport } from "./schemas.ts";

/** These run only from the command line, because they may spend the user's money and take minutes. */
const defineReflection = (action: LlmAction, summary: string) =>
  defineOperation({
    name: action,
    summary,
    command: action,
    surfaces: ["cli"],
    effect: "write",
    input: ReflectionInput,
    output: z.union([ReflectionReport, MaterialList]),
    async run(request, context) {
      const { listMaterial, runReflection } = await import("./run.ts");
      return request.list ? listMaterial(action, request, context) : runReflection(action, request, context);
    },
  });

const reflectionPrompt = defineOperation({
  name: "prompt",
  summary: "Print a prompt with which an agent can do `distill` or `reflect` itself",
  command: "prompt <action>",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({ action: z.enum(llmActions).describe("distill or reflect"), ...materialSelection }),
  output: z.object({ text: z.string(), sources: z.array(z.string()) }),
  async run({ action, ...selection }, context) {
    const { withSourceItems } = await import("./sources.ts");
    const { buildAgentPrompt } = await import("./prompts/instructions.ts");
    return withSourceItems(context, (sourceItems, store) => buildAgentPrompt(action, store, sourceItems, selection));
  },
});

export const reflectionOperations = {
  distill: defineReflection("distill", "Propose lasting knowledge from sessions"),
  reflect: defineReflection(
    "reflect",
    "Propose lessons, revised beliefs and summaries from past sessions and experiences",
  ),
  reflectionPrompt,
};
