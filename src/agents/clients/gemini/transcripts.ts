import { basename, dirname, join } from "node:path";
import type { AgentEnvironment } from "../../folders.ts";
import { asObject, asObjects, asString, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines, readJsonDocument, readWholeFile } from "../../transcripts/json-lines.ts";
import { emitChat, type ReadRequest, type TranscriptChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { folderWithHash, sideDocument } from "../../transcripts/side-files.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { geminiFolder } from "./hooks.ts";
import { Messages } from "./messages.ts";

const roots = (env: AgentEnvironment) => [join(geminiFolder(env), "tmp")];
const inChats = /[/\\]chats(?:[/\\]([^/\\]+))?[/\\][^/\\]+$/;

export const geminiTranscripts: TranscriptReader = {
  agent: "gemini",
  hookFormat: "jsonl",
  // A resumed chat of the older format goes on in a file of the newer.
  overlaps: true,
  watchFolders: roots,
  listSources: (env, skip) =>
    roots(env)
      .flatMap((root) => findFiles(root, /\.jsonl?$/, 3, skip).filter((path) => inChats.test(path.slice(root.length))))
      .sort()
      .flatMap((path) => statSource({ agent: "gemini", format: path.endsWith("l") ? "jsonl" : "json", path }, skip)),
  read: async ({ format, path }, reading) =>
    emitChat(
      reading,
      format === "json"
        ? readChat(path, [readJsonDocument(path)], reading)
        : JsonLines.use(path, reading, (lines) => readChat(path, lines.rows(), reading)),
    ),
};

function readChat(path: string, rows: Iterable<JsonObject>, reading: ReadRequest): TranscriptChat | undefined {
  const messages = new Messages(reading.onUnknownType);
  let identity: Omit<TranscriptChat, "turns"> | undefined;
  let previous: JsonObject = {};
  for (const row of rows) {
    if (!identity) {
      identity = identityOf(path, row, reading);
      if (!reading.wants(identity.folder)) return undefined;
    }
    for (const message of asObjects(row.messages ?? asObject(row.$set).messages)) messages.add(message);
    // `$patch` takes real history out of the model's view, so it is not obeyed.
    if (row.$rewindTo) messages.rewind(row.$rewindTo);
    else if (!(row.sessionId || row.$set || row.$patch)) messages.add(row);
    // The client also rewinds by itself, after a request that failed or was stopped. Only then does it note the time at once.
    else if (previous.$rewindTo && Object.keys(asObject(row.$set)).join() === "lastUpdated") messages.keepUnfinished();
    previous = row;
  }
  const { turns, times } = messages.read();
  // The older format is one document, which a rewind shortens.
  return identity && { ...identity, turns, times, ...(path.endsWith(".json") && { deletesRewound: true }) };
}

function identityOf(path: string, header: JsonObject, { knownFolders }: ReadRequest): Omit<TranscriptChat, "turns"> {
  const [project, parent] = [path.replace(inChats, ""), inChats.exec(path)?.[1]];
  const listed = () => Object.keys(asObject(sideDocument(join(dirname(project), "..", "projects.json")).projects));
  return {
    id: asString(header.sessionId) ?? basename(path).replace(/\.jsonl?$/, ""),
    parent: parent ? { id: parent, kind: "subagent" } : undefined,
    folder: markedRoot(project) ?? folderWithHash(header.projectHash, "sha256", [...knownFolders, ...listed()]),
    started: asTimestamp(header.startTime),
  };
}

function markedRoot(project: string): string | undefined {
  try {
    return readWholeFile(join(project, ".project_root"));
  } catch {
    return undefined;
  }
}
