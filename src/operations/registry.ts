import type * as z from "zod";
import { AmsError } from "../platform/errors.ts";
import { installAgent, uninstallAgent } from "./agents.ts";
import { backup, backupRestore } from "./backups.ts";
import { bench } from "./bench.ts";
import { daemonRestart, daemonStart, daemonStatus, daemonStop, rest } from "./daemon.ts";
import { bootstrap, docsImport, docsReset, docsStatus } from "./documents.ts";
import { exportMemory } from "./export.ts";
import { feedback } from "./feedback.ts";
import { forget } from "./forget.ts";
import { finalizeSession, handoff } from "./handoffs.ts";
import { health } from "./health.ts";
import { historyImport, historyReset, historyStatus } from "./history.ts";
import { hook, recalls } from "./hooks.ts";
import { index, indexPause, indexResume } from "./indexing.ts";
import { modelsList, modelsPull, modelsUse } from "./models.ts";
import { repoAdd, repoImport } from "./new-repositories.ts";
import { log, restore, write } from "./notes.ts";
import type { Operation } from "./operation.ts";
import { projectDisable, projectEnable, projectInit } from "./project-setup.ts";
import { projectStart } from "./project-start.ts";
import { projectList, projectMerge, projectPurge, projectRename } from "./projects.ts";
import { recallOperations } from "./recall.ts";
import { promote, remember } from "./remembering.ts";
import { repoAttach, repoCurrent, repoDetach, repoList, repoPolicy, repoRename, repoUse } from "./repositories.ts";
import { approve, reopen, review } from "./review.ts";
import { daemonInstall, daemonUninstall } from "./service.ts";
import { addSession, proposeUpdate } from "./sessions.ts";
import { setup, uninstall } from "./setup.ts";
import { skillOperations } from "./skills.ts";
import { mcp, mcpProxy } from "./stdio.ts";
import { sync } from "./sync.ts";
import { teamOperations } from "./team.ts";
import { thinkingOperations } from "./thinking.ts";
import { tidyingOperations } from "./tidying.ts";
import { usage, usageNotice } from "./usage.ts";
import { userCurrent, userRename, userUse } from "./users.ts";
import { viewingOperations } from "./viewing.ts";
import { vouchingOperations } from "./vouching.ts";
import { web } from "./web.ts";
import { continueWork, run, show } from "./workstreams.ts";

/** Everything that AMS does. Help lists subcommands in this order. */
export const operations = {
  ...recallOperations,
  addSession,
  proposeUpdate,
  run,
  continueWork,
  show,
  handoff,
  finalizeSession,
  recalls,
  remember,
  review,
  approve,
  reopen,
  promote,
  feedback,
  ...vouchingOperations,
  write,
  log,
  restore,
  web,
  ...viewingOperations,
  ...tidyingOperations,
  ...thinkingOperations,
  ...skillOperations,
  historyImport,
  historyStatus,
  historyReset,
  forget,
  bootstrap,
  docsImport,
  docsStatus,
  docsReset,
  sync,
  usage,
  usageNotice,
  index,
  indexPause,
  indexResume,
  modelsList,
  modelsPull,
  modelsUse,
  setup,
  uninstall,
  projectStart,
  projectInit,
  installAgent,
  uninstallAgent,
  projectEnable,
  projectDisable,
  health,
  projectList,
  projectRename,
  projectMerge,
  projectPurge,
  daemonStart,
  daemonStatus,
  daemonStop,
  daemonRestart,
  daemonInstall,
  daemonUninstall,
  hook,
  mcpProxy,
  mcp,
  rest,
  ...teamOperations,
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
  userRename,
  userCurrent,
  backup,
  backupRestore,
  exportMemory,
  bench,
};

export function operationNamed(name: string): Operation {
  const operation = Object.values<Operation>(operations).find((one) => one.name === name);
  if (operation) return operation;
  throw new AmsError("NOT_FOUND", `There is no operation named ${name}.`, "Run `ams daemon restart`.");
}

export type Operations = typeof operations;
export type OutputOf<Key extends keyof Operations> = z.output<Operations[Key]["output"]>;
