import { join } from "node:path";
import { uniq } from "es-toolkit";
import { folderOf } from "../folders.ts";
import { deliver } from "../transcripts/deliver.ts";
import { JsonLines } from "../transcripts/json-lines.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Environment, TranscriptReader } from "../transcripts/reader.ts";
import { userFolder } from "./folder.ts";
import { readOlderWire } from "./older-wire.ts";
import { readWire } from "./wire.ts";

const roots = (env: Environment) =>
  uniq([folderOf(env, "KIMI_SHARE_DIR", ".kimi"), userFolder(env)]).map((home) => join(home, "sessions"));
const formatOf = (path: string) => (/[/\\]agents[/\\][^/\\]+[/\\]wire\.jsonl$/.test(path) ? "wire" : "older-wire");

export const kimiTranscripts: TranscriptReader = {
  agent: "kimi",
  // The newer client can take over the older one's chats.
  overlaps: true,
  roots,
  sources: (env, skip) =>
    roots(env)
      .flatMap((root) => filesUnder(root, /^wire\.jsonl$/, 4, skip))
      .flatMap((path) => sourceAt({ agent: "kimi", format: formatOf(path), path }, skip)),
  async read({ format, path }, reading) {
    const read = format === "wire" ? readWire : readOlderWire;
    await deliver(
      reading,
      JsonLines.use(path, reading, (lines) => read(path, lines.rows(), reading)),
    );
  },
};
