import { readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { listPendingChunks } from "../../src/indexing/db/embedding-queue.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { switchVectorSpace } from "../../src/indexing/vectors/vector-writer.ts";
import { codeRepository } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

const guide = (second) =>
  `# Guide\n\n## One\n\nDogs need a daily walk.\n\n## Two\n\n${second}\n\n## Three\n\nBread rises with yeast.\n`;

test("text is embedded once: not again after an edit beside it, a rename, a copy or a rebuild", async () => {
  const box = Sandbox.withModel({ "guide.md": guide("Cats sleep all day.") });
  expect(await box.run("index", { embed: false })).toMatchObject({ chunks: 3, embedded: 0, pending_vectors: 3 });
  expect(await box.run("index")).toMatchObject({ embedded: 3, pending_vectors: 0 });

  box.write({ "guide.md": guide("Rockets burn liquid oxygen.") });
  expect(await box.paths("puppy exercise", { mode: "vector" }), "other chunks keep their vectors meanwhile").toEqual([
    "guide.md",
  ]);
  expect(await box.run("index")).toMatchObject({ embedded: 1, pending_vectors: 0 });

  renameSync(join(box.notes, "guide.md"), join(box.notes, "moved.md"));
  box.write({ "copy.md": guide("Rockets burn liquid oxygen.") });
  expect(await box.run("index")).toMatchObject({ embedded: 0, reused: 6, pending_vectors: 0 });
  expect(await box.run("index", { rebuild: true })).toMatchObject({ added: 2, embedded: 0, reused: 6 });
});

test("a damaged vector cache is replaced, and the index is left alone", async () => {
  const box = Sandbox.withModel({ "a.md": "First note." });
  await box.run("index");
  const caches = join(box.home, "cache", "vectors");
  writeFileSync(join(caches, readdirSync(caches)[0], "ams-1.sqlite"), "garbage ".repeat(2000));
  box.write({ "b.md": "Second note." });
  expect(await box.run("index")).toMatchObject({ unchanged: 1, embedded: 1, pending_vectors: 0, warnings: [] });
});

test("Knowledge is embedded first, then the newest History", async () => {
  const box = new Sandbox({
    "history/2026-01-01.md": "old",
    "history/2026-06-01.md": "new",
    "note.md": "---\ndate: 2020-01-01\n---\nnote",
  });
  await box.run("index");
  const index = openIndex(box.context().scope);
  const textOf = index.db.prepare("SELECT text FROM chunks WHERE id = ?").pluck();
  expect(listPendingChunks(index.db, box.context().settings).map((chunk) => textOf.get(chunk))).toEqual([
    "note",
    "new",
    "old",
  ]);
  index.close();
});

test("vectors of another model are never compared with the query's", async () => {
  const box = Sandbox.withModel({ "pets.md": "The dog is walked at noon." });
  await box.run("index");
  const index = openIndex(box.context().scope);
  index.db.exec("UPDATE meta SET value = 'another model' WHERE key = 'space'");
  expect(await box.run("search", { query: "puppy" })).toMatchObject({
    results: [],
    why_empty: { reason: "index_pending" },
  });
  switchVectorSpace(index.db, builtInModel("multilingual"));
  expect(index.db.prepare("SELECT count(*) FROM vectors").pluck().get()).toBe(0);
  index.close();
  await box.run("index");
  expect(await box.paths("puppy")).toEqual(["pets.md"]);
});

test("a note that was moved is found by meaning at once", async () => {
  const text = "# Sign-in\n\nLogin uses token authentication.";
  const box = Sandbox.withModel({ "a.md": text });
  await box.run("index");
  box.remove("a.md");
  box.write({ "b.md": text });
  expect(await box.paths("verifying who a user is", { mode: "vector" })).toEqual(["b.md"]);
});

test("an exchange that several chats have is embedded once", async () => {
  const box = Sandbox.withModel();
  const cwd = codeRepository();
  const opening = "Before you start, read the release checklist and the notes on migrations. ".repeat(4);
  for (const subject of ["walruses", "narwhals", "otters"])
    new LiveChat(box, cwd)
      .ask(opening)
      .answer("I have read both.")
      .ask(`Now count the ${subject}.`)
      .answer(`Nine ${subject}.`);
  await box.run("historyImport", {}, { cwd });
  const { chunks, embedded, reused } = await box.run("index");
  expect(reused).toBeGreaterThanOrEqual(2);
  expect(embedded + reused).toBeLessThanOrEqual(chunks);
  const index = openIndex(box.context().scope);
  const sql = "SELECT count(DISTINCT lead || text) FROM chunks WHERE id IN (SELECT chunk FROM vectors)";
  expect(embedded).toBe(index.db.prepare(sql).pluck().get());
  index.close();
});
