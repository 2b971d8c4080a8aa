import { basename, dirname, join } from "node:path";
import { deliver } from "../transcripts/deliver.ts";
import { JsonLines, type Place, type Row } from "../transcripts/json-lines.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Chat, Environment, Reading, TranscriptReader } from "../transcripts/reader.ts";
import { indexEntry } from "../transcripts/side-files.ts";
import { instantIn, numberOf, rowOf, stringOf, textOf } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";
import { glance, type Header, Rollout } from "./rollout.ts";

type Resume = { place: Place; header: Header };

const roots = (env: Environment) => ["sessions", "archived_sessions"].map((name) => join(userFolder(env), name));

export const codexTranscripts: TranscriptReader = {
  agent: "codex",
  hookedFormat: "rollout",
  roots,
  sources(env, skip) {
    const paths = new Set(roots(env).flatMap((root) => filesUnder(root, /^rollout-.*\.jsonl(\.zst)?$/, 3, skip)));
    // While a file is being compressed there are two of it.
    return [...paths]
      .filter((path) => !(path.endsWith(".zst") && paths.has(path.slice(0, -".zst".length))))
      .flatMap((path) => sourceAt({ agent: "codex", format: "rollout", path }, skip));
  },

  async read({ path }, reading) {
    const earlier = reading.resume as Resume | undefined;
    const { chat, resume } = JsonLines.use(path, { skip: reading.skip, from: earlier?.place, glance }, (lines) =>
      readChat(path, lines, reading, lines.isResumed ? earlier?.header : undefined),
    );
    await deliver(reading, chat);
    return resume;
  },
};

function readChat(path: string, lines: JsonLines, reading: Reading, known?: Header): { chat?: Chat; resume?: Resume } {
  const header = known ?? headerOf(path, lines);
  if (!header || !reading.wants(header.identity.folder)) return {};
  const rollout = new Rollout(header, reading.unknown);
  const { turns } = rollout.list;
  for (const row of lines.rows()) {
    rollout.read(row);
    if ((known || turns.length > 0) && rollout.isSettled) lines.mark();
  }
  const [{ place }, { identity }] = [lines, header];
  const index = join(dirname(path.replace(/([/\\]\d+){0,3}[/\\][^/\\]+$/, "")), "session_index.jsonl");
  const title = stringOf(indexEntry(index, "id", identity.id).thread_name);
  return { chat: { ...identity, title, turns, ...(known && { isTail: true }) }, resume: place && { place, header } };
}

/** From the first row. A subagent's file goes on to repeat its parent's header. */
function headerOf(path: string, lines: JsonLines): Header | undefined {
  const [first, second, third] = lines.opening(3);
  if (!first) return undefined;
  const meta = first.type === "session_meta" ? rowOf(first.payload) : first.type ? {} : first;
  const id = stringOf(meta.id) ?? basename(path).replace(/^rollout-([\d-]{10}T[\d-]{9})?|\.jsonl.*/g, "");
  const spawn = rowOf(rowOf(rowOf(meta.source).subagent).thread_spawn);
  const [spawner, origin] = [stringOf(meta.parent_thread_id ?? spawn.parent_thread_id), stringOf(meta.forked_from_id)];
  return {
    identity: {
      id,
      parent: spawner ? { id: spawner, kind: "subagent" } : origin ? { id: origin, kind: "fork" } : undefined,
      folder: stringOf(meta.cwd) ?? folderIn(second) ?? folderIn(third),
      branch: stringOf(rowOf(meta.git).branch),
      started: instantIn(meta.timestamp),
    },
    firstOwnOrdinal: numberOf(meta.subagent_history_start_ordinal) || 0,
  };
}

/** The oldest files name their folder only to the model, if at all. */
function folderIn(row: Row | undefined): string | undefined {
  const text = textOf(row?.content ?? rowOf(row?.payload).content);
  return /<environment_context>[\s\S]{0,200}?(?:<cwd>|Current working directory: )([^<\n]+)/.exec(text)?.[1];
}
