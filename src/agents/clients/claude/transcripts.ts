import { existsSync } from "node:fs";
import { basename } from "node:path";
import { groupBy } from "../../../platform/collections.ts";
import {
  asObject,
  asObjects,
  asProse,
  asString,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
} from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import { emitChat, type ReadRequest, type TranscriptChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { type Pass, type Resume, readTail } from "../../transcripts/tail.ts";
import type { TurnList } from "../../transcripts/turn-list.ts";
import { inheritedRows, namedParents } from "./forks.ts";
import { chatFolders } from "./hooks.ts";
import { Rewinds } from "./rewinds.ts";
import { glance, isMessage, Messages, mayGiveTurn, passedOver } from "./rows.ts";

type Identity = Pick<TranscriptChat, "id" | "parent" | "folder" | "branch" | "origin">;
type State = { identity: Identity; end: readonly string[]; isTitled: boolean };

/** A project's folder has a file for each chat. Below it, only the files of subagents are chats. */
const isChat = (inner: string) =>
  /^[/\\](?:[^/\\]+[/\\])?[^/\\]+$|[/\\]subagents[/\\](?:.*[/\\])?agent-[^/\\]+$/.test(inner);

export const claudeTranscripts: TranscriptReader = {
  agent: "claude",
  hookFormat: "jsonl",
  watchFolders: chatFolders,
  listSources(env, skip) {
    const paths = chatFolders(env).flatMap((root) =>
      findFiles(root, /\.jsonl$/, 6, skip).filter((path) => isChat(path.slice(root.length))),
    );
    // A chat that was copied or moved with its project has a file in each place.
    const byName = groupBy(paths, (path) => basename(path));
    return paths
      .flatMap((path) => statSource({ agent: "claude", format: "jsonl", path }, skip))
      .map((source) => (byName.get(basename(source.path))?.length === 1 ? source : { ...source, overlaps: true }));
  },

  async read({ path }, reading) {
    const options = { resume: reading.resume as Resume<State> | undefined, glance };
    const { chats, resume } = readTail(path, reading, options, (pass) => readChats(path, pass, reading));
    for (const chat of chats) await emitChat(reading, chat);
    return resume;
  },
};

function readChats(
  path: string,
  pass: Pass<State>,
  reading: ReadRequest,
): { chats: TranscriptChat[]; resume?: Resume<State> } {
  const { earlier } = pass;
  if (earlier && !reading.wants(earlier.identity.folder, earlier.identity.origin)) return { chats: [] };
  // Older versions keep a subagent's rows in its parent's file.
  const [own, inline] = [new Messages(), new Messages()];
  const [rewinds, titles] = [new Rewinds(own.list, earlier?.end), new Titles(earlier?.isTitled)];
  const [seen, parentNamedBy] = [new Set<unknown>(), namedParents(path, reading)];
  let identity = earlier?.identity;
  let inherited: Map<string, string> | undefined;
  for (const row of pass.lines.rows()) {
    if (!identity && isMessage(row)) {
      identity = identityOf(path, row);
      if (!reading.wants(identity.folder, identity.origin)) return { chats: [] };
      if (!identity.parent) inherited = inheritedRows(path);
    }
    const messages = row.isSidechain && identity?.parent?.kind !== "subagent" ? inline : own;
    const givesTurn = mayGiveTurn(row);
    const at = givesTurn ? asTimestamp(row.timestamp) : undefined;
    if (givesTurn && !row.isGlanced) pass.note(at);
    const [named, guessed] = [parentNamedBy(row), inherited?.get(asString(row.uuid) ?? "")];
    const copiedFrom = named ?? guessed;
    // A guess at which of two files is the fork never removes a turn that is stored.
    if (!messages.list.beginRecord(idOf(row), guessed && !named ? undefined : at)) {
      rewinds.replayed(row);
      continue;
    }
    if (row.uuid) seen.add(row.uuid);
    const isInOrder = messages === own ? rewinds.read(row) : !givesTurn;
    if (!isInOrder || row.type === "summary") pass.needsWholeFile();

    if (copiedFrom) identity &&= { ...identity, parent: { id: copiedFrom, kind: "fork" } };
    else if (givesTurn) messages.read(row, at);
    else if (passedOver.has(row.type)) titles.read(row, seen);
    else reading.onUnknownType(asTypeName(row.type));
    if (identity && (earlier || hasBegun(own.list)) && own.isSettled && inline.isSettled)
      pass.mark({ identity, end: rewinds.end, isTitled: titles.isTitled });
  }
  if (!identity) return { chats: [] };
  const common = { ...identity, ...(earlier && { isTail: true as const }) };
  const sidechain = { id: `${identity.id}-sidechain`, parent: { id: identity.id, kind: "subagent" as const } };
  return {
    chats: [chatOf({ ...common, title: titles.title }, own.list), chatOf({ ...common, ...sidechain }, inline.list)],
    resume: pass.resume,
  };
}

/** Rows of the queue have no id. Those with neither text nor id do nothing when they are replayed. */
function idOf({ uuid, operation, timestamp, content }: JsonObject): unknown {
  const text = operation && asProse(content);
  return asString(uuid) ?? (text ? JSON.stringify([operation, timestamp, text]) : undefined);
}

/** The client starts subagents with this prompt only to fill its cache. */
const isWarmup = ({ kind, text }: TranscriptChat["turns"][number]) => kind === "prompt" && text === "Warmup";

const hasBegun = ({ turns: [first] }: TurnList) => first !== undefined && !isWarmup(first);

function chatOf(chat: Omit<TranscriptChat, "turns">, { turns, times }: TurnList): TranscriptChat {
  if (chat.parent?.kind !== "subagent" || !turns.some(isWarmup)) return { ...chat, turns, times };
  let isIdle = false;
  const kept = turns.filter((turn) => {
    if (turn.kind === "prompt") isIdle = isWarmup(turn);
    return !isIdle;
  });
  return { ...chat, turns: kept, times, ...(kept.length === 0 && { isInternal: true }) };
}

/** The last title that the person gave, or else the first that the client made. */
class Titles {
  title: string | undefined;

  constructor(public isTitled = false) {}

  /** A summary may be of another chat, whose rows are not among those `seen`. */
  read(row: JsonObject, seen: ReadonlySet<unknown>): void {
    const made = this.isTitled ? undefined : (row.aiTitle ?? (seen.has(row.leafUuid) && row.summary));
    this.title = asString(row.customTitle) ?? asString(made) ?? this.title;
    this.isTitled ||= this.title !== undefined;
  }
}

/** The folder's own name is lossy, so the working folder comes from the first message. */
function identityOf(path: string, { cwd, gitBranch, sessionId }: JsonObject): Identity {
  const [name, folder] = [basename(path, ".jsonl"), asString(cwd)];
  const where = {
    folder,
    branch: asString(gitBranch),
    origin: folder && !existsSync(folder) ? originOf(path) : undefined,
  };
  const parent = asString(sessionId);
  if (!name.startsWith("agent-") || !parent) return { id: name, ...where };
  return { id: name.slice("agent-".length), parent: { id: parent, kind: "subagent" }, ...where };
}

/** The client records no remote, but a commit that the chat made says which repository it was in. */
function originOf(path: string): TranscriptChat["origin"] {
  return JsonLines.use(path, { onSkip() {}, glance }, (lines) => {
    for (const { message } of lines.rows()) {
      for (const { content } of asObjects(asObject(message).content)) {
        const commit = /^\[[^\]\n]{1,200} ([\da-f]{7,40})\] /m.exec(asText(content))?.[1];
        if (commit) return { commit };
      }
    }
    return undefined;
  });
}
