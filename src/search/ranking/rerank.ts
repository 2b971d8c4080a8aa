// The optional rerank stage: a cross-encoder reads the first passages with the query, and adjusts their scores.

import { mean, uniq } from "es-toolkit";
import type { Settings } from "../../config/settings.ts";
import type { Reranker } from "../../embedding/reranker.ts";
import { AmsError } from "../../platform/errors.ts";
import type { Monitor } from "../../platform/progress.ts";
import { selectValue } from "../../platform/sqlite/connection.ts";
import { isForeign, measureProseShare } from "../../text/analysis/language.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { rerankParams } from "../params.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { FusedHit, Passage, PipelineRequest, SearchOutcome } from "../types.ts";

export function wantsReranking(request: PipelineRequest, settings: Settings): boolean {
  return request.rerank ?? settings.config.rerank ?? false;
}

/**
 * Reorders the passages if reranking is on. If the reranker cannot be used, they keep their order and a notice says
 * why.
 */
export async function rerank(
  outcome: SearchOutcome,
  request: PipelineRequest,
  settings: Settings,
  monitor: Monitor,
): Promise<SearchOutcome> {
  if (!wantsReranking(request, settings) || outcome.passages.length < 2) return outcome;
  const skip = (message: string, fix: string): SearchOutcome => ({
    ...outcome,
    notices: [...outcome.notices, { code: "not_reranked", message, fix }],
  });

  const englishQuery = [request.query, ...(request.alt_queries ?? [])].find((text) => !isForeign(text));
  if (englishQuery === undefined)
    return skip(
      "The reranker is English-only, so it was not used.",
      "Add an English wording with --also (alt_queries).",
    );
  if (settings.model === "off") return skip("Models are off, so the reranker was not used.", "Set AMS_MODEL=auto.");

  let reranker: Reranker;
  try {
    reranker = await loadReranker(settings, monitor);
  } catch (error) {
    if (!(error instanceof AmsError && error.code === "MODEL_UNAVAILABLE")) throw error;
    return skip(`${error.message} The results are not reranked.`, error.fix);
  }
  return { ...outcome, passages: await rescore(reranker, englishQuery, outcome) };
}

async function rescore(
  reranker: Reranker,
  query: string,
  { passages, termWeights }: SearchOutcome,
): Promise<Passage[]> {
  const readable = takeFirstPassages(passages).filter(({ text }) => !isForeign(text));
  const toInput = (prefix: string, text: string) =>
    `${prefix}\n${makeSnippet(text, termWeights, rerankParams.passageLength)}`;
  const logits: number[] = [];
  for (const { contextPrefix, text, exchanges = [text] } of readable) {
    const inputs = exchanges.map((exchange) => toInput(contextPrefix, exchange));
    logits.push(Math.max(...(await reranker.score(query, inputs))));
  }
  const factors = toBoostFactors(logits, measureSuitability(readable));

  // A passage that was not scored takes the factor that belongs to its position, and so keeps its place.
  const factorsByPosition = factors.toSorted((a, b) => b - a);
  let scoredCount = 0;
  const rescored = passages.map((passage) => {
    const wasScored = passage === readable[scoredCount];
    const factor =
      (wasScored ? factors[scoredCount] : (factorsByPosition[scoredCount] ?? factorsByPosition.at(-1))) ?? 1;
    if (wasScored) scoredCount++;
    return { ...passage, score: passage.score * factor, boosts: { ...passage.boosts, reranker: factor } };
  });
  return rescored.sort((a, b) => b.score - a.score);
}

/** Each exchange of a chat counts towards the depth, so that reranking chats takes no longer than reranking notes. */
function takeFirstPassages(passages: readonly Passage[]): Passage[] {
  let inputCount = 0;
  return passages.filter(({ exchanges }) => {
    inputCount += exchanges?.length ?? 1;
    return inputCount <= rerankParams.depth;
  });
}

/** Returns how well the passages suit the reranker, from 0 to 1. It knows only prose, and sees little of a chat. */
function measureSuitability(passages: readonly Passage[]): number {
  const proseShare = measureProseShare(passages.map(({ text }) => text).join(" "));
  const meanTrust = mean(passages.map(({ exchanges }) => (exchanges ? rerankParams.chatTrust : 1)));
  return proseShare ** rerankParams.proseExponent * meanTrust;
}

/**
 * The reranker is trusted as far as its best logit leads its tenth, which shows that it can tell the passages apart.
 */
function toBoostFactors(logits: readonly number[], suitability: number): number[] {
  const sorted = logits.toSorted((a, b) => b - a);
  const best = sorted[0] ?? 0;
  const tenth = sorted[9] ?? sorted.at(-1) ?? best;
  const trust = rerankParams.trustPerLead * (best - tenth) * suitability;
  return logits.map((logit) => Math.exp(trust * (logit - best)));
}

/**
 * Reads the exchanges by which the reranker judges a chat: the best for keywords and the best for vectors. A single
 * turn is often a bare reply. Returns undefined if the item is not a chat.
 */
export function readExchanges({ db, idOfChunk }: Snapshot, { chunk, votes }: FusedHit): string[] | undefined {
  const chunks = uniq([chunk, ...votes.map(({ hit }) => hit.chunk)]);
  const sql = "SELECT text FROM chunks WHERE id = ? AND turns IS NOT NULL";
  const exchanges = chunks.flatMap((found = 0) => selectValue<string>(db, sql, idOfChunk[found]) ?? []);
  return exchanges.length > 0 ? exchanges.slice(0, 2) : undefined;
}

let loading: Promise<Reranker> | undefined;

/** Loads the reranker once for each process. After a failure, the next search tries again. */
function loadReranker(settings: Settings, monitor: Monitor): Promise<Reranker> {
  loading ??= fetchReranker(settings, monitor).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

/** Unlike the embedding model, the reranker is downloaded by the first search that asks for it. */
async function fetchReranker(settings: Settings, monitor: Monitor): Promise<Reranker> {
  const { builtInModel } = await import("../../embedding/catalogue.ts");
  const { fetchModel } = await import("../../embedding/model-store.ts");
  const { Reranker } = await import("../../embedding/reranker.ts");
  return Reranker.load(await fetchModel(builtInModel("reranker"), settings, monitor));
}
