import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Corpus } from "../../bench/generators/corpus.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { withLock } from "../../src/platform/sqlite/lock.ts";
import { Sandbox } from "../support/sandbox.ts";

const corpus = (count) => Object.fromEntries(new Corpus(5).notes(count));

function countRows(box, table) {
  const db = connect(box.indexFile);
  try {
    return db.prepare(`SELECT count(*) FROM ${table}`).pluck().get();
  } finally {
    db.close();
  }
}

/** Starts `ams index`, and returns once it has committed rows to `table`. */
async function startIndexing(box, table) {
  const running = box.start(["index", "--workers", "1"]);
  onTestFinished(() => running.child.kill("SIGKILL"));
  await vi.waitFor(() => expect(countRows(box, table)).toBeGreaterThan(0), { timeout: 120_000, interval: 10 });
  return running;
}

test.each(["SIGINT", "SIGKILL"])("embedding resumes after %s", async (signal) => {
  const box = Sandbox.withModel(corpus(30));
  const { child, finished } = await startIndexing(box, "vectors");
  child.kill(signal);
  expect(await finished).toMatchObject(
    signal === "SIGINT" ? { status: 130, json: { error: { code: "INTERRUPTED" } } } : { signal },
  );

  const pending = countRows(box, "pending");
  expect(pending).toBeGreaterThan(0);
  expect((await box.ams("search", "retry")).json.notices).toMatchObject([{ code: "vectors_pending" }]);
  const { json } = await box.ams("index");
  expect(json).toMatchObject({ unchanged: 30, pending_vectors: 0 });
  expect(json.embedded + json.reused).toBe(pending);
  expect(pending).toBeLessThan(json.chunks);
});

test.each(["SIGINT", "SIGKILL"])("text indexing resumes after %s", async (signal) => {
  const box = new Sandbox(corpus(4000));
  const { child, finished } = await startIndexing(box, "files");
  child.kill(signal);
  await finished;
  const done = countRows(box, "files");
  expect(done).toBeLessThan(4000);
  expect((await box.ams("index")).json).toMatchObject({
    documents: 4000,
    chunks: 20_000,
    unchanged: done,
    added: 4000 - done,
  });
});

test("eight processes that start cold together all answer", async () => {
  const box = new Sandbox({ ...corpus(20), "target.md": "The walrus is here." });
  const runs = await Promise.all(
    Array.from({ length: 8 }, (_, index) => (index < 2 ? box.ams("index") : box.ams("search", "walrus"))),
  );
  expect(runs.map(({ status }) => status)).toEqual(Array(8).fill(0));
  expect(runs.slice(2).map(({ json }) => json.results[0]?.path)).toEqual(Array(6).fill("target.md"));
  expect(countRows(box, "items")).toBe(21);
});

test("a search answers while another process holds the index, and says what it may miss", async () => {
  const box = new Sandbox({ "a.md": "walrus" });
  await box.ams("index");
  box.write({ "b.md": "walrus too" });
  const { json } = await withLock(join(box.indexFolder, "pass-one.lock"), {}, () =>
    box.ams("search", "walrus", "--mode", "keyword"),
  );
  expect(json).toMatchObject({ results: [{ path: "a.md" }], notices: [{ code: "index_busy" }] });
});
