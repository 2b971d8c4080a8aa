import { basename, dirname, join, relative } from "node:path";
import { describeReadError } from "../../store/walk.ts";
import { type Row, readDocument } from "../transcripts/json-lines.ts";
import { filesUnder } from "../transcripts/listing.ts";
import type { Chat, Reading } from "../transcripts/reader.ts";
import { sideDocument } from "../transcripts/side-files.ts";
import { numberOf, rowOf, stringOf } from "../transcripts/values.ts";
import { Commands } from "./commands.ts";
import { chatOf, type Message } from "./session.ts";

// storage/session/<project>/<session>.json, storage/message/<session>/*.json and storage/part/<message>/*.json

const idOf = (path: string) => basename(path, ".json");
const storageOf = (sessionPath: string) => join(sessionPath, "..", "..", "..");
const createdMsOf = ({ time }: Row) => numberOf(rowOf(time).created);

export const messageFolderOf = (sessionPath: string) => join(storageOf(sessionPath), "message", idOf(sessionPath));

export function readSessionFile(path: string, reading: Reading): Chat | undefined {
  const row = readDocument(path);
  if (!reading.wants(stringOf(row.directory))) return undefined;
  const { parentID: parentId, directory, title } = row;
  const session = {
    id: idOf(path),
    parentId,
    directory,
    title,
    createdMs: createdMsOf(row),
    undoneFrom: rowOf(row.revert).messageID,
  };
  const surroundings = { authorOf: (ms: number) => authorOf(dirname(path), ms), commands: new Commands() };
  return chatOf(session, messagesOf(path, reading.skip), surroundings, reading);
}

function messagesOf(sessionPath: string, skip: Reading["skip"]): Message[] {
  const storage = storageOf(sessionPath);
  const lose = (path: string, reason: string) => skip(`${relative(storage, path)}: ${reason}`);
  function* documentsIn(folder: string): Generator<Row> {
    for (const path of filesUnder(folder, /\.json$/, 0, lose).sort()) {
      try {
        yield { ...readDocument(path), id: idOf(path) };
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
  const author = filesUnder(project, /\.json$/, 0, () => {}).find((path) => {
    const { created, updated } = rowOf(sideDocument(path).time);
    const wasOpen = numberOf(created) <= ms && !(numberOf(updated) < ms);
    return wasOpen && messagesOf(path, () => {}).some(({ createdMs }) => createdMs === ms);
  });
  return author && idOf(author);
}
