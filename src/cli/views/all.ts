import type { Operations, OutputOf } from "../../registry/operations.ts";
import type { relayOperations } from "../../team/server/operations.ts";
import { formatCount, printable } from "../output/format.ts";
import { bold, dim, shortPath, success } from "../output/style.ts";
import { renderBenchReport } from "./bench.ts";
import { browseViews, renderGraph, renderRead } from "./browse.ts";
import { cleanupViews } from "./cleanup.ts";
import { renderContext, renderPhases } from "./context.ts";
import { renderDaemon, renderHealth, renderService } from "./daemon.ts";
import { renderCheckouts, renderFinalized, renderHandoff, renderRecalls } from "./handoffs.ts";
import {
  renderBootstrap,
  renderDocsImport,
  renderDocsStatus,
  renderForget,
  renderImport,
  renderImportStatus,
} from "./importing.ts";
import { renderChoice, renderIndexReport, renderModels, renderPulled } from "./indexing.ts";
import { renderLog, renderWrite } from "./notes.ts";
import * as projects from "./projects.ts";
import { reflectionViews } from "./reflection.ts";
import * as repositories from "./repositories.ts";
import { renderDecision, renderProposed, renderQueue, renderReopened, renderSession } from "./review.ts";
import { reviewDateViews } from "./review-dates.ts";
import { renderAnswer } from "./search.ts";
import { renderInstallation, renderRemoval, renderSetup, renderUninstall } from "./setup.ts";
import { skillConfigViews } from "./skills/config.ts";
import { skillInstallViews } from "./skills/install.ts";
import { skillStatusViews } from "./skills/status.ts";
import { renderBackup, renderExport, renderRestoration, renderSync } from "./sync.ts";
import { teamViews } from "./team.ts";
import { renderBreakdown, renderUsage } from "./usage.ts";

type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** These have no command, print for themselves, or only ever fail. */
type Viewless = keyof typeof relayOperations | "skillsOverview" | "mcpProxy" | "run" | "continueWork" | "mcp" | "hook";
type Viewed = Exclude<keyof Operations, Viewless>;

/** The type makes an operation without a view, or with the wrong one, a compile error. */
const views: { [Key in Viewed]: View<OutputOf<Key>> } = {
  search: renderAnswer,
  read: renderRead,
  recent: renderAnswer,
  related: renderAnswer,
  beginTask: renderContext,
  contextPack: renderContext,
  phases: renderPhases,
  modelsList: renderModels,
  modelsPull: renderPulled,
  modelsUse: renderChoice,
  graph: renderGraph,
  index: renderIndexReport,
  indexPause: () => success("The daemon embeds nothing until `ams index resume`"),
  indexResume: () => success("The daemon may embed again"),
  daemonStart: (status) => (status.running ? renderDaemon(status) : success("The daemon has stopped")),
  daemonStatus: renderDaemon,
  daemonRestart: renderDaemon,
  daemonStop: ({ stopped }) => success(stopped ? "The daemon has stopped" : "The daemon was not running"),
  daemonInstall: renderService,
  daemonUninstall: ({ path, removed }) => success(removed ? `Removed ${shortPath(path)}` : "No service was installed"),
  rest: () => success("Stopped"),
  bench: renderBenchReport,
  addSession: renderSession,
  proposeUpdate: renderProposed,
  handoff: renderHandoff,
  finalizeSession: renderFinalized,
  recalls: renderRecalls,
  show: renderCheckouts,
  review: renderQueue,
  approve: renderDecision,
  reopen: renderReopened,
  ...reviewDateViews,
  write: renderWrite,
  log: renderLog,
  restore: ({ path, rev, changed }) =>
    success(`${printable(path)} ${changed ? "is back" : "was already"} as in ${rev.slice(0, 8)}`),
  ...browseViews,
  ...cleanupViews,
  ...reflectionViews,
  ...skillStatusViews,
  ...skillInstallViews,
  ...skillConfigViews,
  skillsUi: browseViews.web,
  historyImport: renderImport,
  historyStatus: renderImportStatus,
  historyReset: ({ reset }) => success(`${formatCount(reset, "source")} will be read again. Nothing was removed.`),
  forget: renderForget,
  bootstrap: renderBootstrap,
  docsImport: renderDocsImport,
  docsStatus: renderDocsStatus,
  docsReset: ({ reset }) => success(`The next import reads ${formatCount(reset, "document")} again`),
  sync: renderSync,
  usage: renderUsage,
  usageBreakdown: renderBreakdown,
  usageNotice: ({ usage_report_notice }) => usage_report_notice?.message ?? "There is no notice today.",
  health: renderHealth,
  setup: renderSetup,
  uninstall: renderUninstall,
  projectStart: projects.renderStart,
  projectInit: projects.renderInit,
  installAgent: renderInstallation,
  uninstallAgent: renderRemoval,
  projectEnable: projects.renderSwitch,
  projectDisable: projects.renderSwitch,
  projectList: projects.renderProjects,
  projectRename: ({ name }) => success(`The project is now ${bold(name)}`),
  projectMerge: ({ id, name, merged }) =>
    success(
      `${id === merged.id ? "They are one project," : `${printable(merged.name)} is now part of`} ${bold(printable(name))}`,
    ),
  projectPurge: projects.renderPurge,
  ...teamViews,
  repoList: repositories.renderRepositories,
  repoCurrent: repositories.renderRepository,
  repoAdd: repositories.renderAdded,
  repoImport: repositories.renderImported,
  repoUse: repositories.renderRepositoryAs("Now using"),
  repoRename: repositories.renderRepositoryAs("Renamed to"),
  repoAttach: repositories.renderAttached,
  repoDetach: repositories.renderAttached,
  repoPolicy: repositories.renderPolicy,
  userUse: ({ user }) => success(`The memory user is now ${bold(user)}`),
  userRename: ({ user }) => success(`In this repository you are now ${bold(user)}`),
  userCurrent: ({ user, source }) => `${bold(user)} ${dim(`(from the ${source})`)}`,
  backup: renderBackup,
  backupRestore: renderRestoration,
  exportMemory: renderExport,
};

export function render(key: keyof Operations, output: unknown, input: Record<string, unknown>): string {
  return (views[key as Viewed] as View<unknown>)(output, input);
}
