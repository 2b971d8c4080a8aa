import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { commitRevision, readMeta, writeMeta } from "./index-file.ts";

// Note apps use `project:` for anything, such as "Q3 Billing Revamp". A note that names no project of this
// memory belongs to none, and so is found in all of them.

/** An id that is not known is still a project's: its record may not have arrived yet. */
export const isProjectId = (project: string) => /^p-[\da-f]{12}$/.test(project);

/** Gives each note that has a project's name to that project, or to none. Returns the names that projects have. */
export function followProjects(db: Database, { repository, attached }: Scope): Set<string> {
  const keys = [repository, ...attached].flatMap(({ root }) => listProjects(root)).flatMap(({ keys }) => keys);
  const names = keys.filter((key) => !isProjectId(key));
  const list = JSON.stringify(names.sort());
  if (readMeta(db, "projectNames") !== fingerprint(list))
    commitRevision(db, () => {
      const sql = `
        UPDATE items SET project = iif(project_name IN (SELECT value FROM json_each(?)), project_name, NULL)
        WHERE project_name IS NOT NULL`;
      statement(db, sql).run(list);
      writeMeta(db, "projectNames", fingerprint(list));
    });
  return new Set(names);
}

/** After a project may have been added, renamed or removed. Most memories have no note that gives a name. */
export function catchUpWithProjects(db: Database, scope: Scope): void {
  if (selectValue(db, "SELECT 1 FROM items WHERE project_name IS NOT NULL")) followProjects(db, scope);
}
