import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { getEncoding } from "js-tiktoken";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { tools } from "../../src/registry/tools.ts";
import { callTool, DaemonSandbox } from "../support/daemon.ts";
import { codeRepository, git, newFolder } from "../support/git.ts";

async function learn({ call }, fact) {
  const { candidates } = await call("finish_task", { task: `Learn that ${fact}`, decisions: [fact] });
  return call("confirm_candidate", { id: candidates[0].id, decision: "approve" });
}

const knowledgeIn = ({ results }) => results.filter(({ tier }) => tier === "knowledge").map(({ snippet }) => snippet);

test.each([
  ["the SDK's client", () => []],
  [
    "the client that negotiates a version",
    () => [
      new modern.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } }),
      modern.StreamableHTTPClientTransport,
    ],
  ],
])("%s begins, finishes and confirms, in a folder named in Chinese", async (_name, kind) => {
  const box = await DaemonSandbox.started();
  const client = await box.connect(await box.project("我的 项目 100%"), ...kind());
  await client.listTools();
  const { task_id, memory_prompt_overhead } = await client.call("begin_task", { task: "实现鉴权 API" });
  expect(memory_prompt_overhead.report).toBe("mem:0 tkns");

  const session = { agent: "codex", task: "实现鉴权 API", task_id, decisions: ["登录接口使用 Token 鉴权"] };
  const { confirmation_request, id: sessionId } = await client.call("finish_task", session);
  expect(await client.call("finish_task", session)).toMatchObject({ id: sessionId, duplicate: true });
  const [{ id }] = confirmation_request.candidates;
  expect(knowledgeIn(await client.call("search", { query: "鉴权" }))).toEqual([]);
  expect((await client.call("confirm_candidate", { id })).error.message).toContain("decision");
  expect(await client.call("confirm_candidate", { id, decision: "approve" })).toMatchObject({
    through: "mcp",
    relayed: true,
  });

  const again = await client.call("begin_task", { task: "登录接口鉴权" });
  expect(again.context_pack.sections[0].text).toContain("登录接口使用 Token 鉴权");
  expect(again.health.project).toBe("我的 项目 100%");
});

test("the 21 tools are cheap to list, and each answers as its schema and REST do", async () => {
  const box = await DaemonSandbox.started({ "a.md": "# Walrus\n\nSee [[b]].", "b.md": "# Clams" });
  const client = await box.connect();
  const { tools: listed } = await client.listTools();
  expect(listed).toHaveLength(21);
  expect(getEncoding("o200k_base").encode(JSON.stringify(listed) + client.getInstructions()).length).toBeLessThan(3000);
  expect(listed.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name)).toEqual([
    "memory_confirm_candidate",
    "memory_approve_proposal",
  ]);

  const samples = {
    task: "walrus",
    query: "walrus",
    target: "a.md",
    title: "Diet",
    proposed_changes: "Seals eat fish.",
    decision: "approve",
    text: "Seals sleep at sea.",
    signal: "helpful",
  };
  for (const { name, description, inputSchema } of listed) {
    expect(description).toMatch(/\bCall\b/);
    if (inputSchema.required?.includes("id")) samples.id = await box.suggest(`${name} ${crypto.randomUUID()}`);
    const args = Object.fromEntries((inputSchema.required ?? []).map((field) => [field, samples[field]]));
    const short = name.replace("memory_", "");
    if (short === "feedback") args.target = samples.target;
    const { output } = tools.find((tool) => tool.name === name).operation;
    for (const answer of [await client.call(short, args), await box.rest(short, args)])
      expect(output.parse(answer), name).toEqual(answer);
  }
  const query = { query: "walrus", explain: true };
  expect([await client.call("search", query), await box.rest("search", query)]).toEqual(
    Array(2).fill(await box.run("search", query)),
  );
});

