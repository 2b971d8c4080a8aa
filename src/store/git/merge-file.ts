import { parseJson } from "../../config/files/json-file.ts";
import { repoFileName } from "../../config/files/repo-file.ts";
import { formatJsonFile } from "../../platform/fs/durable.ts";
import { decodeForEditing, decodeText } from "../../text/encoding.ts";
import { type ConflictPreference, mergeNote } from "../../text/merge/merge-note.ts";
import {
  jsonConflict,
  type MergeSide,
  type MergeVersions,
  mapVersions,
  mergeJson,
  mergeSets,
} from "../../text/merge/three-way.ts";

/** A file's bytes, or undefined if that version has no such file. */
export type OptionalBytes = Buffer | undefined;

/** These files are named by their content, so two machines' copies differ only in their time. */
const sameOnBothMachines = /^users\/[^/]+\/memory\/proposals\/(candidates|decisions)\//;
/** These files are made from a chat, so of two copies with no common version, the longer one is newer. */
const growsWithItsChat = /^users\/[^/]+\/memory\/(sessions|handoffs|history)\/.*\.md$/;
/** These JSON keys are only labels, and a conflict in one is not worth stopping a sync for. */
const labelKeys = new Set(["name", "named"]);

/** Merges a file that both sides changed, in the way that suits its kind. */
export function mergeFile(
  path: string,
  versions: MergeVersions<OptionalBytes>,
  keep?: ConflictPreference,
): { content: OptionalBytes } | "conflict" {
  if (!versions.base && sameOnBothMachines.test(path)) return { content: versions.theirs };
  if (!versions.base && growsWithItsChat.test(path))
    return { content: (versions.mine?.length ?? 0) > (versions.theirs?.length ?? 0) ? versions.mine : versions.theirs };
  const merged = tryMerge(() => mergeByKind(path, versions, keep));
  if (merged) return { content: merged.toString().trim() === "" ? undefined : merged };
  if (!keep) return "conflict";
  return { content: keep === "both" ? (versions.mine ?? versions.theirs) : versions[keep] };
}

function mergeByKind(
  path: string,
  versions: MergeVersions<OptionalBytes>,
  keep: ConflictPreference | undefined,
): Buffer | undefined {
  if (path.endsWith(".jsonl") || path === ".gitignore") {
    const lines = mapVersions(versions, (bytes) => bytes?.toString().split(/\r?\n/).filter(Boolean) ?? []);
    return Buffer.from(`${mergeSets(lines).join("\n")}\n`);
  }
  if (path === repoFileName || /^projects\/.*\.json$/.test(path)) {
    const side = keep === "both" ? "mine" : keep;
    const prefer = (key: string): MergeSide | undefined => (labelKeys.has(key) ? "theirs" : side);
    const parsed = mapVersions(versions, (bytes) => bytes && parseJson(decodeText(bytes).text));
    const merged = mergeJson(parsed, prefer);
    if (merged === jsonConflict) return undefined;
    return Buffer.from(merged === undefined ? "" : formatJsonFile(merged));
  }
  const { base, mine, theirs } = mapVersions(versions, (bytes) => decodeForEditing(bytes ?? Buffer.alloc(0)));
  if (!base || !mine || !theirs) return undefined;
  // An encoding is only a guess. If the guesses differ, at least one is probably wrong, and a merge would garble text.
  if (new Set([base, mine, theirs].flatMap(({ encoding }) => encoding ?? [])).size > 1) return undefined;
  const text = mergeNote({ base: base.text, mine: mine.text, theirs: theirs.text }, path, keep);
  if (text === undefined) return undefined;
  return (versions.mine ? mine : theirs).encode(text);
}

/** A file that is not what its name says, such as a picture or broken JSON, cannot be merged. */
function tryMerge<T>(merge: () => T): T | undefined {
  try {
    return merge();
  } catch {
    return undefined;
  }
}
