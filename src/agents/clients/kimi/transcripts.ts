import { join } from "node:path";
import { uniq } from "es-toolkit";
import { type AgentEnvironment, folderFromVariable } from "../../folders.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import { emitChat, type TranscriptReader } from "../../transcripts/reader.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { kimiFolder } from "./config.ts";
import { readOlderWire } from "./older-wire.ts";
import { readWire } from "./wire.ts";

const roots = (env: AgentEnvironment) =>
  uniq([folderFromVariable(env, "KIMI_SHARE_DIR", ".kimi"), kimiFolder(env)]).map((home) => join(home, "sessions"));
const formatOf = (path: string) => (/[/\\]agents[/\\][^/\\]+[/\\]wire\.jsonl$/.test(path) ? "wire" : "older-wire");

export const kimiTranscripts: TranscriptReader = {
  agent: "kimi",
  // The newer client can take over the older one's chats.
  overlaps: true,
  watchFolders: roots,
  listSources: (env, skip) =>
    roots(env)
      .flatMap((root) => findFiles(root, /^wire\.jsonl$/, 4, skip))
      .flatMap((path) => statSource({ agent: "kimi", format: formatOf(path), path }, skip)),
  async read({ format, path }, reading) {
    const read = format === "wire" ? readWire : readOlderWire;
    await emitChat(
      reading,
      JsonLines.use(path, reading, (lines) => read(path, lines.rows(), reading)),
    );
  },
};
