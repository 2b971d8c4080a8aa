import type * as z from "zod";
import { bench } from "./bench.ts";
import { graph, recent, related } from "./browse.ts";
import { beginTask, contextPack } from "./context-packs.ts";
import { index } from "./indexing.ts";
import { modelsList, modelsPull, modelsUse } from "./models.ts";
import { phases } from "./phases.ts";
import { repoAdd, repoUse } from "./repositories.ts";
import { search } from "./search.ts";

/** Everything that AMS does, in the order that help lists it. */
export const operations = {
  search,
  beginTask,
  contextPack,
  phases,
  recent,
  related,
  graph,
  index,
  modelsList,
  modelsPull,
  modelsUse,
  repoAdd,
  repoUse,
  bench,
};

export type Operations = typeof operations;
export type OutputOf<Key extends keyof Operations> = z.output<Operations[Key]["output"]>;
