import type { Link } from "../../client/team-server.ts";
import { serverBehind } from "../../config/team-server.ts";
import { forget } from "../../forget/operations.ts";
import { storeOf } from "../../operations/context.ts";
import { type Context, perform } from "../../operations/operation.ts";
import { addForgotten, markOfChat, readOwnForgotten } from "../../store/forgotten.ts";
import { History } from "../../store/history.ts";
import type { Source } from "../../text/turn.ts";
import { projectContextOf } from "../../transactions/project-context.ts";
import { linkOf, relay } from "../relay/call.ts";
import { fetchHandoffs, sendHandoffs } from "../relay/handoffs.ts";
import { sendChats } from "../relay/send-chats.ts";

// Brings a staging repository and its server into step. Each context here is a staging repository's.

export async function deliverChats(context: Context, waiting: { timeoutMs?: number } = {}) {
  const { scope, settings, monitor } = context;
  const server = serverBehind(settings.home, scope.repository);
  if (!server) return { candidates: 0, skipped: [] };
  const [store, link] = [storeOf(context), { server, signal: monitor.signal }];
  await followForgetting(context, link);
  return store.withLock("import", () => sendChats(store, link), { signal: monitor.signal, ...waiting });
}

export async function exchangeHandoffs({ scope, settings, monitor }: Context): Promise<void> {
  const projectContext = projectContextOf(scope, settings);
  const link = projectContext && linkOf(projectContext, monitor.signal);
  if (!link) return;
  await fetchHandoffs(projectContext, link);
  await sendHandoffs(projectContext, link);
}

/** Drops this laptop's copy of each chat that the user has forgotten, from whichever machine. */
export async function followForgetting(context: Context, link: Link): Promise<void> {
  const store = storeOf(context);
  const known = new Set(readOwnForgotten(store));
  const { chats } = await relay({ ...link, project: undefined }, "relay_forgotten", {});
  const news = chats.filter((chat) => !known.has(markOfChat(chat)));
  const history = new History(store);
  const isStored = (chat: Source) => history.partsOf(chat).length > 0;
  for (const chat of news.filter(isStored))
    await perform(forget, { target: chat.session_id }, context).catch((error) => {
      // A command and the daemon may both be at it.
      if (isStored(chat)) throw error;
    });
  if (news.length > 0) await store.withLock("files", () => addForgotten(store, news.map(markOfChat)));
}
