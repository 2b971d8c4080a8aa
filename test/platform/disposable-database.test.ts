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
  for (const database of [first, second]) database.close();
});

test("a database that another process replaced twice continues with the newest file", () => {
  const folder = newFolder();
  const [slow, quick] = [1, 2].map(() => new DisposableDatabase(folder, schema));
  for (const database of [quick, quick, slow]) database.replace();
  expect(slow.db.name).toBe(quick.db.name);
  for (const database of [slow, quick]) database.close();
});
