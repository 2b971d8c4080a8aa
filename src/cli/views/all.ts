import type { Operations } from "../../registry/operations.ts";
import type { relayOperations } from "../../team/server/operations.ts";
import { renderBenchReport } from "./bench.ts";
import { browseViews } from "./browse.ts";
import { cleanupViews } from "./cleanup.ts";
import { contextViews } from "./context.ts";
import { daemonViews } from "./daemon.ts";
import { handoffViews } from "./handoffs.ts";
import { importViews } from "./importing.ts";
import { indexingViews } from "./indexing.ts";
import { noteViews } from "./notes.ts";
import { projectViews } from "./projects.ts";
import { reflectionViews } from "./reflection.ts";
import { repositoryViews } from "./repositories.ts";
import { reviewViews } from "./review.ts";
import { reviewDateViews } from "./review-dates.ts";
import { searchViews } from "./search.ts";
import { setupViews } from "./setup.ts";
import { skillConfigViews } from "./skills/config.ts";
import { skillInstallViews } from "./skills/install.ts";
import { skillStatusViews } from "./skills/status.ts";
import { syncViews } from "./sync.ts";
import { teamViews } from "./team.ts";
import { usageViews } from "./usage.ts";
import type { View, Views } from "./view.ts";

/** These operations have no command, print for themselves, or only ever fail. */
type WithoutView =
  keyof typeof relayOperations | "skillsOverview" | "mcpProxy" | "run" | "continueWork" | "mcp" | "hook";
type WithView = Exclude<keyof Operations, WithoutView>;

/** The type makes an operation without a view, or with the wrong view, a compile error. */
const views: Views<WithView> = {
  ...searchViews,
  ...contextViews,
  ...browseViews,
  ...reviewViews,
  ...noteViews,
  ...reviewDateViews,
  ...cleanupViews,
  ...reflectionViews,
  ...importViews,
  ...indexingViews,
  ...handoffViews,
  ...syncViews,
  ...usageViews,
  ...setupViews,
  ...projectViews,
  ...repositoryViews,
  ...daemonViews,
  ...teamViews,
  ...skillStatusViews,
  ...skillInstallViews,
  ...skillConfigViews,
  skillsUi: browseViews.web,
  bench: renderBenchReport,
};

export function render(key: keyof Operations, output: unknown, input: Record<string, unknown>): string {
  return (views[key as WithView] as View<unknown>)(output, input);
}
