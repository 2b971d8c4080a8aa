import type { TranscriptChat } from "../../agents/transcripts/reader.ts";
import { citationsOf } from "../../drift/citations.ts";
import { noGoal } from "../../handoffs/summarize.ts";
import { lookUpForHook } from "../../hooks/recall.ts";
import { proposeFacts } from "../../importing/backlog/backlog.ts";
import { ChatStore } from "../../importing/chats/chat-store.ts";
import { applyRetractions } from "../../importing/chats/checkpoints.ts";
import { ignorePatternsOf } from "../../importing/chats/destinations.ts";
import { mergeTurns } from "../../importing/chats/merge.ts";
import { screenText } from "../../importing/chats/screen-turns.ts";
import type { ExtractedFact } from "../../importing/facts/fact.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { flushFiles } from "../../platform/fs/durable.ts";
import { plural } from "../../platform/strings.ts";
import { findItemRecords } from "../../search/reader/items.ts";
import {
  buildHandoffContent,
  idOfHandoff,
  readHandoffs,
  serializeHandoff,
  writeHandoff,
} from "../../store/records/handoffs.ts";
import { forgottenChats, forgottenPhraseDigests, readTombstones } from "../../store/records/tombstones.ts";
import { containsDigestedPhrase } from "../../text/analysis/phrase.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { openStore, type WriteContext, withWriteContext } from "../../transactions/write-context.ts";
import {
  type ChatReceipt,
  handoffVersion,
  type RelayInput,
  type SentChat,
  type SentHandoff,
  toSentHandoff,
} from "../protocol.ts";

// The team server's side of the relay. A team client screens what it sends, but any program can call these
// operations, so everything is screened again.

export async function storeChats({ chats }: RelayInput<"relay_chats">, context: Context) {
  const store = await openStore(context, context.scope);
  // A session id is stored as it is, so an id that holds a secret is refused.
  store.sanitize(
    chats.map(({ session_id, subagent_of, fork_of }) => ({ session_id, subagent_of, fork_of })),
    "chats",
  );
  const save = () =>
    withWriteContext(context, { inProject: true }, async (writeContext) => {
      const { receipts, facts } = await receiveChats(writeContext, chats);
      return {
        result: { chats: receipts, candidates: await proposeFacts(writeContext, facts) },
        message: `Import ${plural(chats.length, "chat")}`,
      };
    });
  // The time-out is short, because every other write to the repository waits behind this write, and a client retries.
  return store.withLock("import", save, { signal: context.monitor.signal, timeoutMs: 5000 });
}

export const listForgotten = (context: Context) => ({ chats: forgottenChats(readTombstones(storeOf(context))) });

export function storeHandoffs({ handoffs }: RelayInput<"relay_leave_handoffs">, context: Context) {
  return withWriteContext(context, { inProject: true }, async (writeContext) => {
    const project = writeContext.readContext.scope.project?.id;
    if (!project) throw new AmsError("UNKNOWN_PROJECT", "A hand-off needs a project.", "Name one in X-AMS-Project.");
    return { result: { stored: await receiveHandoffs(writeContext, project, handoffs) }, message: "Leave a hand-off" };
  });
}

export function listChangedHandoffs({ known }: RelayInput<"relay_handoffs">, context: Context) {
  const stored = readHandoffs(storeOf(context), context.scope.project?.keys ?? []);
  const changed = stored.filter((handoff) => !known.includes(handoffVersion(handoff))).flatMap(toSentHandoff);
  return { ids: stored.map(({ id }) => id), changed };
}

export const recallForHook = (lookup: RelayInput<"relay_recall">, context: Context) =>
  withReadContext(context, (readContext) => lookUpForHook(readContext, lookup));

export const listCitations = ({ ids }: RelayInput<"relay_citations">, context: Context) =>
  withReadContext(context, ({ db, scope }) => {
    const sql = "items.id IN (SELECT item FROM names WHERE name = lower(?)) AND key = ?";
    const recordsOf = (id: string) => findItemRecords(db, [{ sql, parameters: [id, id] }]);
    return { citations: ids.map((id) => recordsOf(id).flatMap((record) => citationsOf(record, scope))) };
  });

