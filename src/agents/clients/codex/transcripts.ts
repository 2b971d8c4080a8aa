import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { compareText, groupBy } from "../../../platform/collections.ts";
import { stripCredentials } from "../../../platform/git-url.ts";
import { fingerprint } from "../../../platform/hash.ts";
import type { AgentEnvironment } from "../../folders.ts";
import { asNumber, asObject, asString, asText, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import {
  emitChat,
  type ReadRequest,
  type TranscriptChat,
  type TranscriptReader,
  type TranscriptSource,
} from "../../transcripts/reader.ts";
import { sideIndex } from "../../transcripts/side-files.ts";
import { findFiles, statSource } from "../../transcripts/sources.ts";
import { type Pass, type Resume, readTail } from "../../transcripts/tail.ts";
import { copiesIn, withoutCopiedTurns } from "./copies.ts";
import { codexFolder } from "./hooks.ts";
import { glance, type Header, Rollout } from "./rollout.ts";

/** `before` stands for the thread's files before its last, which is the only one that a tail is read from. */
type State = { header: Header; before: string; calls: readonly unknown[] };

const roots = (env: AgentEnvironment) => ["sessions", "archived_sessions"].map((name) => join(codexFolder(env), name));
const homeOf = (path: string) => dirname(path.replace(/([/\\]\d+){0,3}[/\\][^/\\]+$/, ""));
const titlesIn = (home: string) => sideIndex(join(home, "session_index.jsonl"), "id");

/** A file is named `rollout-TIME-THREAD`, and one that continues it `rollout-TIME-THREAD_ROLLOUT`. */
const threadOf = (path: string) => basename(path).replace(/^rollout-([\d-]{10}T[\d-]{9})?|(_[^_]*)?\.jsonl.*/g, "");
const isContinuation = (path: string) => basename(path).includes("_");

export const codexTranscripts: TranscriptReader = {
  agent: "codex",
  hookFormat: "rollout",
  watchFolders: roots,
  listSources(env, skip) {
    const paths = new Set(roots(env).flatMap((root) => findFiles(root, /^rollout-.*\.jsonl(\.zst)?$/, 3, skip)));
    // While a file is being compressed there are two of it.
    const files = [...paths].filter((path) => !(path.endsWith(".zst") && paths.has(path.slice(0, -".zst".length))));
    const [titles, copies] = [titlesIn(codexFolder(env)), copiesIn(codexFolder(env))];
    return Array.from(groupBy(files, threadOf)).flatMap(([thread, all]) => {
      const [path = "", ...continuedIn] = all.sort(
        (a, b) => Number(isContinuation(a)) - Number(isContinuation(b)) || compareText(basename(a), basename(b)),
      );
      // A thread gets its title, or turns out to be a copy, with no change to its own files.
      const beside = [asText(titles.get(thread)?.thread_name), copies.get(thread)].join("");
      return statSource({ agent: "codex", format: "rollout", path }, skip, continuedIn).map((source) => ({
        ...source,
        ...(beside && { stamp: `${source.stamp},${fingerprint(beside).slice(0, 8)}` }),
        ...(continuedIn.length > 0 && { continuedIn }),
      }));
    });
  },

  async read(source, reading) {
    const files = inOrder(source);
    const [last, earlier] = [files.at(-1) ?? source.path, files.slice(0, -1)];
    const before = earlier.map((path) => `${basename(path)} ${statSync(path).size}`).join();
    const options = { resume: reading.resume as Resume<State> | undefined, glance };
    const { chat, resume } = readTail(last, reading, options, (pass) =>
      readThread({ last, earlier, before }, pass, reading),
    );
    await emitChat(reading, chat);
    return resume;
  },
};

/** By their headers, since the time in a file's name is local. */
function inOrder({ path, continuedIn = [] }: TranscriptSource): string[] {
  const began = (file: string) =>
    JsonLines.use(file, { onSkip() {} }, (lines) => asTimestamp(lines.opening(1)[0]?.timestamp) ?? "");
  const later = continuedIn.filter(existsSync).map((file) => ({ file, began: began(file) }));
  return [path, ...later.sort((a, b) => compareText(a.began, b.began)).map(({ file }) => file)];
}

function readThread(
  { last, earlier, before }: { last: string; earlier: readonly string[]; before: string },
  pass: Pass<State>,
  reading: ReadRequest,
): { chat?: TranscriptChat; resume?: Resume<State> } {
  const [known, first = last] = [pass.earlier, earlier[0]];
  const options = { onSkip: reading.onSkip, glance };
  const header =
    known?.header ??
    (first === last ? headerOf(first, pass.lines) : JsonLines.use(first, options, (lines) => headerOf(first, lines))) ??
    headerOf(last, pass.lines);
  if (!header || !reading.wants(header.identity.folder, header.identity.origin)) return {};
  const { identity } = header;
  if (identity.isInternal) return { chat: { ...identity, turns: [] } };
  const original = copiesIn(homeOf(first)).get(identity.id);
  if (original || known?.before !== before) pass.needsWholeFile();

  const rollout = new Rollout(header, pass, reading.onUnknownType, known?.calls);
  for (const file of known ? [] : earlier) {
    JsonLines.use(file, options, (lines) => {
      for (const row of lines.rows()) rollout.read(row);
    });
  }
  const { turns, times } = rollout.list;
  for (const row of pass.lines.rows()) {
    rollout.read(row);
    if ((known || turns.length > 0) && rollout.isSettled) pass.mark({ header, before, calls: rollout.calls });
  }
  const title = asString(titlesIn(homeOf(first)).get(identity.id)?.thread_name) ?? rollout.title;
  const own = withoutCopiedTurns(turns, rollout.imported, original, reading);
  return { chat: { ...identity, title, turns: own, times, ...(known && { isTail: true }) }, resume: pass.resume };
}

/** From the first row. A subagent's file goes on to repeat its parent's header. */
function headerOf(path: string, lines: JsonLines): Header | undefined {
  const [first, second, third] = lines.opening(3);
  if (!first) return undefined;
  const meta = first.type === "session_meta" ? asObject(first.payload) : first.type ? {} : first;
  const { subagent, internal } = asObject(meta.source);
  const spawn = asObject(asObject(subagent).thread_spawn);
  const [spawner, forked] = [asString(meta.parent_thread_id ?? spawn.parent_thread_id), asString(meta.forked_from_id)];
  const { branch, repository_url, commit_hash } = asObject(meta.git);
  const [remote, commit] = [asString(stripCredentials(asText(repository_url))), asString(commit_hash)];
  const purposes = [subagent, asObject(subagent).other, meta.thread_source].map(asText);
  return {
    identity: {
      id: asString(meta.id) ?? threadOf(path),
      parent: spawner ? { id: spawner, kind: "subagent" } : forked ? { id: forked, kind: "fork" } : undefined,
      folder: asString(meta.cwd) ?? folderIn(second) ?? folderIn(third),
      branch: asString(branch),
      origin: remote || commit ? { remote, commit } : undefined,
      started: asTimestamp(meta.timestamp),
      ...((asString(internal) || purposes.some((one) => isInternal.test(one))) && { isInternal: true }),
    },
    firstOwnOrdinal: asNumber(meta.subagent_history_start_ordinal) || 0,
  };
}

/** Codex starts these threads to review an approval, to compact a chat and to keep its own memory. */
const isInternal = /^(guardian|compact$|memory_consolidation$)/;

/** The oldest files name their folder only to the model, if at all. */
function folderIn(row: JsonObject | undefined): string | undefined {
  const text = asText(row?.content ?? asObject(row?.payload).content);
  return /<environment_context>[\s\S]{0,200}?(?:<cwd>|Current working directory: )([^<\n]+)/.exec(text)?.[1];
}
