import { chunk as toBatches } from "es-toolkit";
import { findStagingServer } from "../../config/team-server.ts";
import { forget } from "../../forget/operations.ts";
import type { HookMemory } from "../../hooks/answer.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { perform } from "../../operations/perform.ts";
import { fileOfHandoff, readHandoffs, writeHandoff } from "../../store/records/handoffs.ts";
import { History } from "../../store/records/history.ts";
import { addTombstones, chatTombstone, readOwnTombstones } from "../../store/records/tombstones.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import { checkoutIdentityOf, type ProjectContext, projectContextOf } from "../../transactions/project-context.ts";
import { handoffVersion, toSentHandoff } from "../protocol.ts";
import { callRelay, connectionForProject, type TeamConnection } from "./connection.ts";
import { sendChats } from "./send-chats.ts";
import { SentLog } from "./staging.ts";

// Brings a staging repository and its team server into step. Each context here is a staging repository's.

const handoffsPerRequest = 10;
const maxHookRequestMs = 10_000;

export async function syncChats(context: Context, lockOptions: { timeoutMs?: number } = {}) {
  const { scope, settings, monitor } = context;
  const server = findStagingServer(settings.home, scope.repository);
  if (!server) return { candidates: 0, skipped: [] };
  const store = storeOf(context);
  const connection = { server, signal: monitor.signal };
  await dropForgottenChats(context, connection);
  return store.withLock("import", () => sendChats(store, connection), { signal: monitor.signal, ...lockOptions });
}

/** Removes this machine's copy of each chat that the user has forgotten, on whichever machine. */
export async function dropForgottenChats(context: Context, connection: TeamConnection): Promise<void> {
  const store = storeOf(context);
  const tombstones = new Set(readOwnTombstones(store));
  const { chats } = await callRelay({ ...connection, project: undefined }, "relay_forgotten", {});
  const newlyForgotten = chats.filter((chat) => !tombstones.has(chatTombstone(chat)));
  if (newlyForgotten.length === 0) return;
  const history = new History(store);
  const isStored = (chat: ChatRef) => history.readParts(chat).length > 0;
  for (const chat of newlyForgotten.filter(isStored))
    await perform(forget, { target: chat.session_id }, context).catch((error) => {
      // A command and the daemon may both be removing the chat.
      if (isStored(chat)) throw error;
    });
  await store.withLock("files", () => addTombstones(store, newlyForgotten.map(chatTombstone)));
}

/** Copies the hand-offs of the user's other machines from the server, and sends this machine's hand-offs there. */
export async function syncHandoffs({ scope, settings, monitor }: Context): Promise<void> {
  const projectContext = projectContextOf(scope, settings);
  const connection = projectContext && connectionForProject(projectContext, monitor.signal);
  if (!connection) return;
  await fetchHandoffs(projectContext, connection);
  await sendHandoffs(projectContext, connection);
}

async function fetchHandoffs(projectContext: ProjectContext, connection: TeamConnection): Promise<void> {
  const { store, project } = projectContext;
  const { machine } = checkoutIdentityOf(projectContext);
  const stored = readHandoffs(store, project.keys);
  const { ids, changed } = await callRelay(connection, "relay_handoffs", { known: stored.map(handoffVersion) });
  const incoming = changed.filter((handoff) => handoff.machine !== machine);
  const removed = stored.filter((handoff) => handoff.machine !== machine && !ids.includes(handoff.id));
  if (incoming.length + removed.length === 0) return;
  const write = async () => {
    for (const handoff of removed) store.remove(fileOfHandoff(store, handoff));
    for (const handoff of incoming) await writeHandoff(store, { ...handoff, project: project.id });
  };
  await store.withLock("files", write, { signal: connection.signal });
}

/** Each version is sent only once, so that a hand-off that was removed on the server stays removed. */
async function sendHandoffs(projectContext: ProjectContext, connection: TeamConnection): Promise<void> {
  const { store, project } = projectContext;
  const { machine } = checkoutIdentityOf(projectContext);
  const sentLog = new SentLog<string>(store, `hand-offs of ${project.id}`);
  const ownHandoffs = readHandoffs(store, project.keys).filter((handoff) => handoff.machine === machine);
  const unsent = ownHandoffs.filter(({ id, date }) => sentLog.entries.get(id) !== date);
  if (unsent.length === 0) return;
  for (const handoffs of toBatches(unsent.flatMap(toSentHandoff), handoffsPerRequest))
    await callRelay(connection, "relay_leave_handoffs", { handoffs });
  sentLog.entries.clear();
  for (const { id, date } of ownHandoffs) sentLog.entries.set(id, date);
  sentLog.save();
}

/**
 * Each request gets a share of the hook's remaining time, so that a slow server cannot hold back the local hand-off.
 */
export function serverHookMemory(
  projectContext: ProjectContext,
  connection: TeamConnection,
  expires: number,
): HookMemory {
  const withTimeShare = (share: number): TeamConnection => {
    const timeoutMs = Math.max(0, Math.floor(share * (expires - Date.now())));
    return { ...connection, signal: AbortSignal.timeout(Math.min(maxHookRequestMs, timeoutMs)) };
  };
  return {
    fetchHandoffs: () => fetchHandoffs(projectContext, withTimeShare(0.4)),
    lookUp: (lookup) => callRelay(withTimeShare(0.8), "relay_recall", lookup),
  };
}
