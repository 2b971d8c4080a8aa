import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { projectConfigFile } from "../../src/config/files/project-config.ts";
import { checkoutAt } from "../../src/config/projects/checkout.ts";
import type { Scope } from "../../src/config/scope.ts";
import { historyImport } from "../../src/importing/operations.ts";
import { createContext } from "../../src/operations/context.ts";
import type { Context } from "../../src/operations/operation.ts";
import { perform } from "../../src/operations/perform.ts";
import { realPath } from "../../src/platform/fs/paths.ts";
import { selectValue } from "../../src/platform/sqlite/connection.ts";
import { allOf, buildFilters } from "../../src/search/filters.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { Corpus } from "../generators/corpus.ts";
import { TranscriptGenerator } from "../generators/transcripts.ts";
import { type Measurement, mergeMeasurements, prefixFigures } from "../support/measurement.ts";
import { measureDisk, type Workspace } from "../support/workspace.ts";
import type { ChatSuite, SuiteChat } from "./beir.ts";
import { scoreRankings } from "./metrics.ts";
import { createSearcher, measurePrefilter } from "./search-modes.ts";
import { type RankingOptions, withScratchMemory } from "./suites.ts";
import { runTasks } from "./tasks.ts";

/** The project that holds the generated chats, among which a suite's chats are hidden. */
const distractorProject = "generated-chats";

/**
 * Imports a suite as Claude Code transcripts, and scores the sessions that search finds in each question's project. It
 * runs once with the speaker's name at the start of each message, and once without. With `among`, every question also
 * searches all of the generated chats, and only the first of those runs is made.
 */
export async function measureChats(
  suite: ChatSuite,
  context: Context,
  { rerank, among = 0 }: RankingOptions,
): Promise<Measurement> {
  const parts: Measurement[] = [];
  for (const withSpeakerNames of among > 0 ? [true] : [true, false]) {
    const section = `${suite.name}_chats${withSpeakerNames ? "" : "_unnamed"}`;
    let scopes = new Map<string, Scope>();
    const fill = async (workspace: Workspace) => {
      scopes = await importSuiteChats(workspace, suite.chats, { withSpeakerNames, among }, context);
    };
    const rows = {
      keyword: { mode: "keyword" as const },
      hybrid: {},
      ...(rerank && withSpeakerNames && { reranked: { rerank } }),
    };
    await withScratchMemory(context, context.settings.model, fill, async (readContext) => {
      const inProject = (project: string): ReadContext => ({
        ...readContext,
        scope: scopes.get(project) ?? readContext.scope,
      });
      for (const [row, options] of Object.entries(rows)) {
        const run = async (task: ChatSuite["tasks"][number]) => {
          const results = await createSearcher(inProject(task.project), options)(task);
          return { grades: task.grades, ranking: results.map(({ source, id }) => source?.session_id ?? id) };
        };
        const runs = await runTasks(`${section}, ${row}`, suite.tasks, run, context.monitor);
        parts.push({ figures: prefixFigures(`${section}.${row}`, scoreRankings(runs)) });
      }
      if (among === 0) return;
      const chats_searched = countChats(inProject(suite.tasks[0]?.project ?? ""));
      parts.push({ figures: prefixFigures(section, { among, chats_searched, ...measureDisk(readContext.db) }) });
      parts.push(await measurePrefilter(readContext, suite.tasks, context.monitor));
    });
    parts.push({ figures: prefixFigures(section, { queries: suite.tasks.length, sessions: suite.chats.length }) });
  }
  return mergeMeasurements(parts);
}

function countChats({ db, scope }: ReadContext): number {
  const { sql, parameters } = allOf(buildFilters({}, scope));
  return selectValue(db, `SELECT count(DISTINCT session) FROM items WHERE ${sql}`, ...parameters) ?? 0;
}

/** Imports the chats, and returns the search scope for each project. */
async function importSuiteChats(
  workspace: Workspace,
  chats: readonly SuiteChat[],
  { withSpeakerNames, among }: { withSpeakerNames: boolean; among: number },
  { monitor }: Context,
) {
  const folderOf = (project: string) => join(realPath(workspace.home), "projects", project);
  const projects = uniq(chats.map(({ project }) => project));
  for (const project of [...projects, distractorProject]) {
    mkdirSync(join(folderOf(project), ".ams"), { recursive: true });
    writeFileSync(projectConfigFile(folderOf(project)), "{}");
  }
  for (const chat of chats) {
    const cwd = folderOf(chat.project);
    workspace.writeTranscript(cwd, chat.id, toTranscript(chat, cwd, withSpeakerNames));
  }
  const generator = among > 0 ? new TranscriptGenerator(new Corpus(1)) : undefined;
  for (let index = 0; generator && index < among; index++) {
    const { id, text } = generator.chat(folderOf(distractorProject));
    workspace.writeTranscript(folderOf(distractorProject), id, text);
  }
  const contextIn = (folder?: string) =>
    createContext(
      { ...workspace.settings, checkout: folder ? checkoutAt(folder) : undefined },
      { channel: "cli", monitor },
    );
  await perform(historyImport, { all_projects: true }, contextIn());
  const distractorKeys = contextIn(folderOf(distractorProject)).scope.project?.keys ?? [];
  function scopeOf(name: string): Scope {
    const { project, ...scope } = contextIn(folderOf(name)).scope;
    return { ...scope, project: project && { ...project, keys: [...project.keys, ...distractorKeys] } };
  }
  return new Map(projects.map((name) => [name, scopeOf(name)]));
}

/** Whoever speaks first is the user. */
function toTranscript({ id, turns }: SuiteChat, cwd: string, withSpeakerNames: boolean): string {
  const rows = turns.map(({ speaker, text, time }, index) => {
    const role = speaker === turns[0]?.speaker ? "user" : "assistant";
    const content = withSpeakerNames ? `${speaker}: ${text}` : text;
    return {
      type: role,
      uuid: `${id}-${index}`,
      parentUuid: index > 0 ? `${id}-${index - 1}` : null,
      sessionId: id,
      cwd,
      timestamp: new Date(time + 1000 * index).toISOString(),
      message: { role, content: role === "user" ? content : [{ type: "text", text: content }] },
    };
  });
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}