test("two projects never cross, before or after a restart", async () => {
  const box = await DaemonSandbox.started();
  const [shop, blog] = [await box.connect(await box.project("app")), await box.connect(await box.project("app"))];
  const facts = new Map([
    [shop, "The database is Postgres."],
    [blog, "The database is MongoDB."],
  ]);
  await Promise.all([...facts].map(([client, fact]) => learn(client, fact)));
  const ask = async ([client, fact]) =>
    expect(knowledgeIn(await client.call("search", { query: "database" }))).toEqual([fact]);
  const interleave = () => Promise.all(Array.from({ length: 10 }, () => [...facts].map(ask)).flat());
  await interleave();
  await box.ams("daemon", "restart");
  await interleave();
});

test("projects keep their own repositories and users, and a call may name another repository", async () => {
  const box = await DaemonSandbox.started({ "a.md": "Walrus of the default." });
  await box.run("repoAdd", { name: "team", dir: join(box.home, "team") });
  box.write({ "users/rudy/memory/b.md": "Walrus of the team." }, join(box.home, "team"));
  const [own, teams] = [await box.project(), codeRepository("other")];
  await box.in(teams, "project", "start", "--repo", "team", "--user", "rudy");
  const paths = async (project, args) =>
    (await (await box.connect(project)).call("search", { query: "walrus", ...args })).results.map(({ path }) => path);
  expect([await paths(own), await paths(teams)]).toEqual([["a.md"], ["b.md"]]);
  expect(await paths(own, { repository: "team" })).toEqual([]);
  expect((await box.rest("search", { query: "x", repository: "nope" }, own)).error.code).toBe("UNKNOWN_REPOSITORY");
});

test("a call with no project follows the active user, not the shell that started the daemon", async () => {
  const box = await DaemonSandbox.started();
  await box.run("userUse", { name: "rudy" });
  expect((await box.rest("begin_task", { task: "walrus" })).health.user).toBe("rudy");
});

test("only registered projects are served, and a disabled one answers only health", async () => {
  const box = await DaemonSandbox.started({ "a.md": "Walrus." });
  for (const stranger of [codeRepository("app"), newFolder(), "/no/such/folder", "app", "\0"])
    expect((await (await box.connect(stranger)).call("search", { query: "walrus" })).error.code).toBe(
      "UNKNOWN_PROJECT",
    );

  const project = await box.project("项目 a%20b");
  const worktree = join(newFolder(), "branch");
  git(project, "worktree", "add", worktree);
  const raw = Buffer.from(project).toString("latin1");
  for (const header of [raw, encodeURIComponent(project), encodeURI(join(project, "src")), worktree]) {
    const { json } = await box.http("/api/v1/memory/search?query=walrus", { headers: { "x-ams-project": header } });
    expect(json.results, header).toHaveLength(1);
  }

  await box.run("projectDisable", {}, { cwd: project });
  const { call } = await box.connect(project);
  for (const name of ["begin_task", "finish_task"])
    expect((await call(name, { task: "walrus" })).error.code).toBe("MEMORY_DISABLED");
  expect((await call("health")).status).toBe("disabled");
});

test("bare requests and the shorthand work, and mistakes get JSON-RPC's errors", async () => {
  const box = await DaemonSandbox.started({ "a.md": "# 架构\n\n分层架构。" });
  const post = (body, headers) => box.http("/mcp", { body, headers });
  const rpc = async (method, params) => (await post({ jsonrpc: "2.0", id: 7, method, params })).json;
  expect(await rpc("initialize", {})).toMatchObject({
    id: 7,
    result: { serverInfo: { name: "ams" }, capabilities: { tools: {} } },
  });
  expect((await rpc("tools/list", {})).result.tools).toHaveLength(21);
  const params = { repository: "default_repo", query: "架构", limit: 3 };
  const { structuredContent } = (await rpc("tools/call", { name: "memory_search", arguments: params })).result;
  expect(structuredContent.results).toMatchObject([{ path: "a.md" }]);
  expect((await post({ id: 1, tool: "memory_search", params })).json).toEqual({ id: 1, result: structuredContent });
  expect(await post({ id: 1, tool: "memory_search" })).toMatchObject({
    status: 400,
    json: { id: 1, error: { code: "INVALID_INPUT" } },
  });
  expect((await post({ id: 1, tool: "constructor" })).status).toBe(404);

  expect((await post({ jsonrpc: "2.0", method: "notifications/initialized" })).status).toBe(202);
  for (const mistake of [{ name: "nope" }, undefined, { name: "memory_recent", arguments: "{}" }])
    expect((await rpc("tools/call", mistake)).error.code).toBe(-32602);
  expect((await rpc("tools/call", { name: "memory_recent", arguments: null })).result.isError).toBeUndefined();
  expect((await rpc("resources/list", {})).error.code).toBe(-32601);
  expect(await post("{oops")).toMatchObject({ status: 400, json: { error: { code: -32700 } } });
  for (const junk of ["null", "7", "[]", "{}"]) expect((await post(junk)).status, junk).toBe(400);
  expect((await post({ jsonrpc: "2.0", id: 1, method: "ping" }, { "mcp-protocol-version": "1999-01-01" })).status).toBe(
    400,
  );
  const batch = [1, 2].map((id) => ({ jsonrpc: "2.0", id, method: "ping" }));
  expect((await post(batch)).json.map(({ id }) => id)).toEqual([1, 2]);
});

