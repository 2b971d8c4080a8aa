// Kimi Code keeps each chat in a `wire.jsonl`. So did the Python client before it, with other paths and records.
import { basename, dirname, join } from "node:path";
import { uniq } from "es-toolkit";
import { type AgentEnvironment, folderFromVariable } from "../../folders.ts";
import { asObjects, asString, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import {
  chatParent,
  emitChat,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
} from "../../transcripts/reader.ts";
import { findFolderByHash, readSidecarIndex, readSidecarJson } from "../../transcripts/sidecar-files.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { kimiFolder } from "./config.ts";
import { readKimiTurns, readPythonKimiTurns } from "./messages.ts";

const sessionFolders = (env: AgentEnvironment) =>
  uniq([folderFromVariable(env, "KIMI_SHARE_DIR", ".kimi"), kimiFolder(env)]).map((folder) => join(folder, "sessions"));
const formatOf = (path: string) => (/[/\\]agents[/\\][^/\\]+[/\\]wire\.jsonl$/.test(path) ? "wire" : "older-wire");

export const kimiTranscripts: TranscriptReader = {
  agent: "kimi",
  // Kimi Code can take over the Python client's chats.
  overlaps: true,
  watchFolders: sessionFolders,
  listSources: (env, onSkip) =>
    sessionFolders(env)
      .flatMap((root) => findFiles(root, /^wire\.jsonl$/, 4, onSkip))
      .flatMap((path) => statSource({ agent: "kimi", format: formatOf(path), path }, onSkip)),
  async read({ format, path }, request) {
    const readRows = format === "wire" ? readChat : readPythonChat;
    const chat = JsonLines.open(path, request, (lines) => readRows(path, lines.rows(), request));
    await emitChat(request, chat);
  },
};

/** Reads Kimi Code's `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`. */
function readChat(path: string, rows: Iterable<JsonObject>, request: ReadRequest): TranscriptChat | undefined {
  const agent = basename(dirname(path));
  const sessionFolder = join(path, "..", "..", "..");
  const sessionId = basename(sessionFolder);
  const state = readSidecarJson(join(sessionFolder, "state.json"));
  const index = readSidecarIndex(join(sessionFolder, "..", "..", "..", "session_index.jsonl"), "sessionId");
  const folder = asString(index.get(sessionId)?.workDir) ?? asString(state.workDir) ?? asString(state.cwd);
  if (!request.wants(folder)) return undefined;

  const forkOf = asString(state.forkedFrom);
  const started = asTimestamp(state.createdAt);
  const { turns, times } = readKimiTurns(rows, forkOf && started, request);
  const chat = { folder, started, turns, times };
  if (agent !== "main") return { ...chat, id: `${sessionId}-${agent}`, parent: { id: sessionId, kind: "subagent" } };
  const title = state.title === "New Session" ? undefined : asString(state.title);
  return { ...chat, id: sessionId, title, parent: chatParent({ forkOf }) };
}

/** Reads the Python client's `sessions/<MD5 of the folder>/<session>/[subagents/<agent>/]wire.jsonl`. */
function readPythonChat(path: string, rows: Iterable<JsonObject>, request: ReadRequest): TranscriptChat | undefined {
  const chatFolder = dirname(path);
  const isSubagent = basename(dirname(chatFolder)) === "subagents";
  const sessionFolder = isSubagent ? join(chatFolder, "..", "..") : chatFolder;
  const { work_dirs } = readSidecarJson(join(sessionFolder, "..", "..", "..", "kimi.json"));
  const listedFolders = asObjects(work_dirs).flatMap((entry) => asString(entry.path) ?? []);
  const folder = findFolderByHash(basename(dirname(sessionFolder)), "md5", [...listedFolders, ...request.knownFolders]);
  if (!request.wants(folder)) return undefined;

  const sessionId = basename(sessionFolder);
  const { turns, times } = readPythonKimiTurns(rows, request);
  if (!isSubagent) return { id: sessionId, folder, turns, times };
  const id = `${sessionId}-${basename(chatFolder)}`;
  return { id, parent: { id: sessionId, kind: "subagent" }, folder, turns, times };
}
