import type { OutputOf } from "../../api.ts";

export type Overview = OutputOf<"skillsOverview">;
export type Skill = Overview["skills"][number];

export const keyOf = ({ name, scope, project }: Skill) => JSON.stringify([name, scope, project]);

/** As long as the commands print it. */
export const shortHash = (hash: string) => hash.slice(0, 12);
