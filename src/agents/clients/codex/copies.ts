import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { StampedCache } from "../../../platform/fs/stamp.ts";
import { asObjects, asText } from "../../json-values.ts";
import { stripInjectedText } from "../../transcripts/cleaning.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import type { ReadRequest, TranscriptTurn } from "../../transcripts/reader.ts";
import { sideDocument } from "../../transcripts/side-files.ts";
import { typedIn } from "../claude/rows.ts";

// Codex can copy a Claude Code chat into a thread of its own, which the person may then carry on.

const lists = new StampedCache<ReadonlyMap<string, string>>();

/** For each thread that began as a copy, the path of the original. */
export function copiesIn(home: string): ReadonlyMap<string, string> {
  const path = join(home, "external_agent_session_imports.json");
  const read = () =>
    new Map(
      asObjects(sideDocument(path).records).map((one) => [asText(one.imported_thread_id), asText(one.source_path)]),
    );
  return lists.get(path, read, () => [path]);
}

/** `imported` are the turns that the thread marks as copied. They stay only if nothing else is left of the original. */
export function withoutCopiedTurns(
  turns: readonly TranscriptTurn[],
  imported: ReadonlySet<TranscriptTurn>,
  original: string | undefined,
  { isKnown }: ReadRequest,
): readonly TranscriptTurn[] {
  const exists = original !== undefined && existsSync(original);
  if (original && !exists && !isKnown?.({ agent: "claude", session_id: win32.basename(original, ".jsonl") }))
    return turns;
  if (imported.size > 0 || !exists) return turns.filter((turn) => !imported.has(turn));
  // With no mark, the thread's own turns start at the first prompt that the original lacks.
  const prompts = JsonLines.use(original, { onSkip() {} }, (lines) =>
    Array.from(lines.rows(), (row) => (row.type === "user" ? stripInjectedText(typedIn(row) ?? "").trim() : "")),
  );
  const start = turns.findIndex(({ kind, text }) => kind === "prompt" && !prompts.includes(text));
  return start < 0 ? [] : turns.slice(start);
}
