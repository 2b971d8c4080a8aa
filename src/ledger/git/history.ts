import { join } from "node:path";
import { replaceFile } from "../../platform/durable.ts";
import { AmsError } from "../../platform/errors.ts";
import { Git } from "../../platform/git.ts";
import { parseBound } from "../../text/dates.ts";
import { decodeText } from "../../text/decode.ts";
import { plainText } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import type { Ledger } from "../ledger.ts";
import { tryToCommit } from "./commit.ts";

export interface Version {
  readonly rev: string;
  readonly date: string;
  readonly author: string;
  readonly message: string;
  readonly change: "added" | "edited" | "renamed" | "deleted";
  /** In the repository, at that time. */
  readonly file: string;
}

const changes: Record<string, Version["change"]> = { A: "added", C: "added", R: "renamed", D: "deleted" };

/** The newest first, through renames. */
export async function versionsOf(ledger: Ledger, file: string, limit = 1000): Promise<Version[]> {
  const git = new Git(ledger.root);
  if (!git.exists) return [];
  const format = "--format=%x01%H%x00%aI%x00%an%x00%s";
  const { text } = await git.attempt([
    "log",
    "--follow",
    "--name-status",
    "-z",
    format,
    `--max-count=${limit}`,
    "HEAD",
    "--",
    file,
  ]);
  const versions = text
    .split("\x01")
    .slice(1)
    .map((entry): Version => {
      const [rev = "", date = "", author = "", message = "", status = "", ...names] = entry.split("\0");
      const change = changes[status.trim()[0] ?? ""] ?? "edited";
      return {
        rev,
        date: new Date(date).toISOString(),
        author,
        message,
        change,
        file: names.filter(Boolean).at(-1) ?? file,
      };
    });
  // git follows a copy as it does a rename, and a short note is easily taken for a copy of another.
  const copied = versions.findIndex(
    ({ change, file }, index) => change === "added" && (versions[index + 1]?.file ?? file) !== file,
  );
  return copied < 0 ? versions : versions.slice(0, copied + 1);
}

export async function isUncommitted(ledger: Ledger, file: string): Promise<boolean> {
  const git = new Git(ledger.root);
  return (
    !git.exists || (await git.list(["status", "--porcelain", "-z", "--branch", "--ignored", "--", file])).length > 1
  );
}

/** A note as it was at a revision, a date or an age. */
export async function contentAt(ledger: Ledger, file: string, at: string): Promise<{ rev: string; bytes: Buffer }> {
  const git = new Git(ledger.root);
  const isName = git.exists && /^\w[\w~^./@{}-]*$/.test(at);
  const named = isName ? await git.attempt(["rev-parse", "--verify", `${at}^{commit}`]) : undefined;
  const instant = parseBound(at, "end");
  const versions = await versionsOf(ledger, file);
  const rev = named?.ok ? named.text : instant && versions.find(({ date }) => date <= instant)?.rev;
  const nameThen = versions.find((version) => version.rev === rev)?.file ?? file;
  const blob = rev ? await git.attempt(["cat-file", "blob", `${rev}:${nameThen}`]) : undefined;
  if (rev && blob?.ok) return { rev, bytes: blob.bytes };
  throw new AmsError(
    "NOT_FOUND",
    `${file} has no version at ${JSON.stringify(at)}.`,
    "`ams log PATH` lists its versions.",
  );
}

/** Before text is replaced: git takes what it lacks, and where git cannot, a redacted copy goes under AMS_HOME. */
export async function keepVersions(ledger: Ledger, files: readonly string[]): Promise<void> {
  const existing = files.filter((file) => ledger.has(file));
  if (existing.length === 0) return;
  const left = await tryToCommit(ledger);
  const folder = join(
    ledger.home,
    "backups",
    "replaced",
    ledger.scope.repository.name,
    new Date().toISOString().replaceAll(":", ""),
  );
  for (const file of existing.filter((one) => left?.includes(one) ?? true)) {
    const { text } = decodeText(ledger.read(file) ?? Buffer.alloc(0));
    await replaceFile(join(folder, file), redact(plainText(text), ledger.scope.allowedSecrets).text);
  }
}
