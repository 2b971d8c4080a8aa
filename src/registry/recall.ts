import { graph, recent, related } from "../browse/operations.ts";
import { read } from "../browse/read-operation.ts";
import { beginTask, contextPack } from "../context-packs/operations.ts";
import { search } from "../search/operations.ts";
import { phases } from "../search/phase-operation.ts";

/** What agents call all day. Declaring an operation costs start-up time, so the CLI can load these alone. */
export const recallOperations = { search, read, beginTask, contextPack, phases, recent, related, graph };
