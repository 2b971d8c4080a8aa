// Matches the `project:` field of notes against the names of known projects. Note apps use that field for anything,
// such as "Q3 Billing Revamp". A note that names no known project belongs to none, and so is found in all of them.

import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { commitRevision, readMeta, writeMeta } from "./index-file.ts";

/** An id counts as a project's even if it is unknown, because the project's record may not have been synced yet. */
export const isProjectId = (project: string) => /^p-[\da-f]{12}$/.test(project);

/** Assigns each note that gives a project name to that project, or to none. Returns the known project names. */
export function matchProjectNames(db: Database, { repository, attached }: Scope): Set<string> {
  const projects = [repository, ...attached].flatMap(({ root }) => listProjects(root));
  const names = projects.flatMap(({ keys }) => keys).filter((key) => !isProjectId(key));
  const namesJson = JSON.stringify(names.sort());
  if (readMeta(db, "projectNames") !== fingerprint(namesJson))
    commitRevision(db, () => {
      const sql = `
        UPDATE items SET project = iif(project_name IN (SELECT value FROM json_each(?)), project_name, NULL)
        WHERE project_name IS NOT NULL`;
      statement(db, sql).run(namesJson);
      writeMeta(db, "projectNames", fingerprint(namesJson));
    });
  return new Set(names);
}

/**
 * Call this when a project may have been added, renamed or removed. It is cheap if no note gives a project name, as is
 * usual.
 */
export function refreshProjectNames(db: Database, scope: Scope): void {
  if (selectValue(db, "SELECT 1 FROM items WHERE project_name IS NOT NULL")) matchProjectNames(db, scope);
}
