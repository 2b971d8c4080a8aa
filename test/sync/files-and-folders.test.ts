import { existsSync, mkdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, machines, newFolder } from "../support/git.ts";

/** Two machines that both have these files. */
async function twoMachinesWith(files) {
  const [a, b] = await machines("dev", "dev");
  a.write(files);
  const exchange = async () => [await a.run("sync"), await b.run("sync")];
  await exchange();
  return { a, b, exchange };
}

test("a folder may take the place of any file, and a link that of a folder", async () => {
  const { a, b, exchange } = await twoMachinesWith({ plans: "File.", staged: "File.", "old/x.md": "Moved." });
  a.remove("plans");
  git(a.notes, "rm", "staged");
  renameSync(join(a.notes, "old"), join(a.notes, "new"));
  symlinkSync("new", join(a.notes, "old"));
  a.write({ "plans/x.md": "Note.", "staged/x.txt": "Text." });
  await exchange();
  expect([b.read("plans/x.md"), b.read("staged/x.txt")]).toEqual(["Note.", "Text."]);
  expect(readlinkSync(join(b.notes, "old"))).toBe("new");
  expect(git(a.root, "status", "--porcelain")).toBe("");
});

test("a pull puts a file where there are only empty folders", async () => {
  const { a, b, exchange } = await twoMachinesWith({});
  a.write({ plans: "File." });
  mkdirSync(join(b.notes, "plans", "empty"), { recursive: true });
  await exchange();
  expect(b.read("plans")).toBe("File.");
});

test("an ignored link where a folder is to go stops a pull before anything moves", async () => {
  const { a, b, exchange } = await twoMachinesWith({ "old.md": "Old." });
  a.remove("old.md");
  a.write({ "plans/x.md": "Note." });
  b.write({ ".git/info/exclude": "plans\n" }, b.root);
  symlinkSync(newFolder(), join(b.notes, "plans"));
  await expect(exchange()).rejects.toThrow(/plans\/x\.md, which would overwrite/);
  expect(b.read("old.md")).toBe("Old.");
});

test("a pull changes the case of a name where the file system ignores case", async () => {
  const { a, b, exchange } = await twoMachinesWith({ "Plans.md": "Note." });
  git(a.notes, "mv", "Plans.md", "plans.md");
  // As on such a system, the new name seems to be taken.
  git(b.root, "config", "core.ignoreCase", "true");
  b.write({ "plans.md": "Note." });
  await exchange();
  expect(git(b.notes, "ls-files", "*.md")).toBe("plans.md");
});

test("a repository that is reached through a link takes a change at its top", async () => {
  const { a, b, exchange } = await twoMachinesWith({});
  const elsewhere = join(newFolder(), "memory");
  renameSync(b.root, elsewhere);
  symlinkSync(elsewhere, b.root);
  a.write({ "README.md": "Ours." }, a.root);
  await exchange();
  expect(b.read("README.md", b.root)).toBe("Ours.");
  rmSync(join(a.root, "README.md"));
  await exchange();
  expect(existsSync(join(b.root, "README.md"))).toBe(false);
});

test.each([
  ["mine", "plans", "File."],
  ["theirs", "plans/x.md", "Note."],
])("a file here and a folder there is a conflict, which keeping %s settles", async (keep, path, text) => {
  const { a, b, exchange } = await twoMachinesWith({});
  a.write({ "plans/x.md": "Note." });
  b.write({ plans: "File." });
  await expect(exchange()).rejects.toMatchObject({ code: "SYNC_CONFLICT" });
  await b.run("sync", { keep });
  expect(b.read(path)).toBe(text);
});

test("a picture that became a folder there merges with other changes here", async () => {
  const { a, b, exchange } = await twoMachinesWith({ plans: Buffer.of(0x89, 0, 0, 1, 0xff, 0) });
  a.remove("plans");
  a.write({ "plans/x.txt": "Text." });
  b.write({ "other.md": "Other." });
  await exchange();
  expect(b.read("plans/x.txt")).toBe("Text.");
});
