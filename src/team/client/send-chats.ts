import { statSync } from "node:fs";
import { projectIdentityHeader } from "../../config/projects/identity.ts";
import { listProjects } from "../../config/projects/projects.ts";
import { groupBy } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { checksumOf, History } from "../../store/records/history.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { Turn } from "../../text/chat/turn.ts";
import { type ChatReceipt, maxChatsAtOnce, SentChat } from "../protocol.ts";
import { callRelay, type TeamConnection } from "./connection.ts";
import { SentLog } from "./staging.ts";

/** How far the server has one chat. */
interface Progress {
  /** Of its files, once all of them are sent. */
  readonly stamp?: string;
  /** How many turns were sent, and a hash of them. */
  readonly sent: number;
  readonly hash: string;
  /** How many the server then had, if it had none beyond them. */
  readonly follows?: number;
}

interface Staged {
  readonly first: string;
  readonly stamp: string;
}

interface Parcel extends Staged {
  readonly project: string | undefined;
  readonly chat: SentChat;
  readonly bytes: number;
  readonly progress: Progress;
}

/** Under what proxies take by default. */
const maxBytes = 700_000;
const refusals = ["INVALID_INPUT", "SECRET_DETECTED", "TOO_LARGE"];
const sentChats = (store: MemoryStore) => new SentLog<Progress>(store, "chats");

/** By `stat` alone. */
export function listUnsentChats(store: MemoryStore, sent = sentChats(store)): Staged[] {
  const inside = (folder: string) => store.list(folder).map((name) => `${folder}/${name}`);
  const agents = inside(store.userPath("history")).filter((path) => !/\.\w+$/.test(path));
  const files = agents.flatMap(inside).flatMap(inside).flatMap(inside);
  const parts = files.filter((path) => path.endsWith(".md"));
  return Array.from(
    groupBy(parts, (path) => path.replace(/\.\d+\.md$/, ".md")),
    ([first, paths]) => ({
      first,
      stamp: paths.map((path) => stampFromStats(statSync(store.absolutePath(path)))).join(),
    }),
  ).filter(({ first, stamp }) => sent.entries.get(first)?.stamp !== stamp);
}

/** Has every chat sent again from its start. */
export function resetSentChats(store: MemoryStore): void {
  const sent = sentChats(store);
  sent.entries.clear();
  sent.save();
}

/** Sends the turns of a staging repository that its server lacks. The caller holds the `import` lock. */
export async function sendChats(
  store: MemoryStore,
  link: TeamConnection,
): Promise<{ candidates: number; skipped: FileProblem[] }> {
  const [sent, history, projects] = [sentChats(store), new History(store), listProjects(store.root)];
  const report = { candidates: 0, skipped: [] as FileProblem[] };
  const waiting = listUnsentChats(store, sent);
  const skip = ({ first }: Staged, reason: string) =>
    void report.skipped.push({ path: store.absolutePath(first), reason });

  function nextParcels(): Parcel[] {
    const parcels: Parcel[] = [];
    for (let bytes = 0; waiting[0] && parcels.length < maxChatsAtOnce; waiting.shift()) {
      const parcel = parcelOf(history, waiting[0], sent.entries.get(waiting[0].first));
      if (typeof parcel === "string") skip(waiting[0], parcel);
      else if (bytes > 0 && bytes + parcel.bytes > maxBytes) break;
      else {
        parcels.push(parcel);
        bytes += parcel.bytes;
      }
    }
    return parcels;
  }

  /** A chat that the server refuses costs only itself. */
  async function send(parcels: readonly Parcel[], about: TeamConnection): Promise<void> {
    try {
      const { chats, candidates } = await callRelay(about, "relay_chats", { chats: parcels.map(({ chat }) => chat) });
      report.candidates += candidates;
      for (const [index, parcel] of parcels.entries()) {
        const receipt = chats[index];
        if (receipt && !noteReceipt(sent.entries, parcel, receipt))
          waiting.push({ first: parcel.first, stamp: parcel.stamp });
      }
      sent.save();
    } catch (error) {
      if (!(error instanceof AmsError && refusals.includes(error.code))) throw error;
      for (const parcel of parcels) await (parcels.length > 1 ? send([parcel], about) : skip(parcel, error.message));
    }
  }

  while (waiting.length > 0) {
    for (const [id, parcels] of groupBy(nextParcels(), ({ project }) => project)) {
      const project = projects.find(({ keys }) => id && keys.includes(id));
      await send(parcels, { ...link, project: project && projectIdentityHeader(project) });
    }
  }
  return report;
}

/** False while more of the chat is to be sent. */
function noteReceipt(sent: Map<string, Progress>, parcel: Parcel, { outcome, turns }: ChatReceipt): boolean {
  const { first, stamp, progress } = parcel;
  if (outcome === "out_of_step" && parcel.chat.follows !== undefined) {
    sent.delete(first);
    return false;
  }
  const isDone = outcome === "removed" || progress.stamp !== undefined;
  // A server that has more turns than were sent may have the next one too.
  const isAtItsEnd = turns === progress.sent || isDone || parcel.chat.follows !== undefined;
  sent.set(first, { ...progress, stamp: isDone ? stamp : undefined, follows: (isAtItsEnd && turns) || undefined });
  return isDone;
}

/** The next turns of a chat, or why it cannot be sent. */
function parcelOf(history: History, { first, stamp }: Staged, earlier: Progress | undefined): Parcel | string {
  const header = history.readPart(first)?.header;
  if (!header) return "it is not a conversation";
  const all = history.readParts(header, first).flatMap(({ turns }) => turns);
  // The last turn may have grown, or an earlier one may have been forgotten or rewound.
  const goesOn = earlier && earlier.sent < all.length && checksumOf(all.slice(0, earlier.sent)) === earlier.hash;
  const [start, turns] = [goesOn ? earlier.sent : 0, [] as Turn[]];
  let bytes = 0;
  for (const { kind, at, text, rewound } of all.slice(start)) {
    const size = Buffer.byteLength(JSON.stringify({ kind, at, text }));
    if (bytes > 0 && bytes + size > maxBytes) break;
    turns.push({ kind, at, text, rewound });
    bytes += size;
  }
  const { agent, session_id, date, title, branch, subagent_of, fork_of, project } = header;
  const fields = { agent, session_id, date, title, branch, subagent_of, fork_of };
  const { data: chat, error } = SentChat.safeParse({ ...fields, turns, follows: goesOn ? earlier.follows : undefined });
  if (!chat) return error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`)[0] ?? "";
  const end = start + turns.length;
  const progress = { sent: end, hash: checksumOf(all.slice(0, end)), stamp: end === all.length ? stamp : undefined };
  return { first, stamp, project, chat, bytes, progress };
}
