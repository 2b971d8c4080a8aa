// opencode keeps its chats in a database, which database.ts reads. This file reads the JSON files of older versions:
// `storage/session/<project>/<session>.json`, `storage/message/<session>/*.json` and `storage/part/<message>/*.json`.
import { basename, dirname, join, relative, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { describeReadError } from "../../../store/walk.ts";
import { type AgentEnvironment, folderFromVariable } from "../../folders.ts";
import { asNumber, asObject, asString, type JsonObject } from "../../json-values.ts";
import { readJsonDocument } from "../../transcripts/json-lines.ts";
import { emitChat, type ReadRequest, type TranscriptChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { readSidecarJson } from "../../transcripts/sidecar-files.ts";
import { findFiles, statDatabase, statSource } from "../../transcripts/sources.ts";
import { readOpencodeDatabase } from "./database.ts";
import { buildOpencodeChat, type OpencodeMessage, type OpencodeSession } from "./messages.ts";
import { SlashCommands } from "./slash-commands.ts";

const dataFolder = (env: AgentEnvironment) =>
  join(folderFromVariable(env, "XDG_DATA_HOME", ".local", "share"), "opencode");
const databasePath = (env: AgentEnvironment) => resolve(dataFolder(env), env.OPENCODE_DB || "opencode.db");

export const opencodeTranscripts: TranscriptReader = {
  agent: "opencode",
  // The migration to the database leaves the files behind.
  overlaps: true,
  watchFolders: (env) => uniq([dataFolder(env), dirname(databasePath(env))]),
  listSources(env, onSkip) {
    const fileSources = findFiles(join(dataFolder(env), "storage", "session"), /\.json$/, 1, onSkip).flatMap((path) =>
      statSource({ agent: "opencode", format: "files", path }, onSkip, [messageFolderOf(path)]),
    );
    // A build from another release channel has its own database.
    const databases = uniq([...findFiles(dataFolder(env), /^opencode(-.+)?\.db$/, 0, onSkip), databasePath(env)]);
    return [
      ...fileSources,
      ...databases.flatMap((path) => statDatabase({ agent: "opencode", format: "database", path }, onSkip)),
    ];
  },
  async read({ format, path }, request) {
    if (format === "database") return readOpencodeDatabase(path, request);
    return emitChat(request, readSessionFile(path, request));
  },
};

const idOf = (path: string) => basename(path, ".json");
const storageFolderOf = (sessionPath: string) => join(sessionPath, "..", "..", "..");
const messageFolderOf = (sessionPath: string) => join(storageFolderOf(sessionPath), "message", idOf(sessionPath));
const createdMsOf = ({ time }: JsonObject) => asNumber(asObject(time).created);

function readSessionFile(path: string, request: ReadRequest): TranscriptChat | undefined {
  const document = readJsonDocument(path);
  if (!request.wants(asString(document.directory))) return undefined;
  const session: OpencodeSession = {
    id: idOf(path),
    parentId: document.parentID,
    directory: document.directory,
    title: document.title,
    createdMs: createdMsOf(document),
    firstUndoneMessageId: asObject(document.revert).messageID,
  };
  const lookups = {
    findOriginalSession: (messageMs: number) => findOriginalSession(dirname(path), messageMs),
    commands: new SlashCommands(),
  };
  return buildOpencodeChat(session, readMessageFiles(path, request.onSkip), lookups, request);
}

function readMessageFiles(sessionPath: string, onSkip?: ReadRequest["onSkip"]): OpencodeMessage[] {
  const storageFolder = storageFolderOf(sessionPath);
  const onSkipPath = (path: string, reason: string) => onSkip?.(`${relative(storageFolder, path)}: ${reason}`);
  function* readDocuments(folder: string): Generator<JsonObject> {
    for (const path of findFiles(folder, /\.json$/, 0, onSkipPath).sort()) {
      try {
        yield { ...readJsonDocument(path), id: idOf(path) };
      } catch (error) {
        onSkipPath(path, describeReadError(error));
      }
    }
  }
  const messages = Array.from(readDocuments(messageFolderOf(sessionPath)), (document) => ({
    id: String(document.id),
    createdMs: createdMsOf(document),
    data: { role: document.role, summary: document.summary === true },
    readParts: () => readDocuments(join(storageFolder, "part", String(document.id))),
  }));
  return messages.sort((a, b) => a.createdMs - b.createdMs);
}

function findOriginalSession(projectFolder: string, messageMs: number): string | undefined {
  const sessionPath = findFiles(projectFolder, /\.json$/, 0).find((path) => {
    const { created, updated } = asObject(readSidecarJson(path).time);
    const wasOpen = asNumber(created) <= messageMs && !(asNumber(updated) < messageMs);
    return wasOpen && readMessageFiles(path).some(({ createdMs }) => createdMs === messageMs);
  });
  return sessionPath && idOf(sessionPath);
}
