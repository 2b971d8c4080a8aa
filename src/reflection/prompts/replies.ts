import * as z from "zod";
import type { LlmAction } from "../../config/files/llm-config.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import { normaliseType } from "../../text/notes/kinds.ts";
import { toPlainText } from "../../text/plain-text.ts";
import { findSecrets } from "../../text/secrets/scan.ts";
import { stripPrivate } from "../../text/secrets/screen.ts";
import {
  type Conclusion,
  commonProjectOf,
  confidenceOf,
  findEntitySummary,
  kindsOfAction,
  statementOf,
} from "../conclusions.ts";
import { redactApiKey } from "../llm/model.ts";
import type { SourceItem } from "../sources.ts";
import type { ReflectionRequest } from "./requests.ts";

export type ClaimFault = "malformed" | "unknown_kind" | "no_source" | "unknown_target" | "secret" | "known";

const text = (max: number) =>
  z
    .string()
    .transform((written) => stripPrivate(toPlainText(written)))
    .pipe(z.string().trim().min(1).max(max));
const line = (max: number) => text(max).transform(toOneLine);
/** A slip in a detail costs only that detail. */
const optionalDetail = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const ModelClaim = z.object({
  text: text(2000),
  type: z.string().transform(normaliseType),
  sources: z.array(z.string()).catch([]),
  evidence: optionalDetail(z.array(line(500)).min(1).max(10)),
  entities: optionalDetail(z.array(line(80)).min(1).max(10)),
  reason: optionalDetail(line(500)),
  outcome: optionalDetail(z.enum(["success", "failure"])),
  confidence: optionalDetail(z.number().min(0).max(1)),
  global: optionalDetail(z.boolean()),
  supersedes: optionalDetail(z.string().min(1)),
});

const thinkingEndTag = /<\/think(?:ing)?>/g;

/**
 * Models put thoughts, prose and code fences around their JSON, and draft answers in their thoughts. Where the chat
 * template opens the thoughts, the reply only closes them. Undefined if there is no list of claims.
 */
export function extractClaims(reply: string): unknown[] | undefined {
  const ends = Array.from(reply.matchAll(thinkingEndTag), ({ index }) => index).slice(-20);
  const opensThoughts = /^\s*<think(ing)?>/.test(reply);
  // A claim may itself quote the closing tag, so each is tried, and an answer must reach past the last.
  for (const start of [...ends.toReversed(), ...(opensThoughts ? [] : [0])]) {
    const claims = parseClaimsFrom(reply, start, ends.at(-1) ?? 0);
    if (claims) return claims;
  }
  return undefined;
}

function parseClaimsFrom(reply: string, start: number, minEnd: number): unknown[] | undefined {
  const opening = reply.slice(start).search(/\{\s*"/);
  // The prose after it may have braces too.
  const closings = opening < 0 ? [] : [...reply.matchAll(/\}/g)].filter(({ index }) => index > minEnd);
  for (const { index } of closings.slice(-20).reverse()) {
    try {
      const { claims } = JSON.parse(reply.slice(start + opening, index + 1));
      return Array.isArray(claims) ? claims : undefined;
    } catch {}
  }
  return undefined;
}

export interface ClaimContext {
  readonly action: LlmAction;
  readonly request: Pick<ReflectionRequest, "sources" | "revisable">;
  /** Also those that the request had no room for. */
  readonly summaries: readonly SourceItem[];
  readonly model: string;
  readonly key: string;
}

export function validateClaim(
  written: unknown,
  { action, request, summaries, model, key }: ClaimContext,
): Conclusion | ClaimFault {
  const { data: claim } = ModelClaim.safeParse(written);
  if (!claim) return "malformed";
  const { text, evidence, entities, outcome, confidence, supersedes } = claim;
  const type = kindsOfAction[action].find((kind) => kind === claim.type);
  if (!type) return "unknown_kind";
  const sources = request.sources.filter(({ id }) => claim.sources.includes(id));
  if (sources.length === 0) return "no_source";
  const texts = [text, claim.reason ?? "", ...(evidence ?? []), ...(entities ?? [])];
  if (texts.some((one) => findSecrets(one).length > 0 || redactApiKey(one, key).includes("[REDACTED]")))
    return "secret";

  const title = type === "entity_summary" ? entities?.[0] : undefined;
  if ((type === "belief" && confidence === undefined) || (type === "entity_summary" && !title)) return "malformed";
  const project = action === "distill" && claim.global !== false ? undefined : commonProjectOf(sources);
  const named = request.revisable.find((item) => item.id === supersedes && item.type === type);
  if (supersedes && !named) return "unknown_target";
  const replaces = named ?? (title ? findEntitySummary(title, project, summaries) : undefined);
  if (replaces && statementOf(replaces) === text && (title || confidenceOf(replaces) === confidence)) return "known";
  const reason = `${claim.reason ?? ""} (Written by ${model}.)`.trim();
  const details = { evidence, entities, outcome, ...(type === "belief" && { confidence }) };
  return { text, title, type, project, sources, reason, replaces, ...details };
}
