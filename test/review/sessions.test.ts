import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import iconv from "iconv-lite";
import { afterEach, expect, test, vi } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { git } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const session = {
  agent: "codex",
  task: "实现登录 walrus",
  completed: ["Added the route\nand its test"],
  changed_files: ["src/auth.ts"],
  decisions: ["Login uses tokens"],
  failed_attempts: [],
  suggested_candidates: [
    {
      content: "Narwhals sign each request.",
      target_path: ".memory/architecture.md",
      reason: "r",
      risk: "low",
      confidence: 0.86,
      action: "append",
    },
  ],
};

afterEach(() => vi.useRealTimers());

test("a session is a readable record, found at once, and its candidates are not", async () => {
  const box = new Sandbox();
  const { id, path, candidates, confirmation_request } = await box.run("addSession", session);
  expect(path).toMatch(/^sessions\/\d{4}\/\d\d\/\d\d\/实现登录-walrus-\w+\.md$/);
  expect(box.read(path)).toContain(
    "# 实现登录 walrus\n\n## Completed\n\n- Added the route\n  and its test\n\n## Decisions",
  );
  expect(candidates).toMatchObject([
    {
      content: "Narwhals sign each request.",
      target_path: "architecture.md",
      source: id,
      recommended_decision: "approve",
    },
    { content: "Login uses tokens", target_path: "decisions/auto-decisions.md", agent: "codex" },
  ]);
  expect(Object.keys(confirmation_request.candidates[0]).join(" ")).toBe(
    "id content target_path reason risk confidence action recommended_decision recommendation_reason",
  );
  expect((await box.run("review")).candidates).toEqual(candidates);
  expect((await box.run("search", { query: "walrus" })).results).toMatchObject([
    { id, path, tier: "record", type: "session" },
  ]);
  expect(await box.paths("narwhals")).toEqual([]);
  expect((await box.run("beginTask", { task: "anything" })).health.pending_candidates).toBe(2);
});

test("the same session within a day is one record, across midnight too", async () => {
  const box = new Sandbox();
  const sendAt = (time, body = session) => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(time) });
    return box.run("addSession", body);
  };
  const first = await sendAt("2026-03-01T23:50");
  const before = filesUnder(box.root);
  const reordered = Object.fromEntries(Object.entries({ ...session, risks: null }).reverse());
  expect(await sendAt("2026-03-02T23:00", reordered)).toEqual({ ...first, duplicate: true });
  expect(filesUnder(box.root)).toEqual(before);

  const later = await sendAt("2026-03-02T23:55");
  expect(later.path).toMatch(/^sessions\/2026\/03\/02\//);
  expect(later.candidates, "what is waiting is not queued again").toEqual(first.candidates);
});

test("a file in any encoding, a string and standard input are the same session, and it is committed", async () => {
  const box = new Sandbox();
  // An encoding is detected from the text, which takes more than a few words.
  const summary =
    "我们实现了登录接口，并且为它添加了测试。现在用户可以使用令牌登录，不需要每次都输入账号，这是一个主要的改进。";
  const json = JSON.stringify({ ...session, summary }, null, 2);
  box.write(
    {
      "bom.json": `\uFEFF${json.replaceAll("\n", "\r\n")}`,
      "wide.json": iconv.encode(json, "utf-16"),
      "gbk.json": iconv.encode(json, "gbk"),
    },
    box.home,
  );
  const piped = box.start(["session", "add", "-"]);
  piped.child.stdin.end(json);
  const { id } = (await piped.finished).json;
  for (const source of [json, "bom.json", "wide.json", "gbk.json"])
    expect((await box.ams("session", "add", source)).json).toMatchObject({ id, duplicate: true });
  box.write({ "short.json": iconv.encode('{"task":"部署用蓝绿"}', "gbk") }, box.home);
  expect((await box.ams("session", "add", "short.json")).json.error.message).toContain("encoding is uncertain");
  expect([git(box.root, "log", "--format=%s"), git(box.root, "status", "--short")]).toEqual([
    `Record session ${id} of codex`,
    "",
  ]);
});

