import { posix } from "node:path";
import { chunk as toBatches } from "es-toolkit";
import { AmsError } from "../platform/errors.ts";
import type { Git } from "../platform/git.ts";
import { rewritesTrailer } from "../store/git/actions.ts";
import { isUnderAny } from "../store/git/withheld.ts";
import { markdownExtension } from "../text/markdown/links.ts";

// Removes withheld Records from commits that have not been pushed yet.

const outgoingRange = ["HEAD", "--not", "--remotes=origin"];
const scratchRef = "refs/ams/outgoing";

export interface OutgoingCommit {
  readonly rev: string;
  readonly parents: readonly string[];
  readonly tree: string;
  /** The author's and the committer's lines. */
  readonly signatures: string;
  readonly message: string;
  /** The files that the commit changed. A merge has none. */
  readonly files: readonly string[];
  /** The files that the commit added or edited. */
  readonly written: readonly string[];
  /** Whether some commit of the remote is an ancestor. If not, everything in this commit was made on this machine. */
  readonly buildsOnRemote: boolean;
}

/**
 * Rewrites the commits that the remote lacks, each without the paths in `pathsOf`, which the newest commit has
 * dropped already. Nothing that was pushed changes, so no push needs force. The old commits stay under
 * refs/ams/unfiltered.
 */
export async function filterOutgoing(git: Git, pathsOf: (commit: OutgoingCommit) => readonly string[]): Promise<void> {
  const head = await git.run(["rev-parse", "HEAD"]);
  const copies = new Map<string, string>();
  const copyOf = (rev: string) => copies.get(rev) ?? rev;
  const commands: string[] = [];
  for (const commit of await readOutgoing(git)) {
    const paths = pathsOf(commit);
    const [first, ...others] = commit.parents.map(copyOf);
    const isOnlyWithheld = commit.files.length > 0 && commit.files.every((file) => isUnderAny(paths, file));
    if (first && isOnlyWithheld && !/^AMS-/m.test(commit.message) && commit.rev !== head) {
      copies.set(commit.rev, first);
      continue;
    }
    const mark = `:${copies.size + 1}`;
    const message = messageWithout(paths, commit);
    copies.set(commit.rev, mark);
    commands.push(`reset ${scratchRef}`, `commit ${scratchRef}`, `mark ${mark}`, commit.signatures);
    commands.push(`data ${Buffer.byteLength(message)}`, message);
    commands.push(...(first ? [`from ${first}`] : []), ...others.map((parent) => `merge ${parent}`));
    commands.push(`M 040000 ${commit.tree} ""`, ...paths.map((path) => `D ${path.replace(/\/$/, "")}`), "");
  }
  await git.run(["fast-import", "--quiet", "--force", "--done"], { input: [...commands, "done", ""].join("\n") });
  if (!(await git.tryRun(["diff-tree", "-r", "--quiet", head, scratchRef])).ok)
    throw new AmsError(
      "SYNC_FAILED",
      "Records could not be taken out of the commits to push.",
      "Run `ams sync` again.",
    );
  await git.run(["update-ref", `refs/ams/unfiltered/${head}`, head]);
  await git.run(["update-ref", "-m", "withhold records", "HEAD", scratchRef, head]);
}

/** Lists the commits that a push would send, parents first. */
export async function readOutgoing(git: Git): Promise<OutgoingCommit[]> {
  const signatures = "author %an <%ae> %ad%ncommitter %cn <%ce> %cd";
  const format = [`--format=%x01%H%x00%P%x00%T%x00${signatures}%x00%B`, "--date=raw", "--encoding=UTF-8"];
  const listing = ["--topo-order", "--reverse", "--root", "--name-status", "--no-renames", "-z"];
  const log = await git.run(["log", ...format, ...listing, ...outgoingRange, "--"]);
  const madeHere = new Set<string>();
  return log
    .split("\x01")
    .slice(1)
    .map((entry) => {
      const [rev = "", parentList = "", tree = "", signatures = "", message = "", ...names] = entry.split("\0");
      const fields = names.filter((name) => name.trim());
      const changes = toBatches(fields, 2);
      const files = changes.map(([, file = ""]) => file);
      const written = changes.flatMap(([status = "", file = ""]) => (status.trim() === "D" ? [] : file));
      const parents = parentList.split(" ").filter(Boolean);
      if (parents.every((parent) => madeHere.has(parent))) madeHere.add(rev);
      return { rev, parents, tree, signatures, message, files, written, buildsOnRemote: !madeHere.has(rev) };
    });
}

/** For a commit that had withheld files, keeps only the lines of its message that are about its notes. */
function messageWithout(paths: readonly string[], { rev, message, files }: OutgoingCommit): string {
  if (/^AMS-Action: /m.test(message)) return `${message.trimEnd()}\n${rewritesTrailer(rev)}\n`;
  if (/^AMS-/m.test(message) || !files.some((file) => isUnderAny(paths, file))) return message;
  const notes = files.filter((file) => markdownExtension.test(file) && !isUnderAny(paths, file));
  const allLines = message.trim().split("\n");
  const isOfNote = (line: string) => allLines.length === 1 || notes.some((note) => line.includes(posix.basename(note)));
  const lines = notes.length > 0 ? allLines.filter(isOfNote) : [];
  const summary = lines.length > 1 ? [`Save ${lines.length} changes`, "", ...lines].join("\n") : lines[0];
  return `${summary ?? "Save records"}\n`;
}
