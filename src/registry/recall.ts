import { graph, read, recent, related } from "../browse/operations/recall.ts";
import { beginTask, contextPack } from "../context-packs/operations.ts";
import { phases, search } from "../search/operations.ts";

/** What agents call all day. Declaring an operation costs start-up time, so the CLI can load these alone. */
export const recallOperations = { search, read, beginTask, contextPack, phases, recent, related, graph };
