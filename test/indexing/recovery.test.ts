import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { Sandbox } from "../support/sandbox.ts";

const sql = (text) => (path) => connect(path).exec(text).close();

const damages = {
  "is deleted": (path) => rmSync(path),
  "is not a database": (path) => writeFileSync(path, "garbage ".repeat(5000)),
  "is cut short": (path) => truncateSync(path, statSync(path).size / 2),
  "has its pages overwritten": (path) => writeFileSync(path, readFileSync(path).fill(0xa5, 16384 * 3)),
  "lost a table": sql("DROP TABLE chunks"),
  "is from another version": sql("PRAGMA user_version = 999"),
};

test.each(Object.entries(damages))(
  "an index that %s rebuilds itself, vectors and History included",
  async (name, damage) => {
    const box = Sandbox.withModel({
      "pets.md": "The dog is walked at noon.",
      "history/chat.md": "Kittens nap in the sun.",
    });
    await box.run("index");
    const before = await box.run("search", { query: "puppy or cat" });
    expect(before.results).toHaveLength(2);

    damage(box.indexFile);
    expect(await box.run("search", { query: "puppy or cat" })).toEqual(before);

    damage(box.indexFile);
    const report = await box.run("index");
    expect(report).toMatchObject({ added: 2, embedded: 0, pending_vectors: 0 });
    expect(report.warnings).toHaveLength(name === "is deleted" ? 0 : 1);
    expect(readdirSync(box.indexFolder).filter((file) => file.endsWith(".sqlite"))).toHaveLength(1);
  },
);