/** Stores chats as an import does, with their summaries. The caller also holds the `import` lock. */
async function receiveChats({ store, readContext }: WriteContext, chats: readonly SentChat[]) {
  const chatStore = new ChatStore(store, readTombstones(store), false);
  const ignorePaths = ignorePatternsOf(readContext.settings.config, undefined);
  const destination = { checkout: undefined, ignorePaths, projectId: async () => readContext.scope.project?.id };
  const receipts: ChatReceipt[] = [];
  const facts: ExtractedFact[] = [];
  for (const { agent, follows, ...sent } of chats) {
    let isInStep = true;
    // Turns are appended by position, because a turn with no time may repeat exactly what an earlier turn said.
    const append: typeof mergeTurns = (stored, read) => {
      isInStep = stored.length === follows;
      return isInStep ? [...stored, ...read] : stored;
    };
    const source = { agent, modifiedMs: Date.parse(sent.date) };
    const stored = await chatStore.save(
      toTranscriptChat(sent),
      source,
      destination,
      undefined,
      follows ? append : mergeTurns,
    );
    const outcome = stored && stored.outcome !== "empty" ? stored.outcome : "unchanged";
    if (stored?.retraction) applyRetractions(store, [stored.retraction]);
    receipts.push({ outcome: isInStep ? outcome : "out_of_step", turns: stored?.turns ?? 0 });
    facts.push(...(stored?.facts ?? []));
  }
  await flushFiles(store.root, [...store.changed]);
  return { receipts, facts };
}

function toTranscriptChat({
  session_id,
  date,
  subagent_of,
  fork_of,
  ...rest
}: Omit<SentChat, "agent" | "follows">): TranscriptChat {
  const parent = subagent_of ?? fork_of;
  const kind = subagent_of ? "subagent" : "fork";
  // A client sends an unbroken run of turns, so any other stored turn from within that time has been dropped there.
  // Only a run that starts the chat has all the turns of its first instant. The rest of its last instant is sent next.
  const first = rest.turns[0]?.at ?? "";
  const last = rest.turns.at(-1)?.at ?? "";
  const has = (at: string) => first !== "" && (first < at || (at === first && at === date)) && at <= last;
  const times = { size: rest.turns.length, has };
  return { ...rest, times, id: session_id, started: date, parent: parent ? { id: parent, kind } : undefined };
}

/**
 * Skips a hand-off that is not newer than the server's copy, or that quotes something forgotten. Returns how many were
 * stored.
 */
async function receiveHandoffs({ store }: WriteContext, project: string, sent: readonly SentHandoff[]) {
  const tombstones = readTombstones(store);
  const forgottenIds = new Set(forgottenChats(tombstones).map(idOfHandoff));
  const phraseDigests = forgottenPhraseDigests(tombstones);
  const stored = readHandoffs(store, [project]);
  const screenLine = (text: string) => toOneLine(screenText(text, store.scope.allowedSecrets).text);
  const screenField = (text: string | undefined) => text && screenLine(text);
  const handoffs = sent
    .map((handoff) => ({
      ...handoff,
      project,
      agent: screenField(handoff.agent),
      session_id: screenField(handoff.session_id),
      branch: screenField(handoff.branch),
      to: screenField(handoff.to),
      ...buildHandoffContent(screenLine(handoff.goal) || noGoal, (list) =>
        handoff[list].map(screenLine).filter(Boolean),
      ),
    }))
    .filter(({ id, date }) => !stored.some((existing) => existing.id === id && existing.date >= date))
    .filter(({ id, follows }) => ![id, ...follows].some((handoffId) => forgottenIds.has(handoffId)))
    .filter((handoff) => !phraseDigests.some((digest) => containsDigestedPhrase(serializeHandoff(handoff), digest)));
  for (const handoff of handoffs) await writeHandoff(store, handoff);
  return handoffs.length;
}
