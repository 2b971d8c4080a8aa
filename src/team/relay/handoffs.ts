import type { Link } from "../../client/team-server.ts";
import { batchesOf } from "../../platform/collections.ts";
import { fileOfHandoff, type Handoff, readHandoffs, writeHandoff } from "../../store/handoffs.ts";
import { namesOf, type ProjectContext } from "../../transactions/project-context.ts";
import { relay } from "./call.ts";
import { SentHandoff } from "./protocol.ts";
import { SentList } from "./sent.ts";

// A laptop's own hand-offs go to the server, and it keeps a copy of those that the user left elsewhere.

export const versionOf = ({ id, date }: Pick<Handoff, "id" | "date">) => `${id} ${date}`;

/** Each side has its own id for the project. None for a file that was edited into something else. */
export const toSent = ({ project: _project, ...handoff }: Handoff) => SentHandoff.safeParse(handoff).data ?? [];

function handoffsAt(projectContext: ProjectContext): { own: Handoff[]; others: Handoff[] } {
  const [all, { machine }] = [readHandoffs(projectContext.store, projectContext.project.keys), namesOf(projectContext)];
  return { own: all.filter((one) => one.machine === machine), others: all.filter((one) => one.machine !== machine) };
}

/** Each version is sent once, so that one that was removed on the server stays so. */
export async function sendHandoffs(projectContext: ProjectContext, link: Link): Promise<void> {
  const [sent, { own }] = [
    new SentList<string>(projectContext.store, `hand-offs of ${projectContext.project.id}`),
    handoffsAt(projectContext),
  ];
  const unsent = own.filter(({ id, date }) => sent.entries.get(id) !== date);
  if (unsent.length === 0) return;
  for (const handoffs of batchesOf(unsent.flatMap(toSent), 10)) await relay(link, "relay_leave_handoffs", { handoffs });
  sent.entries.clear();
  for (const { id, date } of own) sent.entries.set(id, date);
  sent.save();
}

export async function fetchHandoffs(projectContext: ProjectContext, link: Link): Promise<void> {
  const [{ store, project }, { own, others }, { machine }] = [
    projectContext,
    handoffsAt(projectContext),
    namesOf(projectContext),
  ];
  const { ids, changed } = await relay(link, "relay_handoffs", { known: [...own, ...others].map(versionOf) });
  const news = changed.filter((one) => one.machine !== machine);
  const gone = others.filter(({ id }) => !ids.includes(id));
  if (news.length + gone.length === 0) return;
  const copy = async () => {
    for (const handoff of gone) store.remove(fileOfHandoff(store, handoff));
    for (const handoff of news) await writeHandoff(store, { ...handoff, project: project.id });
  };
  await store.withLock("files", copy, { signal: link.signal });
}
