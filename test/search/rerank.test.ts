import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";
import { unreachableHub } from "../support/server.ts";

const query = "How long are backups kept?";
const notes = {
  "a.md": "Backups, backups: someone asked how long backups kept us waiting.",
  "b.md": "Each nightly backup is kept for 35 days, and is then deleted.",
  "c.md": "The backup job emails the on-call engineer.",
};

test("the reranker puts the answer above a note that only repeats the words, unless it is turned off", async () => {
  const box = Sandbox.withModel(notes);
  const first = async (...flags) => (await box.ams("search", query, "--mode", "keyword", "--explain", ...flags)).json;
  expect((await first()).results[0].path).toBe("a.md");
  box.configure({ rerank: true });
  const { results, diagnostics } = await first();
  expect(results[0].path).toBe("b.md");
  expect(diagnostics.results[0].lifts.reranker).toBe(1);
  expect((await first("--no-rerank")).results[0].path).toBe("a.md");
});

test("if the reranker cannot be used, the results keep their order and a notice says why", async () => {
  const box = Sandbox.withModel(
    { ...notes, "x.md": "备份保留三十五天。", "y.md": "备份是加密的。" },
    { AMS_MODEL_DIR: mkdtempSync(join(tmpdir(), "models-")), HF_ENDPOINT: await unreachableHub() },
  );
  for (const [text, cause] of [
    [query, "Could not download"],
    ["备份", "English-only"],
  ]) {
    const { results, notices } = await box.run("search", { query: text, mode: "keyword", rerank: true });
    expect(results.map(({ path }) => path)).toEqual(await box.paths(text, { mode: "keyword" }));
    expect(notices.at(-1)).toMatchObject({ code: "not_reranked", message: expect.stringContaining(cause) });
  }
});
