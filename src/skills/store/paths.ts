import { join } from "node:path";

/**
 * Installed skills are part of this machine's state, and only profiles are synced. This has its own file because
 * context packs load the news at start-up, and must not load the records with it.
 */
export const skillStorePath = (home: string, ...inside: string[]) => join(home, "state", "skills", ...inside);
