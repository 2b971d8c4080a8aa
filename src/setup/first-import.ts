import { maxBy, sum } from "es-toolkit";
import { recent } from "../browse/operations/recall.ts";
import { viewOperations } from "../browse/operations/view.ts";
import { adoptProject } from "../config/enabled-projects.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { findProjectUser } from "../config/repositories.ts";
import { importChats } from "../importing/chats/import.ts";
import { reloadContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { groupBy } from "../platform/collections.ts";
import { search } from "../search/operations.ts";
import { ensureProject } from "../transactions/write-context.ts";

/** Returns the context that a command in that folder would have. A project that was set up keeps its repository and user. */
function contextInProject(context: Context, checkout: Checkout): Context {
  const { home, config, user } = context.settings;
  const changes = { checkout, workingFolder: checkout.folder, user: findProjectUser(home, config, checkout) ?? user };
  return reloadContext(context, changes, { repository: undefined, user: undefined });
}

/** Registers the projects, writing nothing into them, and imports their chats. */
export async function importProjects(checkouts: readonly Checkout[], context: Context) {
  for (const checkout of checkouts) {
    await adoptProject(contextInProject(context, checkout).settings);
    const here = contextInProject(context, checkout);
    // The import needs the project's id to recognise the chats of its other clones.
    if (!here.scope.project?.id) await ensureProject(here);
  }
  const byMemory = groupBy(checkouts, (checkout) => {
    const { repository, user } = contextInProject(context, checkout).scope;
    return `${user} in ${repository.name}`;
  });
  const reports = [];
  for (const projects of byMemory.values())
    if (projects[0]) reports.push(await importChats(contextInProject(context, projects[0]), { projects }));
  return {
    conversations: sum(reports.map(({ conversations }) => conversations)),
    candidates: sum(reports.map(({ candidates }) => candidates)),
    skipped: reports.flatMap(({ skipped }) => skipped),
  };
}

const maxSampleChats = 5;
const wordsPerSampleQuery = 3;

/**
 * Finds a search to show a new user, by keyword so that it waits for no model. The words come from an agent's answer
 * in a recent chat, because a hit in a prompt would only repeat the query.
 */
export async function findSampleHit(checkouts: readonly Checkout[], context: Context) {
  for (const checkout of checkouts) {
    const here = contextInProject(context, checkout);
    const { results: latest } = await perform(recent, { type: "session", limit: 10 }, here);
    const hits = [];
    for (const { id, title } of latest.filter(({ source }) => source).slice(0, maxSampleChats)) {
      const { turns } = await perform(viewOperations.view, { target: id }, here);
      const answer = turns.findLast(({ kind, text, rewound }) => kind === "answer" && !rewound && text.length > 60);
      const query = pickPhrase(answer?.text.slice(0, 200) ?? title);
      if (!query) continue;
      const { results } = await perform(search, { query, mode: "keyword", type: "session", rerank: false }, here);
      const result = results.find(({ source }) => source);
      if (result) hits.push({ folder: checkout.folder, query, result });
      if (result?.heading === "Assistant") return hits.at(-1) ?? null;
    }
    if (hits[0]) return hits[0];
  }
  return null;
}

/** Picks the run of adjacent words that has the most letters, so that the query reads as a phrase and is not all common words. */
function pickPhrase(text: string): string {
  const clauses = text.match(/\p{sc=Han}{2,8}|(?:(?!\p{sc=Han})[\p{L}\p{M} ])+/gu) ?? [];
  const phrases = clauses.flatMap((clause) => {
    const words = clause.trim().split(/ +/);
    return words.map((_, start) => words.slice(start, start + wordsPerSampleQuery).join(" "));
  });
  return maxBy(phrases, (phrase) => (phrase.length <= 60 ? phrase.length : 0)) ?? "";
}
