// Codex keeps each chat, which it calls a thread, in one or more files `sessions/<date>/rollout-….jsonl[.zst]`.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, win32 } from "node:path";
import { compareText, groupBy } from "../../../platform/collections.ts";
import { StampedCache } from "../../../platform/fs/stamp.ts";
import { stripCredentials } from "../../../platform/git-url.ts";
import { fingerprint } from "../../../platform/hash.ts";
import type { AgentEnvironment } from "../../folders.ts";
import { asNumber, asObject, asObjects, asString, asText, asTimestamp, type JsonObject } from "../../json-values.ts";
import { stripInjectedText } from "../../transcripts/cleaning.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import {
  chatParent,
  emitChat,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
  type TranscriptSource,
  type TranscriptTurn,
} from "../../transcripts/reader.ts";
import { readSidecarIndex, readSidecarJson } from "../../transcripts/sidecar-files.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { type FilePass, type ResumePoint, readTailOrWhole } from "../../transcripts/tail.ts";
import { findUserText } from "../claude/messages.ts";
import { codexFolder } from "./hooks.ts";
import { CodexMessages, type RolloutHeader, skimCodexRow } from "./messages.ts";

/** This is stored in import cursors. `before` holds `ThreadFiles.earlierStamp`, and `calls` the recent call ids. */
type SavedState = { header: RolloutHeader; before: string; calls: readonly unknown[] };

/** Only a thread's last file grows, so a tail is read only from that file. */
interface ThreadFiles {
  readonly last: string;
  readonly earlier: readonly string[];
  /** The names and sizes of the earlier files. */
  readonly earlierStamp: string;
}

const sessionFolders = (env: AgentEnvironment) =>
  ["sessions", "archived_sessions"].map((name) => join(codexFolder(env), name));
const codexFolderOf = (rolloutPath: string) => dirname(rolloutPath.replace(/([/\\]\d+){0,3}[/\\][^/\\]+$/, ""));
const readThreadIndex = (folder: string) => readSidecarIndex(join(folder, "session_index.jsonl"), "id");

// A thread's first file is named `rollout-TIME-THREAD`, and a file that continues it `rollout-TIME-THREAD_ROLLOUT`.
const threadIdOf = (path: string) => basename(path).replace(/^rollout-([\d-]{10}T[\d-]{9})?|(_[^_]*)?\.jsonl.*/g, "");
const isContinuation = (path: string) => basename(path).includes("_");
const compareFileNames = (a: string, b: string) =>
  Number(isContinuation(a)) - Number(isContinuation(b)) || compareText(basename(a), basename(b));

export const codexTranscripts: TranscriptReader = {
  agent: "codex",
  hookFormat: "rollout",
  watchFolders: sessionFolders,
  listSources(env, onSkip) {
    const paths = new Set(
      sessionFolders(env).flatMap((root) => findFiles(root, /^rollout-.*\.jsonl(\.zst)?$/, 3, onSkip)),
    );
    // While a file is being compressed, both forms exist.
    const files = [...paths].filter((path) => !(path.endsWith(".zst") && paths.has(path.slice(0, -".zst".length))));
    const threadIndex = readThreadIndex(codexFolder(env));
    const originals = readOriginalPaths(codexFolder(env));
    return Array.from(groupBy(files, threadIdOf)).flatMap(([threadId, threadFiles]) => {
      const [path = "", ...continuedIn] = threadFiles.sort(compareFileNames);
      // A thread can get a title, or turn out to be a copy, without any change to its own files.
      const sidecarData = [asText(threadIndex.get(threadId)?.thread_name), originals.get(threadId)].join("");
      return statSource({ agent: "codex", format: "rollout", path }, onSkip, continuedIn).map((source) => ({
        ...source,
        ...(sidecarData && { stamp: `${source.stamp},${fingerprint(sidecarData).slice(0, 8)}` }),
        ...(continuedIn.length > 0 && { continuedIn }),
      }));
    });
  },

  async read(source, request) {
    const files = orderThreadFiles(source);
    const { chat, resume } = readTailOrWhole(files.last, request, skimCodexRow, (pass: FilePass<SavedState>) =>
      readThread(files, pass, request),
    );
    await emitChat(request, chat);
    return resume;
  },
};

/** Sorts by the time in each file's header, since the time in its name is local time. */
function orderThreadFiles({ path, continuedIn = [] }: TranscriptSource): ThreadFiles {
  const readStartTime = (file: string) => JsonLines.open(file, {}, (lines) => asTimestamp(lines.peek(1)[0]?.timestamp));
  const continuations = continuedIn
    .filter(existsSync)
    .map((file) => ({ file, startTime: readStartTime(file) ?? "" }))
    .sort((a, b) => compareText(a.startTime, b.startTime));
  const files = [path, ...continuations.map(({ file }) => file)];
  const earlier = files.slice(0, -1);
  const earlierStamp = earlier.map((file) => `${basename(file)} ${statSync(file).size}`).join();
  return { last: files.at(-1) ?? path, earlier, earlierStamp };
}

