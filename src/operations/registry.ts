import { bench } from "./bench.ts";
import { graph, recent, related } from "./browse.ts";
import { index } from "./indexing.ts";
import { repoAdd, repoUse } from "./repositories.ts";
import { search } from "./search.ts";

/** Everything that AMS does, in the order that help lists it. */
export const operations = { search, recent, related, graph, index, repoAdd, repoUse, bench };

export type Operations = typeof operations;
