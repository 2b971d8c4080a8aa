// Claude Code keeps each chat in `projects/<slug of its folder>/<session>.jsonl`.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { uniq } from "es-toolkit";
import { groupBy } from "../../../platform/collections.ts";
import { type AgentEnvironment, xdgConfigHome } from "../../folders.ts";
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
import {
  emitChat,
  type GitOrigin,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
  type TranscriptTurn,
} from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { type FilePass, type ResumePoint, readTailOrWhole } from "../../transcripts/tail.ts";
import type { TurnList } from "../../transcripts/turn-list.ts";
import { createParentLookup, guessInheritedRows, RewindTracker } from "./branches.ts";
import { claudeFolder } from "./hooks.ts";
import { ClaudeMessages, isMessage, mayGiveTurn, skimClaudeRow } from "./messages.ts";

type ChatIdentity = Pick<TranscriptChat, "id" | "parent" | "folder" | "branch" | "origin">;

/** This is stored in import cursors. `end` holds `RewindTracker.tipIds`. */
type SavedState = { identity: ChatIdentity; end: readonly string[]; isTitled: boolean };

/** Some versions kept their chats under `~/.config`. */
function chatFolders(env: AgentEnvironment): string[] {
  const olderFolders = env.CLAUDE_CONFIG_DIR ? [] : [join(xdgConfigHome(env), "claude")];
  return uniq([claudeFolder(env), ...olderFolders]).map((folder) => join(folder, "projects"));
}

/** A project's folder has a file for each chat. In its sub-folders, only the files of subagents are chats. */
const isChatFile = (pathUnderRoot: string) =>
  /^[/\\](?:[^/\\]+[/\\])?[^/\\]+$|[/\\]subagents[/\\](?:.*[/\\])?agent-[^/\\]+$/.test(pathUnderRoot);

export const claudeTranscripts: TranscriptReader = {
  agent: "claude",
  hookFormat: "jsonl",
  watchFolders: chatFolders,
  listSources(env, onSkip) {
    const paths = chatFolders(env).flatMap((root) =>
      findFiles(root, /\.jsonl$/, 6, onSkip).filter((path) => isChatFile(path.slice(root.length))),
    );
    // A chat that was copied or moved with its project has a file in each place.
    const pathsByName = groupBy(paths, (path) => basename(path));
    const isUnique = (path: string) => pathsByName.get(basename(path))?.length === 1;
    return paths
      .flatMap((path) => statSource({ agent: "claude", format: "jsonl", path }, onSkip))
      .map((source) => (isUnique(source.path) ? source : { ...source, overlaps: true }));
  },

  async read({ path }, request) {
    const { chats, resume } = readTailOrWhole(path, request, skimClaudeRow, (pass: FilePass<SavedState>) =>
      readChats(path, pass, request),
    );
    for (const chat of chats) await emitChat(request, chat);
    return resume;
  },
};

/** These rows repeat a message, or are the client's own bookkeeping. */
const bookkeepingType =
  /^(attachment|system|progress|summary|custom-title|ai-title|agent-name|tag|pr-link|api-request(-blob|-route|-shape)?|call-started|tools-used|last-prompt|mode|permission-mode|cost-state|atis-latch|file-history-(snapshot|delta)|bridge-session|worktree-state|declined-call)$/;

