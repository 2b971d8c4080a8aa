import { curate } from "./tidying/curate.ts";
import { lint } from "./tidying/lint.ts";
import { dedup, denoise } from "./tidying/removals.ts";
import { undo } from "./tidying/undo.ts";

/** What finds and clears away whatever has gone bad in a memory. */
export const tidyingOperations = { lint, dedup, denoise, curate, undo };
