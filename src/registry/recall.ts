import { graph, read, recent, related } from "../browse/operations/recall.ts";
import { beginTask, contextPack } from "../context-packs/operations.ts";
import { phases, search } from "../search/operations.ts";

/** The operations that agents call all day. Each declaration costs start-up time, so the CLI can load only these. */
export const recallOperations = { search, read, beginTask, contextPack, phases, recent, related, graph };
