import type * as z from "zod";
import { backup, backupRestore } from "../backup/operations.ts";
import { bench } from "../bench/operations.ts";
import { exportMemory, viewOperations } from "../browse/operations/view.ts";
import { curationOperations } from "../curation/operations.ts";
import { reviewDateOperations } from "../curation/review-dates/operations.ts";
import {
  daemonInstall,
  daemonRestart,
  daemonStart,
  daemonStatus,
  daemonStop,
  daemonUninstall,
  rest,
  web,
} from "../daemon-commands/operations.ts";
import { health } from "../doctor/operations.ts";
import { feedback } from "../feedback/operations.ts";
import { forget } from "../forget/operations.ts";
import { finalizeSession, handoff } from "../handoffs/operations.ts";
import { hook, recalls } from "../hooks/operations.ts";
import {
  bootstrap,
  docsImport,
  docsReset,
  docsStatus,
  historyImport,
  historyReset,
  historyStatus,
} from "../importing/operations.ts";
import { index, indexPause, indexResume } from "../indexing/operations.ts";
import { mcp, mcpProxy } from "../mcp-proxy/operations.ts";
import { modelsList, modelsPull, modelsUse } from "../models/operations.ts";
import { noteOperations } from "../notes/operations.ts";
import type { Operation } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import {
  projectDisable,
  projectEnable,
  projectInit,
  projectList,
  projectMerge,
  projectPurge,
  projectRename,
} from "../projects/operations.ts";
import { reflectionOperations } from "../reflection/operations.ts";
import {
  repoAdd,
  repoAttach,
  repoCurrent,
  repoDetach,
  repoImport,
  repoList,
  repoPolicy,
  repoRename,
  repoUse,
} from "../repositories/operations.ts";
import {
  addSession,
  approve,
  preview,
  promote,
  proposeUpdate,
  remember,
  reopen,
  review,
} from "../review/operations.ts";
import { installAgent, uninstallAgent } from "../setup/agent-operations.ts";
import { setup, uninstall } from "../setup/operations.ts";
import { projectStart } from "../setup/project-start.ts";
import { skillOperations } from "../skills/operations/all.ts";
import { sync } from "../sync/operations.ts";
import { teamOperations } from "../team/operations.ts";
import { usage, usageBreakdown, usageNotice } from "../usage/operations.ts";
import { userCurrent, userRename, userUse } from "../users/operations.ts";
import { continueWork, run, show } from "../workstreams/operations.ts";
import { recallOperations } from "./recall.ts";

/**
 * Everything that AMS does. To add a command, declare it in its feature's `operations.ts`, list it here, and give it a
 * view in cli/views and a topic in cli/arguments/help.ts. Help lists subcommands in this order.
 */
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
  ...reviewDateOperations,
  ...noteOperations,
  web,
  ...viewOperations,
  preview,
  usageBreakdown,
  ...curationOperations,
  ...reflectionOperations,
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
  const operation = Object.values<Operation>(operations).find((declared) => declared.name === name);
  if (operation) return operation;
  throw new AmsError("NOT_FOUND", `There is no operation named ${name}.`, "Run `ams daemon restart`.");
}

export type Operations = typeof operations;
export type OutputOf<Key extends keyof Operations> = z.output<Operations[Key]["output"]>;
