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

// Parses a model's reply, and checks each claim in it before the claim may become a candidate.

type ClaimFault = "malformed" | "unknown_kind" | "no_source" | "unknown_target" | "secret" | "known";

const text = (max: number) =>
  z
    .string()
    .transform((value) => stripPrivate(toPlainText(value)))
    .pipe(z.string().trim().min(1).max(max));
const line = (max: number) => text(max).transform(toOneLine);
/** An invalid detail is dropped, and the rest of the claim is kept. */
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

const reasoningEndTag = /<\/think(?:ing)?>/g;

/**
 * Returns the reply's list of claims, if it has one. Models put reasoning, prose and code fences around their JSON, and
 * draft answers inside their reasoning. If the chat template opens the <think> block, the reply only closes it.
 */
export function extractClaims(reply: string): unknown[] | undefined {
  const ends = Array.from(reply.matchAll(reasoningEndTag), ({ index }) => index).slice(-20);
  const opensReasoning = /^\s*<think(ing)?>/.test(reply);
  // A claim may itself quote the closing tag, so every tag is tried as the start. The answer must end after the last.
  for (const start of [...ends.toReversed(), ...(opensReasoning ? [] : [0])]) {
    const claims = parseClaimsFrom(reply, start, ends.at(-1) ?? 0);
    if (claims) return claims;
  }
  return undefined;
}

function parseClaimsFrom(reply: string, start: number, minEnd: number): unknown[] | undefined {
  const opening = reply.slice(start).search(/\{\s*"/);
  // The prose after the JSON may have braces too.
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
  /** All the entity summaries, including those that did not fit in the request. */
  readonly summaries: readonly SourceItem[];
  readonly model: string;
  readonly key: string;
}

export function validateClaim(
  value: unknown,
  { action, request, summaries, model, key }: ClaimContext,
): Conclusion | ClaimFault {
  const { data: claim } = ModelClaim.safeParse(value);
  if (!claim) return "malformed";
  const { text, evidence, entities, outcome, confidence, supersedes } = claim;
  const type = kindsOfAction[action].find((kind) => kind === claim.type);
  if (!type) return "unknown_kind";
  const sources = request.sources.filter(({ id }) => claim.sources.includes(id));
  if (sources.length === 0) return "no_source";
  const texts = [text, claim.reason ?? "", ...(evidence ?? []), ...(entities ?? [])];
  if (texts.some((part) => findSecrets(part).length > 0 || redactApiKey(part, key).includes("[REDACTED]")))
    return "secret";

  const title = type === "entity_summary" ? entities?.[0] : undefined;
  if ((type === "belief" && confidence === undefined) || (type === "entity_summary" && !title)) return "malformed";
  const project = action === "distill" && claim.global !== false ? undefined : commonProjectOf(sources);
  const superseded = request.revisable.find((item) => item.id === supersedes && item.type === type);
  if (supersedes && !superseded) return "unknown_target";
  const replaces = superseded ?? (title ? findEntitySummary(title, project, summaries) : undefined);
  if (replaces && statementOf(replaces) === text && (title || confidenceOf(replaces) === confidence)) return "known";
  const reason = `${claim.reason ?? ""} (Written by ${model}.)`.trim();
  const details = { evidence, entities, outcome, ...(type === "belief" && { confidence }) };
  return { text, title, type, project, sources, reason, replaces, ...details };
}
