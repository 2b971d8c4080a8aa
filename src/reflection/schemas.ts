import * as z from "zod";
import { providers } from "../config/files/llm-config.ts";
import { filters, flag, oneOrMany, text } from "../operations/schemas.ts";
import { AnnotatedCandidate } from "../review/schemas.ts";
import { Candidate } from "../store/proposals/candidate.ts";

export const materialSelection = {
  session: oneOrMany(text(1000), 100)
    .optional()
    .describe("only this session, even if it was read before; may be repeated"),
  since: filters.since,
  all_projects: filters.all_projects,
};

export const ReflectionInput = z.strictObject({
  ...materialSelection,
  list: flag("only list the sessions and items, and which of them a model has read"),
  dry_run: flag("only show what would be sent to the model or, without a model, proposed"),
  llm: z.boolean().default(true).describe("use no language model, even if one is configured"),
  host: text(100).optional().describe("use the presets under this name in llm.hosts"),
  preset: text(100).optional().describe("use this preset's model"),
});
export type ReflectionInput = z.output<typeof ReflectionInput>;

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

export const ReflectionReport = z.object({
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
export type ReflectionReport = z.output<typeof ReflectionReport>;

export const MaterialList = z.object({
  material: z.array(
    z.object({ id: z.string(), type: z.string(), title: z.string(), date: z.string(), read: z.boolean() }),
  ),
});
