import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { DisposableDatabase } from "../../src/platform/sqlite/disposable-database.ts";
import { newFolder } from "../support/git.ts";

const schema = { version: 1, sql: "CREATE TABLE things (name TEXT)" };

test("a database that was deleted while open does not share its log with the next", () => {
  const first = new DisposableDatabase(newFolder(), schema);
  rmSync(first.db.name);
  const second = new DisposableDatabase(first.folder, schema);
  expect(second.db.name).not.toBe(first.db.name);
  for (const one of [first, second]) one.close();
});

test("one that was replaced twice behind its back goes on with the newest", () => {
  const folder = newFolder();
  const [slow, quick] = [1, 2].map(() => new DisposableDatabase(folder, schema));
  for (const one of [quick, quick, slow]) one.replace();
  expect(slow.db.name).toBe(quick.db.name);
  for (const one of [slow, quick]) one.close();
});
