import { join } from "node:path";

/** What is installed is this machine's own affair. Only profiles travel. */
export const skillStorePath = (home: string, ...inside: string[]) => join(home, "state", "skills", ...inside);
