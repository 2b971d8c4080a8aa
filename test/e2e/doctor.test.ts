import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { newFolder } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const findingsOf = async (box) => (await box.ams("doctor")).json.findings;

test("each finding about the index is fixed by its own command", async () => {
  const box = Sandbox.withModel({ "a.md": "Walruses eat clams.", "b.md": "Narwhals dive deep." });
  const tamper = (sql) => connect(box.indexFile).exec(sql).close();
  for (const [harm, check] of [
    [() => {}, "index"],
    [() => box.remove("b.md"), "index"],
    [() => box.run("write", { path: "c.md", body: "Otters hold hands." }), "vectors"],
    [() => tamper("INSERT INTO terms (terms) VALUES ('delete-all')"), "search"],
    [() => tamper("DROP TABLE files"), "index"],
  ]) {
    await harm();
    const findings = await findingsOf(box);
    expect(findings).toMatchObject([{ check }]);
    await box.ams(...findings[0].fix.split(" ").slice(1));
    expect(await findingsOf(box), findings[0].fix).toEqual([]);
  }
  const { json, status } = await box.ams("project", "status");
  expect([status, json]).toMatchObject([
    0,
    { status: "ok", documents: 2, index: { vector_coverage: 1 }, model: { name: "english", ready: true } },
  ]);
  expect(json.checks).toHaveLength(11);
});

test("it still reports when the configuration, the folder, the model, git or SQLite is what is broken", async () => {
  const box = new Sandbox({ "a.md": "Walrus." });
  await box.run("index");
  const doctor = async (env) => {
    const { status, json } = await box.start(["doctor"], env).finished;
    return [status, json.findings[0].check, json.findings[0].fix];
  };
  expect(await doctor({ PATH: newFolder() })).toEqual([1, "git", expect.stringContaining("install")]);
  expect(await doctor({ AMS_MODEL: "english", AMS_MODEL_DIR: newFolder() })).toEqual([
    0,
    "model",
    "ams models pull english",
  ]);
  const otherNode = join(box.home, "other-node.cjs");
  writeFileSync(
    otherNode,
    'process.dlopen = () => { throw new Error("was compiled against a different Node.js version"); };',
  );
  expect(await doctor({ NODE_OPTIONS: `--require ${otherNode}` })).toEqual([
    1,
    "native_modules",
    expect.stringMatching(/^npm rebuild/),
  ]);
  box.configure({ activeRepository: "usb", repositories: { usb: { memoryDir: "gone" } } });
  expect(await doctor()).toEqual([1, "repository", expect.stringContaining("backup restore")]);
  box.configure({ rerank: "yes" });
  expect(await doctor()).toEqual([1, "configuration", expect.stringContaining("config.json")]);
});
