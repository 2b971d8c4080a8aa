import type { AmsError } from "../../platform/errors.ts";
import type { Operations, OutputOf } from "../../registry/operations.ts";
import type { relayOperations } from "../../team/relay/operations.ts";
import { formatCount, printable } from "../format.ts";
import { renderInstallation, renderRemoval } from "./agents.ts";
import { renderBackup, renderExport, renderRestoration } from "./backups.ts";
import { renderBenchReport } from "./bench-report.ts";
import { renderContext, renderPhases } from "./context.ts";
import { renderFinalized, renderHandoff, renderRecalls } from "./continuity.ts";
import { renderDaemon, renderService } from "./daemon.ts";
import { renderBootstrap, renderDocsImport, renderDocsStatus } from "./documents.ts";
import { renderGraph } from "./graph.ts";
import { renderHealth } from "./health.ts";
import { renderForget, renderImport, renderImportStatus } from "./history.ts";
import { renderIndexReport } from "./index-report.ts";
import { renderChoice, renderModels, renderPulled } from "./models.ts";
import { renderLog, renderWrite } from "./notes.ts";
import * as projects from "./projects.ts";
import { renderReading } from "./reading.ts";
import * as repositories from "./repositories.ts";
import { renderAnswer } from "./results.ts";
import { renderDecision, renderProposed, renderQueue, renderReopened, renderSession } from "./review.ts";
import { renderSetup, renderUninstall } from "./setup.ts";
import { changingViews } from "./skills/changing.ts";
import { configuringViews } from "./skills/configuring.ts";
import { inspectingViews } from "./skills/inspecting.ts";
import { bold, dim, done, red, shortPath } from "./style.ts";
import { renderSync } from "./sync.ts";
import { teamViews } from "./team.ts";
import { thinkingViews } from "./thinking.ts";
import { tidyingViews } from "./tidying.ts";
import { renderBreakdown, renderUsage } from "./usage.ts";
import { viewingViews } from "./viewing.ts";
import { vouchingViews } from "./vouching.ts";
import { renderCheckouts } from "./workstreams.ts";

type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** These have no command, print for themselves, or only ever fail. */
type Viewless = keyof typeof relayOperations | "skillsOverview" | "mcpProxy" | "run" | "continueWork" | "mcp" | "hook";
type Viewed = Exclude<keyof Operations, Viewless>;

/** The type makes an operation without a view, or with the wrong one, a compile error. */
const views: { [Key in Viewed]: View<OutputOf<Key>> } = {
  search: renderAnswer,
  read: renderReading,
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
  indexPause: () => done("The daemon embeds nothing until `ams index resume`"),
  indexResume: () => done("The daemon may embed again"),
  daemonStart: (status) => (status.running ? renderDaemon(status) : done("The daemon has stopped")),
  daemonStatus: renderDaemon,
  daemonRestart: renderDaemon,
  daemonStop: ({ stopped }) => done(stopped ? "The daemon has stopped" : "The daemon was not running"),
  daemonInstall: renderService,
  daemonUninstall: ({ path, removed }) => done(removed ? `Removed ${shortPath(path)}` : "No service was installed"),
  rest: () => done("Stopped"),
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
  ...vouchingViews,
  write: renderWrite,
  log: renderLog,
  restore: ({ path, rev, changed }) =>
    done(`${printable(path)} ${changed ? "is back" : "was already"} as in ${rev.slice(0, 8)}`),
  ...viewingViews,
  ...tidyingViews,
  ...thinkingViews,
  ...inspectingViews,
  ...changingViews,
  ...configuringViews,
  skillsUi: viewingViews.web,
  historyImport: renderImport,
  historyStatus: renderImportStatus,
  historyReset: ({ reset }) => done(`${formatCount(reset, "source")} will be read again. Nothing was removed.`),
  forget: renderForget,
  bootstrap: renderBootstrap,
  docsImport: renderDocsImport,
  docsStatus: renderDocsStatus,
  docsReset: ({ reset }) => done(`The next import reads ${formatCount(reset, "document")} again`),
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
  projectRename: ({ name }) => done(`The project is now ${bold(name)}`),
  projectMerge: ({ id, name, merged }) =>
    done(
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
  userUse: ({ user }) => done(`The memory user is now ${bold(user)}`),
  userRename: ({ user }) => done(`In this repository you are now ${bold(user)}`),
  userCurrent: ({ user, source }) => `${bold(user)} ${dim(`(from the ${source})`)}`,
  backup: renderBackup,
  backupRestore: renderRestoration,
  exportMemory: renderExport,
};

export function render(key: keyof Operations, output: unknown, input: Record<string, unknown>): string {
  return (views[key as Viewed] as View<unknown>)(output, input);
}

export function renderError({ code, message, fix }: Pick<AmsError, "code" | "message" | "fix">): string {
  return `${red("✗")} ${printable(message)} ${dim(`(${code})`)}\n  ${dim("→")} ${printable(fix)}`;
}
