import type * as z from "zod";
import { backup, backupRestore, exportMemory } from "./backups.ts";
import { bench } from "./bench.ts";
import { health } from "./health.ts";
import { index } from "./indexing.ts";
import { modelsList, modelsPull, modelsUse } from "./models.ts";
import { repoAdd, repoImport } from "./new-repositories.ts";
import { log, restore, write } from "./notes.ts";
import { projectDisable, projectEnable, projectInit } from "./project-setup.ts";
import { projectList, projectMerge, projectPurge, projectRename } from "./projects.ts";
import { recallOperations } from "./recall.ts";
import { repoAttach, repoCurrent, repoDetach, repoList, repoPolicy, repoRename, repoUse } from "./repositories.ts";
import { approve, reopen, review } from "./review.ts";
import { addSession, proposeUpdate } from "./sessions.ts";
import { sync } from "./sync.ts";
import { usage, usageNotice } from "./usage.ts";
import { userCurrent, userUse } from "./users.ts";

/** Everything that AMS does, in the order that help lists it. */
export const operations = {
  ...recallOperations,
  addSession,
  proposeUpdate,
  review,
  approve,
  reopen,
  write,
  log,
  restore,
  sync,
  usage,
  usageNotice,
  index,
  modelsList,
  modelsPull,
  modelsUse,
  projectInit,
  projectEnable,
  projectDisable,
  health,
  projectList,
  projectRename,
  projectMerge,
  projectPurge,
  repoList,
  repoCurrent,
  repoAdd,
  repoImport,
  repoUse,
  repoRename,
  repoAttach,
  repoDetach,
  repoPolicy,
  userUse,
  userCurrent,
  backup,
  backupRestore,
  exportMemory,
  bench,
};

export type Operations = typeof operations;
export type OutputOf<Key extends keyof Operations> = z.output<Operations[Key]["output"]>;
