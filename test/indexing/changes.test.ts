import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { OpenIndexes } from "../../src/indexing/open-indexes.ts";
import { findChanges } from "../../src/indexing/text/changes.ts";
import { tiers } from "../../src/store/layout.ts";
import { Sandbox } from "../support/sandbox.ts";

test("the changes within some paths are those of a full walk that lie under them", async () => {
  const paths = ["a.md", "a/b.md", "a/c/d.md", "a-b/e.md", "a0/f.md", "ab.md"];
  const box = new Sandbox(Object.fromEntries(paths.map((path) => [path, "Walrus."])));
  await box.run("index");
  for (const path of ["a/c", "a-b", "a0"]) box.remove(path);
  box.write({ "a.md": "Changed.", "a/new.md": "New.", "ab.md": "Changed.", "a/.hidden.md": "Never." });
  const { scope } = box.context();
  const indexes = new OpenIndexes();
  await indexes.use(scope, async ({ db }) => {
    const pathsIn = ({ changed, removed }) => [...changed.map(({ path }) => path), ...removed].sort();
    const allChanges = pathsIn(findChanges(db, scope, tiers));
    const named = [...paths, "a", "a/c", "a-b", "a0", "a/.hidden.md", "nope"].map((path) => `users/dev/memory/${path}`);
    fc.assert(
      fc.property(fc.subarray(named), (within) => {
        const under = allChanges.filter((path) => within.some((root) => path === root || path.startsWith(`${root}/`)));
        expect(pathsIn(findChanges(db, scope, tiers, within))).toEqual(under);
      }),
    );
  });
  indexes.close();
});

test("an index that stays open sees added vectors, and a rebuild, as a new one does", async () => {
  const box = Sandbox.withModel({ "a.md": "Walruses eat clams." });
  const indexes = new OpenIndexes();
  const search = (call) => box.run("search", { query: "fixing vehicles", mode: "vector" }, call);
  await box.run("index");
  box.write({ "cars.md": "We repair automobiles." });
  await sleep(50); // so that its stamp has settled, and the next index adds only the vector
  expect((await search({ indexes })).results.map(({ path }) => path)).not.toContain("cars.md");
  for (const rebuild of [false, true]) {
    await box.run("index", { rebuild });
    expect(await search({ indexes })).toEqual(await search());
    expect((await search({ indexes })).results[0].path).toBe("cars.md");
  }
  indexes.close();
});
