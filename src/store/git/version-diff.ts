import { AmsError } from "../../platform/errors.ts";
import { Git } from "../../platform/git.ts";
import { decodeText } from "../../text/encoding.ts";
import { diffLines } from "../../text/merge/line-diff.ts";
import { screenFile } from "../../text/secrets/screen.ts";
import { placeOf } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";
import { readablePaths } from "../note-path.ts";
import { versionsOf } from "./versions.ts";

/** What one version of a note changed. With no `rev`, the newest. */
export async function diffOfVersion(store: MemoryStore, written: string, rev = "") {
  const { user, allowedSecrets } = store.scope;
  const git = new Git(store.root);
  const textAt = async (commit: string, file: string) => {
    // A shared note may have begun in another user's folder.
    if (!placeOf(file, user)) return "";
    const { ok, bytes } = await git.tryRun(["cat-file", "blob", `${commit}:${file}`]);
    return ok ? screenFile(decodeText(bytes).text, allowedSecrets).text : "";
  };
  for (const { file, path } of readablePaths(store, written)) {
    const versions = placeOf(file, user) ? await versionsOf(store, file) : [];
    const position = versions.findIndex((version) => version.rev.startsWith(rev));
    const version = versions[position];
    if (!version || !placeOf(version.file, user)) continue;
    const earlierName = version.change === "renamed" ? versions[position + 1]?.file : undefined;
    const before = await textAt(`${version.rev}^`, earlierName ?? version.file);
    return { path, rev: version.rev, hunks: diffLines(before, await textAt(version.rev, version.file)) };
  }
  throw new AmsError("NOT_FOUND", `${JSON.stringify(written)} has no such version.`, "`ams log PATH` lists them.");
}