test("a tool that only reads changes nothing, and no tool sets a remote or stores a secret", async () => {
  const { call } = await (await DaemonSandbox.started()).connect();
  expect((await call("usage_report", { disable_report: true })).error.code).toBe("INVALID_INPUT");
  expect(await call("sync_status", { status: false, push: true })).not.toHaveProperty("committed");
  expect((await call("sync", { remote: newFolder() })).error.message).toContain("command line");
  const { error } = await call("finish_task", { task: "Deploy", decisions: ['{"db_password":"hunter2xyz"}'] });
  expect(error.code).toBe("SECRET_DETECTED");
  expect(JSON.stringify(error)).not.toContain("hunter2xyz");
});

test("mcp-proxy starts the daemon, and starts it again when it has gone", async () => {
  const box = await DaemonSandbox.create({ "a.md": "Walrus." });
  const args = [packagePath("dist", "ams.cjs"), "mcp-proxy", "--project", await box.project("我的 项目")];
  const client = new Client({ name: "claude-code", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { ...process.env, ...box.env } }),
  );
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools).toHaveLength(21);
  expect((await callTool(client, "begin_task", { task: "walrus" })).health.project).toBe("我的 项目");
  expect((await box.ams("daemon", "stop")).json.stopped).toBe(true);
  const { candidates } = await callTool(client, "finish_task", { task: "Count", decisions: ["Walruses are counted."] });
  expect(candidates).toMatchObject([{ agent: "claude" }]);
  await expect(callTool(client, "finish_task", { task: "x".repeat(5_000_000) })).rejects.toThrow("TOO_LARGE");
});

test("mcp-proxy answers what was piped to it before it exits, and `mcp` is refused", async () => {
  const box = await DaemonSandbox.create();
  const { child } = box.start(["mcp-proxy"]);
  const lines = [];
  child.stdout.on("data", (text) => lines.push(...text.trim().split("\n").map(JSON.parse)));
  child.stdin.end('\uFEFF{"jsonrpc":"2.0","id":1,"method":"ping"}\r\n\r\n');
  expect(await new Promise((resolve) => child.on("close", resolve))).toBe(0);
  expect(lines).toEqual([{ jsonrpc: "2.0", id: 1, result: {} }]);
  expect(await box.ams("mcp-proxy", "--project", "/no/such")).toMatchObject({ status: 4, stdout: "" });
  expect((await box.ams("mcp", "--project", ".")).json.error.code).toBe("DIRECT_STDIO_REMOVED");
});

test("mcp-proxy outlives a daemon that failed to start", async () => {
  const box = await DaemonSandbox.create();
  // The folder cannot be made, so neither can a lock.
  box.write({ state: "" }, box.home);
  const env = { ...process.env, ...box.env };
  const child = spawn(process.execPath, [packagePath("dist", "ams.cjs"), "mcp-proxy"], { env, cwd: box.home });
  onTestFinished(() => child.kill());
  async function ping() {
    child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    return JSON.parse((await once(child.stdout, "data"))[0]);
  }
  expect((await ping()).error.message).toContain("STORAGE_FAILED");
  rmSync(join(box.home, "state"));
  expect((await ping()).result).toEqual({});
});
