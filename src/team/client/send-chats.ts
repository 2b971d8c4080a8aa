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

/** How much of one chat the server has. It is stored in the machine's state, so the field names must stay. */
interface SendProgress {
  /** The stamp of the chat's files, once all of their turns are sent. */
  readonly stamp?: string;
  /** How many turns were sent. */
  readonly sent: number;
  /** A hash of the turns that were sent. */
  readonly hash: string;
  /** How many turns the server then had, if the next turns can simply be appended to them. */
  readonly follows?: number;
}

interface StagedChat {
  /** The path of the chat's first History file. */
  readonly path: string;
  readonly stamp: string;
}

/** The next turns of a chat, ready to send. */
interface Upload extends StagedChat {
  readonly project: string | undefined;
  readonly chat: SentChat;
  readonly bytes: number;
  readonly progress: SendProgress;
}

/** This is under the body limit that proxies have by default. */
const maxRequestBytes = 700_000;
const refusalCodes = ["INVALID_INPUT", "SECRET_DETECTED", "TOO_LARGE"];
const openSentLog = (store: MemoryStore) => new SentLog<SendProgress>(store, "chats");

/** Sends the turns of a staging repository that its server lacks. The caller holds the `import` lock. */
export async function sendChats(
  store: MemoryStore,
  connection: TeamConnection,
): Promise<{ candidates: number; skipped: FileProblem[] }> {
  const sentLog = openSentLog(store);
  const history = new History(store);
  const projects = listProjects(store.root);
  const queue = listUnsentChats(store, sentLog);
  const report = { candidates: 0, skipped: [] as FileProblem[] };
  const skip = ({ path }: StagedChat, reason: string) =>
    void report.skipped.push({ path: store.absolutePath(path), reason });

  function takeBatch(): Upload[] {
    const batch: Upload[] = [];
    for (let bytes = 0; queue[0] && batch.length < maxChatsAtOnce; queue.shift()) {
      const upload = prepareUpload(history, queue[0], sentLog.entries.get(queue[0].path));
      if (typeof upload === "string") skip(queue[0], upload);
      else if (bytes > 0 && bytes + upload.bytes > maxRequestBytes) break;
      else {
        batch.push(upload);
        bytes += upload.bytes;
      }
    }
    return batch;
  }

  /** If the server refuses a batch, its chats are sent one by one, so that only the refused chat is skipped. */
  async function send(batch: readonly Upload[], projectConnection: TeamConnection): Promise<void> {
    try {
      const reply = await callRelay(projectConnection, "relay_chats", { chats: batch.map(({ chat }) => chat) });
      report.candidates += reply.candidates;
      for (const [index, upload] of batch.entries()) {
        const receipt = reply.chats[index];
        if (receipt && !recordReceipt(sentLog.entries, upload, receipt))
          queue.push({ path: upload.path, stamp: upload.stamp });
      }
      sentLog.save();
    } catch (error) {
      if (!(error instanceof AmsError && refusalCodes.includes(error.code))) throw error;
      for (const upload of batch) {
        if (batch.length > 1) await send([upload], projectConnection);
        else skip(upload, error.message);
      }
    }
  }

  while (queue.length > 0) {
    for (const [projectId, batch] of groupBy(takeBatch(), ({ project }) => project)) {
      const project = projects.find(({ keys }) => projectId && keys.includes(projectId));
      await send(batch, { ...connection, project: project && projectIdentityHeader(project) });
    }
  }
  return report;
}

/** Compares the files' stamps, and reads no file. */
export function listUnsentChats(store: MemoryStore, sentLog = openSentLog(store)): StagedChat[] {
  const childrenOf = (folder: string) => store.list(folder).map((name) => `${folder}/${name}`);
  // History is laid out as AGENT/YEAR/MONTH/FILE, and a long chat continues in FILE.2.md and so on.
  const agentFolders = childrenOf(store.userPath("history")).filter((path) => !/\.\w+$/.test(path));
  const files = agentFolders
    .flatMap(childrenOf)
    .flatMap(childrenOf)
    .flatMap(childrenOf)
    .filter((path) => path.endsWith(".md"));
  const filesByChat = groupBy(files, (path) => path.replace(/\.\d+\.md$/, ".md"));
  const stampFile = (path: string) => stampFromStats(statSync(store.absolutePath(path)));
  const chats = Array.from(filesByChat, ([path, parts]) => ({ path, stamp: parts.map(stampFile).join() }));
  return chats.filter(({ path, stamp }) => sentLog.entries.get(path)?.stamp !== stamp);
}

/** Makes the next sync send every chat again from its start. */
export function resetSentChats(store: MemoryStore): void {
  const sentLog = openSentLog(store);
  sentLog.entries.clear();
  sentLog.save();
}

/** Returns false while more of the chat remains to be sent. */
function recordReceipt(sent: Map<string, SendProgress>, upload: Upload, { outcome, turns }: ChatReceipt): boolean {
  const { path, stamp, progress } = upload;
  const wasAppended = upload.chat.follows !== undefined;
  if (outcome === "out_of_step" && wasAppended) {
    sent.delete(path);
    return false;
  }
  const isDone = outcome === "removed" || progress.stamp !== undefined;
  // A server that has more turns than were sent may have the next turn too, so that turn must be merged.
  const canAppend = turns === progress.sent || isDone || wasAppended;
  sent.set(path, { ...progress, stamp: isDone ? stamp : undefined, follows: (canAppend && turns) || undefined });
  return isDone;
}

/** Returns the chat's next turns, or the reason why the chat cannot be sent. */
function prepareUpload(
  history: History,
  { path, stamp }: StagedChat,
  previous: SendProgress | undefined,
): Upload | string {
  const header = history.readPart(path)?.header;
  if (!header) return "it is not a conversation";
  const allTurns = history.readParts(header, path).flatMap(({ turns }) => turns);
  // The last sent turn may have grown, or an earlier turn may have been forgotten or rewound.
  const canContinue =
    previous && previous.sent < allTurns.length && checksumOf(allTurns.slice(0, previous.sent)) === previous.hash;
  const start = canContinue ? previous.sent : 0;
  const { turns, bytes } = takeTurnsThatFit(allTurns.slice(start));

  const { agent, session_id, date, title, branch, subagent_of, fork_of, project } = header;
  const follows = canContinue ? previous.follows : undefined;
  const parsed = SentChat.safeParse({ agent, session_id, date, title, branch, subagent_of, fork_of, turns, follows });
  if (!parsed.success) return parsed.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`)[0] ?? "";
  const end = start + turns.length;
  const hash = checksumOf(allTurns.slice(0, end));
  const progress = { sent: end, hash, stamp: end === allTurns.length ? stamp : undefined };
  return { path, stamp, project, chat: parsed.data, bytes, progress };
}

function takeTurnsThatFit(unsentTurns: readonly Turn[]): { turns: Turn[]; bytes: number } {
  const turns: Turn[] = [];
  let bytes = 0;
  for (const { kind, at, text, rewound } of unsentTurns) {
    const size = Buffer.byteLength(JSON.stringify({ kind, at, text }));
    if (bytes > 0 && bytes + size > maxRequestBytes) break;
    turns.push({ kind, at, text, rewound });
    bytes += size;
  }
  return { turns, bytes };
}
