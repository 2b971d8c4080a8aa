import { citationsOf } from "../../drift/citations.ts";
import { recollect } from "../../hooks/recollect.ts";
import { offerFindings } from "../../importing/backlog.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { recordsWhere } from "../../search/item-record.ts";
import { chatsIn, readForgotten } from "../../store/forgotten.ts";
import { readHandoffs } from "../../store/handoffs.ts";
import { plural } from "../../text/plural.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { openStore, withWriteContext } from "../../transactions/write-context.ts";
import { toSent, versionOf } from "./handoffs.ts";
import type { Sent } from "./protocol.ts";
import { receiveChats, receiveHandoffs } from "./receive.ts";

export async function storeChats({ chats }: Sent<"relay_chats">, context: Context) {
  const store = await openStore(context, context.scope);
  // An id is stored as it is, so one that holds a secret is refused.
  store.screen(
    chats.map(({ session_id, subagent_of, fork_of }) => ({ session_id, subagent_of, fork_of })),
    "chats",
  );
  const save = () =>
    withWriteContext(context, { inProject: true }, async (writeContext) => {
      const { receipts, findings } = await receiveChats(writeContext, chats);
      return {
        result: { chats: receipts, candidates: await offerFindings(writeContext, findings) },
        message: `Import ${plural(chats.length, "chat")}`,
      };
    });
  // Every other write to the repository waits behind this one, and a laptop tries again.
  return store.withLock("import", save, { signal: context.monitor.signal, timeoutMs: 5000 });
}

export const listForgotten = (context: Context) => ({ chats: chatsIn(readForgotten(storeOf(context))) });

export function storeHandoffs({ handoffs }: Sent<"relay_leave_handoffs">, context: Context) {
  return withWriteContext(context, { inProject: true }, async (writeContext) => {
    const project = writeContext.readContext.scope.project?.id;
    if (!project) throw new AmsError("UNKNOWN_PROJECT", "A hand-off needs a project.", "Name one in X-AMS-Project.");
    return { result: { stored: await receiveHandoffs(writeContext, project, handoffs) }, message: "Leave a hand-off" };
  });
}

export function giveHandoffs({ known }: Sent<"relay_handoffs">, context: Context) {
  const stored = readHandoffs(storeOf(context), context.scope.project?.keys ?? []);
  const changed = stored.filter((one) => !known.includes(versionOf(one))).flatMap(toSent);
  return { ids: stored.map(({ id }) => id), changed };
}

export const recallForHook = (wanted: Sent<"relay_recall">, context: Context) =>
  withReadContext(context, (readContext) => recollect(readContext, wanted));

export const giveCitations = ({ ids }: Sent<"relay_citations">, context: Context) =>
  withReadContext(context, ({ db, scope }) => {
    const sql = "items.id IN (SELECT item FROM names WHERE name = lower(?)) AND key = ?";
    const recordsOf = (id: string) => recordsWhere(db, [{ sql, parameters: [id, id] }]);
    return { citations: ids.map((id) => recordsOf(id).flatMap((record) => citationsOf(record, scope))) };
  });
