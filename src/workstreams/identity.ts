import { statSync } from "node:fs";
import type { Project } from "../config/projects.ts";
import { realPath } from "../platform/paths.ts";
import type { Workstream } from "./store.ts";

/** What a folder keeps when it is renamed and loses when it is made again. Inode numbers alone are reused. */
export function identityOf(folder: string): Pick<Workstream, "inode" | "born"> {
  const { ino, birthtimeNs, ctimeNs } = statSync(folder, { bigint: true });
  // Where no time of birth is kept, that of the last change is given in its place.
  return { inode: `${ino}`, born: birthtimeNs === ctimeNs ? undefined : `${birthtimeNs}` };
}

export function isFolderOf({ inode, born }: Workstream, folder: string): boolean {
  const { ino, birthtimeNs } = statSync(folder, { bigint: true });
  return `${ino}` === inode && (born === undefined || born === `${birthtimeNs}`);
}

/** Why its folder is no longer the checkout that it ran in. */
export function folderProblem(workstream: Workstream): string | undefined {
  const { folder } = workstream;
  if (!statSync(folder, { throwIfNoEntry: false }) || realPath(folder) !== folder) return "has been moved or deleted";
  return isFolderOf(workstream, folder) ? undefined : "has been replaced by another folder";
}

export function projectProblem({ project }: Workstream, now: Project | undefined): string | undefined {
  return now?.keys.includes(project.id) ? undefined : `is no longer the project ${project.name} (${project.id})`;
}