function readThread(
  { last, earlier, earlierStamp }: ThreadFiles,
  pass: FilePass<SavedState>,
  request: ReadRequest,
): { chat?: TranscriptChat; resume?: ResumePoint<SavedState> } {
  const { savedState } = pass;
  const first = earlier[0] ?? last;
  const openEarlier = <T>(file: string, read: (lines: JsonLines) => T) =>
    JsonLines.open(file, { onSkip: request.onSkip, skim: skimCodexRow }, read);
  const header =
    savedState?.header ??
    (first === last ? readHeader(first, pass.lines) : openEarlier(first, (lines) => readHeader(first, lines))) ??
    readHeader(last, pass.lines);
  if (!header || !request.wants(header.identity.folder, header.identity.origin)) return {};
  const { identity } = header;
  if (identity.isInternal) return { chat: { ...identity, turns: [] } };
  const originalPath = readOriginalPaths(codexFolderOf(first)).get(identity.id);
  if (originalPath || savedState?.before !== earlierStamp) pass.requireWholeFile();

  const messages = new CodexMessages(header, pass, request.onUnknownType, savedState?.calls);
  for (const file of savedState ? [] : earlier) {
    openEarlier(file, (lines) => {
      for (const row of lines.rows()) messages.read(row);
    });
  }
  for (const row of pass.lines.rows()) {
    messages.read(row);
    if ((savedState || messages.list.turns.length > 0) && messages.isSettled)
      pass.setCheckpoint({ header, before: earlierStamp, calls: messages.recentCallIds });
  }

  const title = asString(readThreadIndex(codexFolderOf(first)).get(identity.id)?.thread_name) ?? messages.title;
  const turns = dropCopiedTurns(messages, originalPath, request);
  const { times } = messages.list;
  return { chat: { ...identity, title, turns, times, ...(savedState && { isTail: true }) }, resume: pass.resumePoint };
}

/** Codex starts such threads to review an approval, to compact a chat and to keep its own memory. */
const internalPurpose = /^(guardian|compact$|memory_consolidation$)/;

/** Only the first row is the file's own header. A subagent's file then repeats its parent's header. */
function readHeader(path: string, lines: JsonLines): RolloutHeader | undefined {
  const [first, second, third] = lines.peek(3);
  if (!first) return undefined;
  const meta = findSessionMeta(first);
  const { subagent, internal } = asObject(meta.source);
  const subagentOf = asString(meta.parent_thread_id ?? asObject(asObject(subagent).thread_spawn).parent_thread_id);
  const { branch, repository_url, commit_hash } = asObject(meta.git);
  const remote = asString(stripCredentials(asText(repository_url)));
  const commit = asString(commit_hash);
  const purposes = [subagent, asObject(subagent).other, meta.thread_source].map(asText);
  const isInternal = asString(internal) || purposes.some((purpose) => internalPurpose.test(purpose));
  return {
    identity: {
      id: asString(meta.id) ?? threadIdOf(path),
      parent: chatParent({ subagentOf, forkOf: asString(meta.forked_from_id) }),
      folder: asString(meta.cwd) ?? findFolderInContext(second) ?? findFolderInContext(third),
      branch: asString(branch),
      origin: remote || commit ? { remote, commit } : undefined,
      started: asTimestamp(meta.timestamp),
      ...(isInternal && { isInternal: true }),
    },
    firstOwnOrdinal: asNumber(meta.subagent_history_start_ordinal) || 0,
  };
}

/** In the oldest files, the first row has no type and is the metadata itself. */
function findSessionMeta(firstRow: JsonObject): JsonObject {
  if (!firstRow.type) return firstRow;
  return firstRow.type === "session_meta" ? asObject(firstRow.payload) : {};
}

/** The oldest files name their folder only in the context that they send to the model, if at all. */
function findFolderInContext(row: JsonObject | undefined): string | undefined {
  const text = asText(row?.content ?? asObject(row?.payload).content);
  return /<environment_context>[\s\S]{0,200}?(?:<cwd>|Current working directory: )([^<\n]+)/.exec(text)?.[1];
}

// Codex can copy a Claude Code chat into a thread of its own, which the user may then continue.

const originalPathsCache = new StampedCache<ReadonlyMap<string, string>>();

/** Maps each thread that began as a copy to the path of its original. */
function readOriginalPaths(folder: string): ReadonlyMap<string, string> {
  const path = join(folder, "external_agent_session_imports.json");
  const read = () => {
    const records = asObjects(readSidecarJson(path).records);
    return new Map(records.map((record) => [asText(record.imported_thread_id), asText(record.source_path)]));
  };
  return originalPathsCache.get(path, read, () => [path]);
}

/** The copied turns stay only if the original is lost: its file is gone, and it was never imported. */
function dropCopiedTurns(
  { list: { turns }, importedTurns }: CodexMessages,
  originalPath: string | undefined,
  { isKnown }: ReadRequest,
): readonly TranscriptTurn[] {
  const exists = originalPath !== undefined && existsSync(originalPath);
  if (originalPath && !exists && !isKnown?.({ agent: "claude", session_id: win32.basename(originalPath, ".jsonl") }))
    return turns;
  if (importedTurns.size > 0 || !exists) return turns.filter((turn) => !importedTurns.has(turn));
  // If no turn is marked as copied, the thread's own turns start at the first prompt that the original lacks.
  const originalPrompts = JsonLines.open(originalPath, {}, (lines) =>
    Array.from(lines.rows(), (row) => (row.type === "user" ? stripInjectedText(findUserText(row) ?? "").trim() : "")),
  );
  const start = turns.findIndex(({ kind, text }) => kind === "prompt" && !originalPrompts.includes(text));
  return start < 0 ? [] : turns.slice(start);
}
