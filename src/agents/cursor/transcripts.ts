import { join } from "node:path";
import { deliver } from "../transcripts/deliver.ts";
import { databaseAt } from "../transcripts/foreign-database.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { TranscriptReader } from "../transcripts/reader.ts";
import { readAgentTranscript, transcriptPath } from "./agent-transcript.ts";
import { readCliStore } from "./cli-store.ts";
import { readEditorStore } from "./editor-store.ts";
import { editorFolder, userFolder } from "./folder.ts";
import { readWorkspace, workspaceDatabases } from "./workspaces.ts";

export const cursorTranscripts: TranscriptReader = {
  agent: "cursor",
  hookedFormat: "transcript",
  overlaps: true,
  roots: (env) => [
    join(editorFolder(env), "globalStorage"),
    join(userFolder(env), "chats"),
    join(userFolder(env), "projects"),
  ],
  // Those that keep the most come first.
  sources(env, skip) {
    const databases = (format: string, paths: string[]) =>
      paths.flatMap((path) => databaseAt({ agent: "cursor", format, path }, skip));
    return [
      ...databases("editor", [join(editorFolder(env), "globalStorage", "state.vscdb")]),
      ...databases("workspace", workspaceDatabases(editorFolder(env), skip)),
      ...databases("cli", filesUnder(join(userFolder(env), "chats"), /^store\.db$/, 2, skip)),
      ...filesUnder(join(userFolder(env), "projects"), /\.(jsonl|txt)$/, 4, skip)
        .filter((path) => transcriptPath.test(path))
        .flatMap((path) => sourceAt({ agent: "cursor", format: "transcript", path }, skip)),
    ];
  },
  async read({ format, path }, reading) {
    if (format === "editor") return readEditorStore(path, reading);
    if (format === "workspace") return readWorkspace(path, reading);
    return deliver(reading, format === "cli" ? await readCliStore(path, reading) : readAgentTranscript(path, reading));
  },
};