/** A file gives up to two chats, since older versions keep a subagent's rows (the sidechain) in its parent's file. */
function readChats(
  path: string,
  pass: FilePass<SavedState>,
  request: ReadRequest,
): { chats: TranscriptChat[]; resume?: ResumePoint<SavedState> } {
  const { savedState } = pass;
  let identity = savedState?.identity;
  if (identity && !request.wants(identity.folder, identity.origin)) return { chats: [] };
  const main = new ClaudeMessages();
  const sidechain = new ClaudeMessages();
  const rewinds = new RewindTracker(main.list, savedState?.end);
  const titles = new TitleTracker(savedState?.isTitled);
  const rowIds = new Set<unknown>();
  const findNamedParent = createParentLookup(path, request);
  let inheritedRows: Map<string, string> | undefined;

  for (const row of pass.lines.rows()) {
    if (!identity && isMessage(row)) {
      identity = identifyChat(path, row);
      if (!request.wants(identity.folder, identity.origin)) return { chats: [] };
      if (!identity.parent) inheritedRows = guessInheritedRows(path);
    }
    const messages = row.isSidechain && identity?.parent?.kind !== "subagent" ? sidechain : main;
    const givesTurn = mayGiveTurn(row);
    const at = givesTurn ? asTimestamp(row.timestamp) : undefined;
    if (givesTurn && !row.isSkimmed) pass.trackTime(at);

    const namedParent = findNamedParent(row);
    const guessedParent = inheritedRows?.get(asString(row.uuid) ?? "");
    const copiedFrom = namedParent ?? guessedParent;
    // A guess at which of two files is the fork must not remove a stored turn, so the row's time is then not reported.
    if (!messages.list.beginRecord(recordIdOf(row), guessedParent && !namedParent ? undefined : at)) {
      rewinds.readReplay(row);
      continue;
    }
    if (row.uuid) rowIds.add(row.uuid);
    const isInOrder = messages === main ? rewinds.read(row) : !givesTurn;
    if (!isInOrder || row.type === "summary") pass.requireWholeFile();

    if (copiedFrom) identity &&= { ...identity, parent: { id: copiedFrom, kind: "fork" } };
    else if (givesTurn) messages.read(row, at);
    else if (bookkeepingType.test(asTypeName(row.type))) titles.read(row, rowIds);
    else request.onUnknownType(asTypeName(row.type));

    if (identity && (savedState || hasRealTurns(main.list)) && main.isSettled && sidechain.isSettled)
      pass.setCheckpoint({ identity, end: rewinds.tipIds, isTitled: titles.isTitled });
  }

  if (!identity) return { chats: [] };
  const header = savedState ? { ...identity, isTail: true as const } : identity;
  const chats = [
    buildChat({ ...header, title: titles.title }, main.list),
    buildChat(
      { ...header, id: `${identity.id}-sidechain`, parent: { id: identity.id, kind: "subagent" } },
      sidechain.list,
    ),
  ];
  return { chats, resume: pass.resumePoint };
}

/** A row of the prompt queue has no id, so its text identifies it. Without a text, a replay of it does no harm. */
function recordIdOf({ uuid, operation, timestamp, content }: JsonObject): unknown {
  const text = operation && asProse(content);
  return asString(uuid) ?? (text ? JSON.stringify([operation, timestamp, text]) : undefined);
}

/** Claude Code starts subagents with this prompt only to fill its cache. */
const isWarmup = ({ kind, text }: TranscriptTurn) => kind === "prompt" && text === "Warmup";

const hasRealTurns = ({ turns: [first] }: TurnList) => first !== undefined && !isWarmup(first);

/** Leaves out a subagent's warm-up prompts and their answers. */
function buildChat(header: Omit<TranscriptChat, "turns">, { turns, times }: TurnList): TranscriptChat {
  if (header.parent?.kind !== "subagent" || !turns.some(isWarmup)) return { ...header, turns, times };
  let isWarmingUp = false;
  const realTurns = turns.filter((turn) => {
    if (turn.kind === "prompt") isWarmingUp = isWarmup(turn);
    return !isWarmingUp;
  });
  return { ...header, turns: realTurns, times, ...(realTurns.length === 0 && { isInternal: true }) };
}

/** Keeps the last title that the user gave, or else the first title that the client generated. */
class TitleTracker {
  title: string | undefined;

  constructor(public isTitled = false) {}

  /** A summary may describe another chat, so it counts only if its row is among `rowIds`. */
  read(row: JsonObject, rowIds: ReadonlySet<unknown>): void {
    const generatedTitle = this.isTitled ? undefined : (row.aiTitle ?? (rowIds.has(row.leafUuid) && row.summary));
    this.title = asString(row.customTitle) ?? asString(generatedTitle) ?? this.title;
    this.isTitled ||= this.title !== undefined;
  }
}

/** The slug in the file's path is lossy, so the working folder comes from the first message. */
function identifyChat(path: string, { cwd, gitBranch, sessionId }: JsonObject): ChatIdentity {
  const name = basename(path, ".jsonl");
  const folder = asString(cwd);
  const branch = asString(gitBranch);
  const origin = folder && !existsSync(folder) ? findGitOrigin(path) : undefined;
  const parentId = asString(sessionId);
  if (!name.startsWith("agent-") || !parentId) return { id: name, folder, branch, origin };
  return { id: name.slice("agent-".length), parent: { id: parentId, kind: "subagent" }, folder, branch, origin };
}

/** Claude Code records no remote, but the output of a `git commit` in the chat identifies its repository. */
function findGitOrigin(path: string): GitOrigin | undefined {
  return JsonLines.open(path, { skim: skimClaudeRow }, (lines) => {
    for (const { message } of lines.rows()) {
      for (const { content } of asObjects(asObject(message).content)) {
        const commit = /^\[[^\]\n]{1,200} ([\da-f]{7,40})\] /m.exec(asText(content))?.[1];
        if (commit) return { commit };
      }
    }
    return undefined;
  });
}
