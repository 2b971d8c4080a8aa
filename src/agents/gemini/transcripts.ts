import { basename, dirname, join } from "node:path";
import { deliver } from "../transcripts/deliver.ts";
import { JsonLines, type Row, readDocument, readText } from "../transcripts/json-lines.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Chat, Environment, Reading, TranscriptReader } from "../transcripts/reader.ts";
import { folderWithHash, sideDocument } from "../transcripts/side-files.ts";
import { instantIn, rowOf, rowsOf, stringOf } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";
import { Messages } from "./messages.ts";

const roots = (env: Environment) => [join(userFolder(env), "tmp")];
const inChats = /[/\\]chats(?:[/\\]([^/\\]+))?[/\\][^/\\]+$/;

export const geminiTranscripts: TranscriptReader = {
  agent: "gemini",
  hookedFormat: "jsonl",
  // A resumed chat of the older format goes on in a file of the newer.
  overlaps: true,
  roots,
  sources: (env, skip) =>
    roots(env)
      .flatMap((root) => filesUnder(root, /\.jsonl?$/, 3, skip).filter((path) => inChats.test(path.slice(root.length))))
      .sort()
      .flatMap((path) => sourceAt({ agent: "gemini", format: path.endsWith("l") ? "jsonl" : "json", path }, skip)),
  read: async ({ format, path }, reading) =>
    deliver(
      reading,
      format === "json"
        ? readChat(path, [readDocument(path)], reading)
        : JsonLines.use(path, reading, (lines) => readChat(path, lines.rows(), reading)),
    ),
};

function readChat(path: string, rows: Iterable<Row>, reading: Reading): Chat | undefined {
  const messages = new Messages(reading.unknown);
  let identity: Omit<Chat, "turns"> | undefined;
  let previous: Row = {};
  for (const row of rows) {
    if (!identity) {
      identity = identityOf(path, row, reading);
      if (!reading.wants(identity.folder)) return undefined;
    }
    for (const message of rowsOf(row.messages ?? rowOf(row.$set).messages)) messages.add(message);
    // `$patch` takes real history out of the model's view, so it is not obeyed.
    if (row.$rewindTo) messages.rewind(row.$rewindTo);
    else if (!(row.sessionId || row.$set || row.$patch)) messages.add(row);
    // The client also rewinds by itself, after a request that failed or was stopped. Only then does it note the time at once.
    else if (previous.$rewindTo && Object.keys(rowOf(row.$set)).join() === "lastUpdated") messages.keepUnfinished();
    previous = row;
  }
  const { turns, times } = messages.read();
  // The older format is one document, which a rewind shortens.
  return identity && { ...identity, turns, times, ...(path.endsWith(".json") && { deletesRewound: true }) };
}

function identityOf(path: string, header: Row, { knownFolders }: Reading): Omit<Chat, "turns"> {
  const [project, parent] = [path.replace(inChats, ""), inChats.exec(path)?.[1]];
  const listed = () => Object.keys(rowOf(sideDocument(join(dirname(project), "..", "projects.json")).projects));
  return {
    id: stringOf(header.sessionId) ?? basename(path).replace(/\.jsonl?$/, ""),
    parent: parent ? { id: parent, kind: "subagent" } : undefined,
    folder: markedRoot(project) ?? folderWithHash(header.projectHash, "sha256", [...knownFolders, ...listed()]),
    started: instantIn(header.startTime),
  };
}

function markedRoot(project: string): string | undefined {
  try {
    return readText(join(project, ".project_root"));
  } catch {
    return undefined;
  }
}
