// Gemini CLI keeps each chat in `tmp/<project>/chats/[<parent session>/]<name>.jsonl`. Older versions wrote `.json`.
import { basename, dirname, join } from "node:path";
import type { AgentEnvironment } from "../../folders.ts";
import { asObject, asObjects, asString, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines, readJsonDocument } from "../../transcripts/json-lines.ts";
import {
  chatParent,
  emitChat,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
} from "../../transcripts/reader.ts";
import { findFolderByHash, readSidecarJson, readSidecarText } from "../../transcripts/sidecar-files.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { geminiFolder } from "./hooks.ts";
import { GeminiMessages } from "./messages.ts";

const projectsFolder = (env: AgentEnvironment) => join(geminiFolder(env), "tmp");
/** Matches the end of a chat's path, and captures the parent session of a subagent. */
const chatPath = /[/\\]chats(?:[/\\]([^/\\]+))?[/\\][^/\\]+$/;

export const geminiTranscripts: TranscriptReader = {
  agent: "gemini",
  hookFormat: "jsonl",
  // A chat of the older format continues in a file of the newer format when it is resumed.
  overlaps: true,
  watchFolders: (env) => [projectsFolder(env)],
  listSources(env, onSkip) {
    const root = projectsFolder(env);
    const paths = findFiles(root, /\.jsonl?$/, 3, onSkip).filter((path) => chatPath.test(path.slice(root.length)));
    return paths.sort().flatMap((path) => {
      const format = path.endsWith(".jsonl") ? "jsonl" : "json";
      return statSource({ agent: "gemini", format, path }, onSkip);
    });
  },
  async read({ format, path }, request) {
    const chat =
      format === "json"
        ? readChat(path, [readJsonDocument(path)], request)
        : JsonLines.open(path, request, (lines) => readChat(path, lines.rows(), request));
    await emitChat(request, chat);
  },
};

function readChat(path: string, rows: Iterable<JsonObject>, request: ReadRequest): TranscriptChat | undefined {
  const messages = new GeminiMessages(request.onUnknownType);
  let identity: Omit<TranscriptChat, "turns"> | undefined;
  let previousRow: JsonObject = {};
  for (const row of rows) {
    if (!identity) {
      identity = identifyChat(path, row, request);
      if (!request.wants(identity.folder)) return undefined;
    }
    for (const message of asObjects(row.messages ?? asObject(row.$set).messages)) messages.add(message);
    // `$patch` is ignored, since it takes real history out of the model's view.
    if (row.$rewindTo) messages.addRewind(row.$rewindTo);
    else if (!(row.sessionId || row.$set || row.$patch)) messages.add(row);
    // The client also rewinds by itself after a request that failed or was stopped. Only then does it set the time next.
    else if (previousRow.$rewindTo && setsOnlyTime(row)) messages.cancelAutomaticRewind();
    previousRow = row;
  }
  const { turns, times } = messages.toTurnList();
  // The older format is one document, which a rewind shortens.
  return identity && { ...identity, turns, times, ...(path.endsWith(".json") && { deletesRewound: true }) };
}

const setsOnlyTime = (row: JsonObject) => Object.keys(asObject(row.$set)).join() === "lastUpdated";

function identifyChat(path: string, header: JsonObject, request: ReadRequest): Omit<TranscriptChat, "turns"> {
  return {
    id: asString(header.sessionId) ?? basename(path).replace(/\.jsonl?$/, ""),
    parent: chatParent({ subagentOf: chatPath.exec(path)?.[1] }),
    folder: findWorkingFolder(path.replace(chatPath, ""), header.projectHash, request.knownFolders),
    started: asTimestamp(header.startTime),
  };
}

/** Newer versions write the folder's path beside the chats. Older versions record only its hash. */
function findWorkingFolder(projectFolder: string, hash: unknown, knownFolders: readonly string[]): string | undefined {
  const root = readSidecarText(join(projectFolder, ".project_root"));
  if (root) return root;
  const { projects } = readSidecarJson(join(dirname(projectFolder), "..", "projects.json"));
  return findFolderByHash(hash, "sha256", [...knownFolders, ...Object.keys(asObject(projects))]);
}
