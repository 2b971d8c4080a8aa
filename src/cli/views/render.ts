import type { Operations, OutputOf } from "../../operations/registry.ts";
import type { AmsError } from "../../platform/errors.ts";
import { formatCount, printable } from "../format.ts";
import { renderInstallation, renderRemoval } from "./agents.ts";
import { renderBenchReport } from "./bench-report.ts";
import { renderContext, renderPhases } from "./context.ts";
import { renderFinalized, renderHandoff, renderRecalls } from "./continuity.ts";
import { renderDaemon, renderService } from "./daemon.ts";
import { renderBootstrap, renderDocsImport, renderDocsStatus } from "./documents.ts";
import { renderGraph } from "./graph.ts";
import { renderForget, renderImport, renderImportStatus } from "./history.ts";
import { renderIndexReport } from "./index-report.ts";
import { renderSetup, renderUninstall } from "./machine.ts";
import { renderChoice, renderModels, renderPulled } from "./models.ts";
import { renderReading } from "./reading.ts";
import { renderAnswer } from "./results.ts";
import {
  renderDecision,
  renderLog,
  renderProposed,
  renderQueue,
  renderReopened,
  renderSession,
  renderWrite,
} from "./review.ts";
import * as setUp from "./set-up.ts";
import { changingViews } from "./skills/changing.ts";
import { configuringViews } from "./skills/configuring.ts";
import { inspectingViews } from "./skills/inspecting.ts";
import { renderHealth, renderSync, renderUsage } from "./status.ts";
import { bold, dim, done, red, shortPath } from "./style.ts";
import { teamViews } from "./team.ts";
import { thinkingViews } from "./thinking.ts";
import { tidyingViews } from "./tidying.ts";
import { viewingViews } from "./viewing.ts";
import { vouchingViews } from "./vouching.ts";
import { renderCheckouts } from "./workstreams.ts";

type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** The type makes an operation without a view, or with the wrong one, a compile error. */
const views: { [Key in keyof Operations]: View<OutputOf<Key>> } = {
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
  mcpProxy: () => "",
  mcp: () => "",
  bench: renderBenchReport,
  addSession: renderSession,
  proposeUpdate: renderProposed,
  handoff: renderHandoff,
  finalizeSession: renderFinalized,
  recalls: renderRecalls,
  hook: () => "",
  run: () => "",
  continueWork: () => "",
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
  usageNotice: ({ usage_report_notice }) => usage_report_notice?.message ?? "There is no notice today.",
  health: renderHealth,
  setup: renderSetup,
  uninstall: renderUninstall,
  projectStart: setUp.renderStart,
  projectInit: setUp.renderInit,
  installAgent: renderInstallation,
  uninstallAgent: renderRemoval,
  projectEnable: setUp.renderSwitch,
  projectDisable: setUp.renderSwitch,
  projectList: setUp.renderProjects,
  projectRename: ({ name }) => done(`The project is now ${bold(name)}`),
  projectMerge: ({ id, name, merged }) =>
    done(
      `${id === merged.id ? "They are one project," : `${printable(merged.name)} is now part of`} ${bold(printable(name))}`,
    ),
  projectPurge: setUp.renderPurge,
  ...teamViews,
  repoList: setUp.renderRepositories,
  repoCurrent: setUp.renderRepository,
  repoAdd: setUp.renderAdded,
  repoImport: setUp.renderImported,
  repoUse: setUp.renderRepositoryAs("Now using"),
  repoRename: setUp.renderRepositoryAs("Renamed to"),
  repoAttach: setUp.renderAttached,
  repoDetach: setUp.renderAttached,
  repoPolicy: setUp.renderPolicy,
  userUse: ({ user }) => done(`The memory user is now ${bold(user)}`),
  userCurrent: ({ user, source }) => `${bold(user)} ${dim(`(from the ${source})`)}`,
  backup: setUp.renderBackup,
  backupRestore: setUp.renderRestoration,
  exportMemory: setUp.renderExport,
};

export function render(key: keyof Operations, output: unknown, input: Record<string, unknown>): string {
  return (views[key] as View<unknown>)(output, input);
}

export function renderError({ code, message, fix }: Pick<AmsError, "code" | "message" | "fix">): string {
  return `${red("✗")} ${printable(message)} ${dim(`(${code})`)}\n  ${dim("→")} ${printable(fix)}`;
}
