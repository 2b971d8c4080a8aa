import { readdirSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { uniq } from "es-toolkit";
import type { JsonObject } from "../../json-values.ts";
import { JsonLines, readWholeFile } from "../../transcripts/json-lines.ts";
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { Messages } from "./messages.ts";

/** `projects/<slug>/agent-transcripts/[<chat>/[subagents/]]<chat>.jsonl`, or `.txt` */
export const transcriptPath = /([^/\\]+)[/\\]agent-transcripts[/\\](?:([^/\\]+)[/\\]subagents[/\\])?/;

export function readAgentTranscript(path: string, reading: ReadRequest): TranscriptChat | undefined {
  const [, slug = "", parent] = transcriptPath.exec(path) ?? [];
  const fitting = uniq(reading.knownFolders.flatMap((known) => foldersWithSlug(slugOf(slug), known)));
  // The slug is lossy, and a guess could put a chat in another project's memory.
  const folder = fitting.length === 1 ? fitting[0] : undefined;
  if (!reading.wants(folder)) return undefined;
  const messages = new Messages(reading);
  const readAll = (rows: Iterable<JsonObject>) => {
    for (const row of rows) messages.read(row);
  };
  if (path.endsWith(".txt")) readAll(messagesIn(readWholeFile(path)));
  else JsonLines.use(path, reading, (lines) => readAll(lines.rows()));
  const [id, { turns, times }] = [basename(path, extname(path)), messages.list];
  return { id, parent: parent ? { id: parent, kind: "subagent" } : undefined, folder, turns, times };
}

const slugOf = (path: string) =>
  path
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-|-$/g, "");

/** `folder` itself, or those below it. */
function foldersWithSlug(slug: string, folder: string): string[] {
  const own = slugOf(folder);
  if (own === slug) return [folder];
  if (!slug.startsWith(`${own}-`)) return [];
  try {
    const below = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return below.flatMap(({ name }) => foldersWithSlug(slug, join(folder, name)));
  } catch {
    return [];
  }
}

/** The older text form. Reasoning and tools are marked, and run to the next line that is not indented. */
function* messagesIn(text: string): Generator<JsonObject> {
  const [, ...pieces] = text.split(/^(user|assistant):[ \t]*$/m);
  for (let index = 0; index < pieces.length; index += 2) {
    const content = pieces[index + 1]?.replace(/^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t].*)*/gm, "");
    yield { role: pieces[index], content };
  }
}
