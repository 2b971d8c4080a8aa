// What passes between the pipeline's stages. An item is first a `Hit` of one retriever, then a `FusedHit` of them all,
// and last a `Passage` with its text. Callers receive a `SearchResult`, which schemas.ts declares.

import type { TermWeights } from "../text/analysis/snippet.ts";
import type { Notice } from "../transactions/read-context.ts";
import type { Filter, FilterOptions } from "./filters.ts";
import type { QueryInput } from "./query/parse.ts";
import type { QueryTerm } from "./query/terms.ts";
import type { ItemRecord } from "./reader/items.ts";
import type { Snapshot } from "./reader/snapshot.ts";
import type { Correction, FoundBy, OutdatedStatus, SearchResult, WhyEmpty } from "./schemas.ts";

export interface PipelineRequest extends QueryInput, FilterOptions {
  /** Overrides the configuration's `rerank`. */
  readonly rerank?: boolean;
  /** Filters to apply as well as those that the options ask for. */
  readonly extraFilters?: readonly Filter[];
  /** Reads a longer text for each passage, from the same snapshot. */
  readonly readWhole?: (snapshot: Snapshot, item: number) => Passage["whole"];
}

/** An item as one retriever scored it. */
export interface Hit {
  /** The item's row id in the index. */
  readonly item: number;
  readonly score: number;
  /** The item's best chunk, by its number in the snapshot. Some retrievers know only the item. */
  readonly chunk?: number;
  /** For a keyword or entity hit, the share of the query that matched, with each term weighted by its rarity. */
  readonly coverage?: number;
  /** For a keyword hit, whether the chunk has the query word for word. */
  readonly hasPhrase?: boolean;
  /** For a vector hit, the cosine on a scale that all models share: 0 is unrelated and 1 is a typical answer. */
  readonly closeness?: number;
  /** For a vector hit, the row id of the chunk's nearest vector. */
  readonly vectorId?: number;
  /** For a substring hit, the text that matched. */
  readonly substring?: string;
}

/** `--explain` prints these names. Only `ams related` uses `tags`. */
export type RetrieverName = "keyword" | "vector" | "links" | "entities" | "tags" | "date";

/** What one retriever found. */
export interface RankedList {
  readonly retriever: RetrieverName;
  /** The index of the query variant that was searched, if the retriever runs once for each. */
  readonly variant?: number;
  /** The best hit is first. */
  readonly hits: readonly Hit[];
  /** How much this list counts in fusion, relative to the other lists. */
  readonly weight: number;
  /** Gives some of the hits more weight than the rest of the list. */
  readonly extraWeight?: (hit: Hit) => number;
  /** Boosts to apply after fusion, by item. */
  readonly boosts?: ReadonlyMap<number, Boosts>;
}

/** One list's part in a fused score. */
export interface Vote extends Pick<RankedList, "retriever" | "variant"> {
  readonly hit: Hit;
  /** The hit's rank in the list, from 1. */
  readonly rank: number;
  /** What this vote adds to the fused score. */
  readonly share: number;
}

/** Multipliers of a fused score, by their reason. `--explain` prints them as `lifts`. */
export type Boosts = Partial<
  Record<"maintained" | "pinned" | OutdatedStatus | "named" | "awaiting_vector" | "phase" | "date" | "reranker", number>
>;

/** How relevant an item is to one query variant. Each number is 1 at its threshold. */
export interface Evidence {
  readonly meaning: number;
  readonly meaningAndWords: number;
  readonly words: number;
  /** The words against the higher threshold that applies when the vectors do not support them. */
  readonly wordsAlone: number;
  /** Whether both the variant and the item have a vector. */
  readonly hasVector: boolean;
}

/** An item with the votes of every retriever that found it. */
export interface FusedHit extends Hit {
  readonly votes: readonly Vote[];
  readonly boosts: Boosts;
  /** The threshold stage sets this, with an entry for each query variant. */
  readonly evidence?: readonly Evidence[];
  /** The threshold stage sets this if the item is relevant. */
  readonly foundBy?: FoundBy;
}

/** Everything that is needed to show an item after its snapshot has closed. */
export interface Passage extends Omit<SearchResult, "snippet">, Partial<Pick<FusedHit, "votes" | "boosts">> {
  readonly record: ItemRecord;
  /** The text of the item's best chunk, or of the best turn in that chunk. */
  readonly text: string;
  /** The title and headings that a model reads before the text. */
  readonly contextPrefix: string;
  /** A longer text to show where there is room: the exchange around a turn, or all of a short item. */
  readonly whole?: Pick<Passage, "text" | "lines">;
  /** For a chat that will be reranked, the exchanges that the retrievers found. */
  readonly exchanges?: readonly string[];
  /** The annotate stage sets this from the item's feedback. */
  readonly reliability?: number;
}

/** What a search found, before it is cut to a budget. */
export interface SearchOutcome {
  /** The best passage is first. Until the dedupe stage, there may be more than the limit. */
  readonly passages: readonly Passage[];
  /** How many items could have been returned if there were no limit. */
  readonly total: number;
  /** How many passages were dropped because they repeat a better one. */
  readonly duplicates: number;
  readonly whyEmpty: WhyEmpty | undefined;
  readonly notices: readonly Notice[];
  readonly corrections: readonly Correction[];
  readonly terms: readonly QueryTerm[];
  readonly termWeights: TermWeights;
  readonly lists: readonly RankedList[];
}
