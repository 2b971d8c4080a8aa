import { chunk as toBatches } from "es-toolkit";
import { findStagingServer } from "../../config/team-server.ts";
import { forget } from "../../forget/operations.ts";
import type { HookMemory } from "../../hooks/answer.ts";
import { storeOf } from "../../operations/context.ts";
import { type Context, perform } from "../../operations/operation.ts";
import { fileOfHandoff, type Handoff, readHandoffs, writeHandoff } from "../../store/records/handoffs.ts";
import { History } from "../../store/records/history.ts";
import { addTombstones, chatTombstone, readOwnTombstones } from "../../store/records/tombstones.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import { checkoutIdentityOf, type ProjectContext, projectContextOf } from "../../transactions/project-context.ts";
import { handoffVersion, toSentHandoff } from "../protocol.ts";
import { callRelay, connectionForProject, type TeamConnection } from "./connection.ts";
import { sendChats } from "./send-chats.ts";
import { SentLog } from "./staging.ts";

// Brings a staging repository and its server into step. Each context here is a staging repository's.

export async function syncChats(context: Context, waiting: { timeoutMs?: number } = {}) {
  const { scope, settings, monitor } = context;
  const server = findStagingServer(settings.home, scope.repository);
  if (!server) return { candidates: 0, skipped: [] };
  const [store, link] = [storeOf(context), { server, signal: monitor.signal }];
  await dropForgottenChats(context, link);
  return store.withLock("import", () => sendChats(store, link), { signal: monitor.signal, ...waiting });
}

export async function syncHandoffs({ scope, settings, monitor }: Context): Promise<void> {
  const projectContext = projectContextOf(scope, settings);
  const link = projectContext && connectionForProject(projectContext, monitor.signal);
  if (!link) return;
  await fetchHandoffs(projectContext, link);
  await sendHandoffs(projectContext, link);
}

/** Drops this laptop's copy of each chat that the user has forgotten, from whichever machine. */
export async function dropForgottenChats(context: Context, link: TeamConnection): Promise<void> {
  const store = storeOf(context);
  const known = new Set(readOwnTombstones(store));
  const { chats } = await callRelay({ ...link, project: undefined }, "relay_forgotten", {});
  const news = chats.filter((chat) => !known.has(chatTombstone(chat)));
  const history = new History(store);
  const isStored = (chat: ChatRef) => history.readParts(chat).length > 0;
  for (const chat of news.filter(isStored))
    await perform(forget, { target: chat.session_id }, context).catch((error) => {
      // A command and the daemon may both be at it.
      if (isStored(chat)) throw error;
    });
  if (news.length > 0) await store.withLock("files", () => addTombstones(store, news.map(chatTombstone)));
}

function handoffsAt(projectContext: ProjectContext): { own: Handoff[]; others: Handoff[] } {
  const [all, { machine }] = [
    readHandoffs(projectContext.store, projectContext.project.keys),
    checkoutIdentityOf(projectContext),
  ];
  return { own: all.filter((one) => one.machine === machine), others: all.filter((one) => one.machine !== machine) };
}

/** Each version is sent once, so that one that was removed on the server stays so. */
export async function sendHandoffs(projectContext: ProjectContext, link: TeamConnection): Promise<void> {
  const [sent, { own }] = [
    new SentLog<string>(projectContext.store, `hand-offs of ${projectContext.project.id}`),
    handoffsAt(projectContext),
  ];
  const unsent = own.filter(({ id, date }) => sent.entries.get(id) !== date);
  if (unsent.length === 0) return;
  for (const handoffs of toBatches(unsent.flatMap(toSentHandoff), 10))
    await callRelay(link, "relay_leave_handoffs", { handoffs });
  sent.entries.clear();
  for (const { id, date } of own) sent.entries.set(id, date);
  sent.save();
}

export async function fetchHandoffs(projectContext: ProjectContext, link: TeamConnection): Promise<void> {
  const [{ store, project }, { own, others }, { machine }] = [
    projectContext,
    handoffsAt(projectContext),
    checkoutIdentityOf(projectContext),
  ];
  const { ids, changed } = await callRelay(link, "relay_handoffs", { known: [...own, ...others].map(handoffVersion) });
  const news = changed.filter((one) => one.machine !== machine);
  const gone = others.filter(({ id }) => !ids.includes(id));
  if (news.length + gone.length === 0) return;
  const copy = async () => {
    for (const handoff of gone) store.remove(fileOfHandoff(store, handoff));
    for (const handoff of news) await writeHandoff(store, { ...handoff, project: project.id });
  };
  await store.withLock("files", copy, { signal: link.signal });
}

/** A server that is slow or away costs a hook only what it would have added: this laptop's hand-off still arrives. */
export function serverHookMemory(projectContext: ProjectContext, link: TeamConnection, expires: number): HookMemory {
  const within = (share: number): TeamConnection => ({
    ...link,
    signal: AbortSignal.timeout(Math.min(10_000, Math.max(0, Math.floor(share * (expires - Date.now()))))),
  });
  return {
    fetchHandoffs: () => fetchHandoffs(projectContext, within(0.4)),
    lookUp: (wanted) => callRelay(within(0.8), "relay_recall", wanted),
  };
}
