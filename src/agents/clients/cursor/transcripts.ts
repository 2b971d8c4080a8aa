import { join } from "node:path";
import { databaseAt } from "../../transcripts/client-database.ts";
import { emitChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { readAgentTranscript, transcriptPath } from "./agent-transcript.ts";
import { readCliStore } from "./cli-store.ts";
import { readEditorStore } from "./editor-store.ts";
import { cursorFolder, editorFolder } from "./hooks.ts";
import { readWorkspace, workspaceDatabases } from "./workspaces.ts";

export const cursorTranscripts: TranscriptReader = {
  agent: "cursor",
  hookFormat: "transcript",
  overlaps: true,
  watchFolders: (env) => [
    join(editorFolder(env), "globalStorage"),
    join(cursorFolder(env), "chats"),
    join(cursorFolder(env), "projects"),
  ],
  // Those that keep the most come first.
  listSources(env, skip) {
    const databases = (format: string, paths: string[]) =>
      paths.flatMap((path) => databaseAt({ agent: "cursor", format, path }, skip));
    return [
      ...databases("editor", [join(editorFolder(env), "globalStorage", "state.vscdb")]),
      ...databases("workspace", workspaceDatabases(editorFolder(env), skip)),
      ...databases("cli", findFiles(join(cursorFolder(env), "chats"), /^store\.db$/, 2, skip)),
      ...findFiles(join(cursorFolder(env), "projects"), /\.(jsonl|txt)$/, 4, skip)
        .filter((path) => transcriptPath.test(path))
        .flatMap((path) => statSource({ agent: "cursor", format: "transcript", path }, skip)),
    ];
  },
  async read({ format, path }, reading) {
    if (format === "editor") return readEditorStore(path, reading);
    if (format === "workspace") return readWorkspace(path, reading);
    return emitChat(reading, format === "cli" ? await readCliStore(path, reading) : readAgentTranscript(path, reading));
  },
};
