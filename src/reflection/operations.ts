import * as z from "zod";
import { type LlmAction, llmActions, providers } from "../config/files/llm-config.ts";
import { defineOperation } from "../operations/operation.ts";
import { filters, flag, oneOrMany, text } from "../operations/schemas.ts";
import { AnnotatedCandidate } from "../review/schemas.ts";
import { Candidate } from "../store/proposals/candidate.ts";

const selection = {
  session: oneOrMany(text(1000), 100)
    .optional()
    .describe("only this session, even if it was read before; may be repeated"),
  since: filters.since,
  all_projects: filters.all_projects,
};

const input = z.strictObject({
  ...selection,
  list: flag("only list the material, and what a model has read of it"),
  dry_run: flag("only show what would be sent, or with no model proposed"),
  llm: z.boolean().default(true).describe("use no language model, even if one is configured"),
  host: text(100).optional().describe("use this host's presets"),
  preset: text(100).optional().describe("use this preset's model"),
});
export type ReflectionInput = z.output<typeof input>;

const dropReasons = [
  "malformed",
  "unknown_kind",
  "no_source",
  "unknown_target",
  "secret",
  "known",
  "waiting",
  "decided",
  "no_room",
] as const;

const Report = z.object({
  model: z
    .object({ name: z.string(), provider: z.enum(providers), base_url: z.string(), preset: z.string().optional() })
    .nullable(),
  read: z.int(),
  unread: z.int(),
  requests: z.int(),
  input_tokens: z.int(),
  candidates: z.array(AnnotatedCandidate),
  dropped: z.partialRecord(z.enum(dropReasons), z.int()),
  /** The sources that the model refused. They are not sent to it again unless `--session` names them. */
  refused: z.array(z.object({ id: z.string(), reason: z.string() })).optional(),
  /** The sources that were longer than half a request, of which only the most useful sections were read. */
  shortened: z.array(z.string()).optional(),
  stopped_by: z.enum(["queue", "candidates", "tokens"]).optional(),
  would_send: z.array(z.object({ system: z.string(), user: z.string(), tokens: z.int() })).optional(),
  would_propose: z.array(Candidate.omit({ id: true, created: true, hash: true })).optional(),
});
export type ReflectionReport = z.output<typeof Report>;

const MaterialList = z.object({
  material: z.array(
    z.object({ id: z.string(), type: z.string(), title: z.string(), date: z.string(), read: z.boolean() }),
  ),
});

/** These run only from the command line, because they may spend the user's money and take minutes. */
const defineReflection = (action: LlmAction, summary: string) =>
  defineOperation({
    name: action,
    summary,
    command: action,
    surfaces: ["cli"],
    effect: "write",
    input,
    output: z.union([Report, MaterialList]),
    async run(request, context) {
      const { listMaterial, runReflection } = await import("./run.ts");
      return request.list ? listMaterial(action, request, context) : runReflection(action, request, context);
    },
  });

const reflectionPrompt = defineOperation({
  name: "prompt",
  summary: "Give an agent the material to distill or reflect on by itself",
  command: "prompt <action>",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({ action: z.enum(llmActions).describe("distill or reflect"), ...selection }),
  output: z.object({ text: z.string(), sources: z.array(z.string()) }),
  async run({ action, ...selection }, context) {
    const { withSourceItems } = await import("./sources.ts");
    const { buildAgentPrompt } = await import("./prompts/instructions.ts");
    return withSourceItems(context, (sourceItems, store) => buildAgentPrompt(action, store, sourceItems, selection));
  },
});

export const reflectionOperations = {
  distill: defineReflection("distill", "Propose lasting knowledge from sessions"),
  reflect: defineReflection("reflect", "Propose revised beliefs, reflections and entity summaries"),
  reflectionPrompt,
};