test("a mistake gets a clear error and changes nothing", async () => {
  const box = new Sandbox();
  const id = await box.suggest("A fact.");
  const add = (fields) => ["session", "add", JSON.stringify({ task: "t", ...fields })];
  const before = filesUnder(box.root, null);
  for (const [args, code, cause] of [
    [["session", "add", '{"task": "t",\n "password": hunter2xyz}'], "INVALID_INPUT", "not valid JSON"],
    [["session", "add", "missing.json"], "INVALID_INPUT", "missing.json is neither a file nor"],
    [["session", "add", "[]"], "INVALID_INPUT", "expected object"],
    [["session", "add", "{}"], "INVALID_INPUT", "task: must be given"],
    [add({ decisions: "one" }), "INVALID_INPUT", "decisions: must be a list"],
    [add({ descisions: [] }), "INVALID_INPUT", "descisions"],
    [
      add({ suggested_candidates: [{ content: "c", confidence: 7 }] }),
      "INVALID_INPUT",
      "suggested_candidates.0.confidence",
    ],
    [
      add({ suggested_candidates: [{ content: "c" }, { content: "d", target_path: "../x.md" }] }),
      "PATH_OUTSIDE_MEMORY",
      "../x.md",
    ],
    [["propose", '{"title":"t"}'], "INVALID_INPUT", "proposed_changes"],
    [["approve", "nope"], "NOT_FOUND", "nope"],
    [["approve", "../../../../repo"], "NOT_FOUND", "repo"],
    [["approve", id, "maybe"], "INVALID_INPUT", "approve, edit, skip, never"],
    [["approve", id, "edit"], "INVALID_INPUT", "content"],
    [["approve", id, "--supersedes", "nothing"], "NOT_FOUND", "nothing"],
    [["write", "a.md"], "INVALID_INPUT", "body: must be given"],
    [["write", "a.md", "--body", " "], "INVALID_INPUT", "body: must not be empty"],
    [["restore", "a.md", "--at", "--all"], "NOT_FOUND", "no version"],
  ]) {
    const { json, status, stdout } = await box.ams(...args);
    expect(json, args.join(" ").slice(0, 80)).toEqual({
      error: { code, message: expect.stringContaining(cause), fix: expect.any(String) },
    });
    expect([status > 0, stdout.includes("hunter2")]).toEqual([true, false]);
  }
  expect(filesUnder(box.root, null)).toEqual(before);
});

test("eight processes write 50 sessions each while the index is rebuilt over and over", async () => {
  const box = new Sandbox();
  const writer = await bundleOf("test/support/write-sessions.ts");
  const notes = Object.fromEntries(
    Array.from({ length: 1500 }, (_, n) => [`old/${n}.md`, `# Note ${n}\n\n${"Some words. ".repeat(200)}`]),
  );
  box.write(notes);
  let isWriting = true;
  let rebuilds = 0;
  const rebuilding = (async () => {
    for (; isWriting; rebuilds++) expect(await box.ams("index", "--rebuild")).toMatchObject({ status: 0 });
  })();
  const results = await Promise.all(
    Array.from({ length: 8 }, (_, n) =>
      run(process.execPath, [writer, `${n}`, "50"], { env: { ...process.env, ...box.env } }),
    ),
  );
  isWriting = false;
  await rebuilding;

  // A writer that finds git busy says so, and leaves its commit to the next.
  const printed = results.map(({ stderr }) => stderr.replace(/^Saved, not committed: another command.*\n/gm, ""));
  expect([printed.join(""), rebuilds > 0]).toEqual(["", true]);
  expect(Object.keys(filesUnder(join(box.notes, "sessions")))).toHaveLength(400);
  expect((await box.run("search", { query: "parallel", type: "session", limit: 1000 })).results).toHaveLength(400);
  expect((await box.run("review", { limit: 1 })).pending).toBe(400);
  await box.run("sync");
  expect(git(box.root, "ls-files", "users/dev/memory/sessions").split("\n")).toHaveLength(400);
}, 600_000);

const run = promisify(execFile);

/** Node 20 runs no TypeScript. The bundle goes where it finds the packages. */
async function bundleOf(entry) {
  const outfile = packagePath("node_modules", ".cache", "ams", "write-sessions.mjs");
  await build({
    entryPoints: [packagePath(entry)],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
  return outfile;
}
