import { readlinkSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, machines } from "../support/git.ts";

/** Two machines that both have these files. */
async function sharing(files) {
  const [a, b] = await machines("dev", "dev");
  a.write(files);
  const exchange = async () => [await a.run("sync"), await b.run("sync")];
  await exchange();
  return { a, b, exchange };
}

test("a folder may take the place of any file, and a link that of a folder", async () => {
  const { a, b, exchange } = await sharing({ plans: "File.", staged: "File.", "old/x.md": "Moved." });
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
