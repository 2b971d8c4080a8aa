import { mean, uniq } from "es-toolkit";
import type { Settings } from "../../config/settings.ts";
import type { Reranker } from "../../embedding/reranker.ts";
import { AmsError } from "../../platform/errors.ts";
import type { Monitor } from "../../platform/progress.ts";
import { selectValue } from "../../platform/sqlite/connection.ts";
import { isForeign, measureProseShare } from "../../text/analysis/language.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { Notice } from "../../transactions/read-context.ts";
import type { Finding, RankedMatch } from "../pipeline.ts";
import type { QueryInput } from "../query/parse.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Ranked } from "./boosts.ts";

export const rerankDepth = 20;
/** The time grows with the text, so it reads the stretch that has the most of the query. */
const passageLength = 500;
/** For each unit by which the best logit leads the tenth, what a unit of logit is worth in the log of a score. */
const trustPerLead = 0.03;
/** It reads a little of a chat, where the streams have judged all of it, and its date. */
const trustInChats = 0.5;

let loading: Promise<Reranker> | undefined;

/** Lets the cross-encoder reorder the first matches. If it cannot, they are returned as they were, with the reason. */
export async function rerank<Match extends RankedMatch>(
  { matches, weights }: Finding<Match>,
  { query, alt_queries = [] }: QueryInput,
  settings: Settings,
  monitor: Monitor,
): Promise<{ matches: readonly Match[]; notice?: Notice }> {
  const notReranked = (message: string, fix: string) => ({
    matches,
    notice: { code: "not_reranked" as const, message, fix },
  });
  const english = [query, ...alt_queries].find((text) => !isForeign(text));
  if (english === undefined)
    return notReranked(
      "The reranker is English-only, so it was not used.",
      "Add an English wording with --also (alt_queries).",
    );
  if (settings.model === "off")
    return notReranked("Models are off, so the reranker was not used.", "Set AMS_MODEL=auto.");
  let crossEncoder: Reranker;
  try {
    loading ??= load(settings, monitor);
    crossEncoder = await loading;
  } catch (error) {
    loading = undefined;
    if (!(error instanceof AmsError && error.code === "MODEL_UNAVAILABLE")) throw error;
    return notReranked(`${error.message} The results are not reranked.`, error.fix);
  }

  // A passage that it cannot read keeps its place.
  const readable = firstPassages(matches).filter(({ text }) => !isForeign(text));
  const logits: number[] = [];
  for (const { lead, text, exchanges } of readable) {
    const passages = (exchanges ?? [text]).map((one) => `${lead}\n${makeSnippet(one, weights, passageLength)}`);
    logits.push(Math.max(...(await crossEncoder.score(english, passages))));
  }
  const proseShare = measureProseShare(readable.map(({ text }) => text).join(" "));
  const lifts = liftsOf(
    logits,
    proseShare ** 4 * mean(readable.map(({ exchanges }) => (exchanges ? trustInChats : 1))),
  );
  const inOrder = lifts.toSorted((a, b) => b - a);
  let judged = 0;
  const lifted = matches.map((match) => {
    const reranker = (match === readable[judged] ? lifts[judged++] : (inOrder[judged] ?? inOrder.at(-1))) ?? 1;
    return {
      ...match,
      score: match.score * reranker,
      ranked: { ...match.ranked, lifts: { ...match.ranked.lifts, reranker } },
    };
  });
  return { matches: lifted.sort((a, b) => b.score - a.score) };
}

/** The matches that make up `rerankDepth` passages, so that chats take no longer than notes. */
function firstPassages<Match extends RankedMatch>(matches: readonly Match[]): Match[] {
  let passages = 0;
  return matches.filter(({ exchanges }) => {
    passages += exchanges?.length ?? 1;
    return passages <= rerankDepth;
  });
}

/** A turn alone is often a bare reply, so a chat is judged by its best exchange for words, and that for meaning. */
export function exchangesOf({ db, idOfChunk }: Snapshot, { chunk, votes }: Ranked): string[] | undefined {
  const chunks = uniq([chunk, ...votes.map(({ hit }) => hit.chunk)]);
  const sql = "SELECT text FROM chunks WHERE id = ? AND turns IS NOT NULL";
  const exchanges = chunks.flatMap((one = 0) => selectValue<string>(db, sql, idOfChunk[one]) ?? []).slice(0, 2);
  return exchanges.length > 0 ? exchanges : undefined;
}

/** It is trusted as far as it tells the passages apart, and as far as they are prose, which is all that it knows. */
function liftsOf(logits: readonly number[], fitness: number): number[] {
  const [best = 0, ...others] = logits.toSorted((a, b) => b - a);
  const trust = trustPerLead * (best - (others[8] ?? others.at(-1) ?? best)) * fitness;
  return logits.map((logit) => Math.exp(trust * (logit - best)));
}

/** Asking for the reranker is what downloads it. */
async function load(settings: Settings, monitor: Monitor): Promise<Reranker> {
  const [{ builtInModel }, { fetchModel }, { Reranker }] = await Promise.all([
    import("../../embedding/catalogue.ts"),
    import("../../embedding/model-store.ts"),
    import("../../embedding/reranker.ts"),
  ]);
  return Reranker.load(await fetchModel(builtInModel("reranker"), settings, monitor));
}
