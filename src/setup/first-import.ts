import { sum } from "es-toolkit";
import { recent } from "../browse/operations/recall.ts";
import { adoptProject } from "../config/enabled-projects.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { findProjectUser } from "../config/repositories.ts";
import { importChats } from "../importing/chats/import.ts";
import { reloadContext } from "../operations/context.ts";
import { type Context, perform } from "../operations/operation.ts";
import { groupBy } from "../platform/collections.ts";
import { search } from "../search/operations.ts";
import { ensureProject } from "../transactions/write-context.ts";

/** As a command in that folder would run: a project that was set up keeps its own repository and user. */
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
    // The chats of its other clones are known for this project's by its id.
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

/** Searches for the first words of a recent chat. By keyword, so that it waits for no model. */
export async function findSampleHit(checkouts: readonly Checkout[], context: Context) {
  for (const checkout of checkouts) {
    const here = contextInProject(context, checkout);
    const { results: chats } = await perform(recent, { type: "session", limit: 10 }, here);
    for (const { title } of chats.filter(({ source }) => source)) {
      const query = (title.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_./-]{0,23}/gu) ?? []).slice(0, 6).join(" ");
      if (!query) continue;
      const { results } = await perform(search, { query, mode: "keyword", type: "session", rerank: false }, here);
      const result = results.find(({ source }) => source);
      if (result) return { folder: checkout.folder, query, result };
    }
  }
  return null;
}
