import { basename, dirname, join, relative } from "node:path";
import { describeReadError } from "../../../store/walk.ts";
import { asNumber, asObject, asString, type JsonObject } from "../../json-values.ts";
import { readJsonDocument } from "../../transcripts/json-lines.ts";
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { sideDocument } from "../../transcripts/side-files.ts";
import { findFiles } from "../../transcripts/sources.ts";
import { SlashCommands } from "./commands.ts";
import { chatOf, type Message } from "./session.ts";

// storage/session/<project>/<session>.json, storage/message/<session>/*.json and storage/part/<message>/*.json

const idOf = (path: string) => basename(path, ".json");
const storageOf = (sessionPath: string) => join(sessionPath, "..", "..", "..");
const createdMsOf = ({ time }: JsonObject) => asNumber(asObject(time).created);

export const messageFolderOf = (sessionPath: string) => join(storageOf(sessionPath), "message", idOf(sessionPath));

export function readSessionFile(path: string, reading: ReadRequest): TranscriptChat | undefined {
  const row = readJsonDocument(path);
  if (!reading.wants(asString(row.directory))) return undefined;
  const { parentID: parentId, directory, title } = row;
  const session = {
    id: idOf(path),
    parentId,
    directory,
    title,
    createdMs: createdMsOf(row),
    undoneFrom: asObject(row.revert).messageID,
  };
  const surroundings = { authorOf: (ms: number) => authorOf(dirname(path), ms), commands: new SlashCommands() };
  return chatOf(session, messagesOf(path, reading.onSkip), surroundings, reading);
}

function messagesOf(sessionPath: string, skip: ReadRequest["onSkip"]): Message[] {
  const storage = storageOf(sessionPath);
  const lose = (path: string, reason: string) => skip(`${relative(storage, path)}: ${reason}`);
  function* documentsIn(folder: string): Generator<JsonObject> {
    for (const path of findFiles(folder, /\.json$/, 0, lose).sort()) {
      try {
        yield { ...readJsonDocument(path), id: idOf(path) };
      } catch (error) {
        lose(path, describeReadError(error));
      }
    }
  }
  return Array.from(documentsIn(messageFolderOf(sessionPath)), (data) => ({
    id: String(data.id),
    createdMs: createdMsOf(data),
    data: { role: data.role, summary: data.summary === true },
    parts: () => documentsIn(join(storage, "part", String(data.id))),
  })).sort((a, b) => a.createdMs - b.createdMs);
}

function authorOf(project: string, ms: number): string | undefined {
  const author = findFiles(project, /\.json$/, 0, () => {}).find((path) => {
    const { created, updated } = asObject(sideDocument(path).time);
    const wasOpen = asNumber(created) <= ms && !(asNumber(updated) < ms);
    return wasOpen && messagesOf(path, () => {}).some(({ createdMs }) => createdMs === ms);
  });
  return author && idOf(author);
}
