import { statSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { callTool, freePort } from "../support/daemon.ts";
import { git } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { startServer, team } from "../support/team.ts";

const noVariables = { AMS_URL: undefined, AMS_TOKEN: undefined };

async function connectClient(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return (name, args) => callTool(client, name, args);
}

test("commands reach the token's memory from any clone, with the server's errors and this checkout's drift", async () => {
  const { server, proxy, teamClient, tokenFor } = await team();
  const [a, b] = [await teamClient("here"), await teamClient("月饼 there")];
  const { candidates } = await a.ams("remember", "The walrus queue is drained in `main.ts`.");
  await b.ams("approve", candidates[0].id);
  const { results } = await a.ams("search", "walrus");
  expect(results).toEqual((await server.ams("search", "walrus", "--user", "mate")).json.results);
  expect(results).toHaveLength(1);
  expect((await b.ams("project", "list")).projects).toMatchObject([{ name: "shop", current: true, items: 1 }]);
  expect((await b.exec(["search", "walrus", "--text"])).stdout).toContain("walrus queue");
  expect(await a.exec(["read", "nothing.md"])).toMatchObject({ status: 4, json: { error: { code: "NOT_FOUND" } } });
  expect((await a.ams("index")).error.code).toBe("FORBIDDEN");
  expect((await a.exec(["search", "walrus"], { AMS_TOKEN: "wrong" })).json.error.code).toBe("UNAUTHORIZED");
  expect((await a.exec(["search", "walrus"], { AMS_TOKEN: await tokenFor("other") })).json.results).toEqual([]);
  expect((await a.ams("web", "--no-open")).url).toMatch(new RegExp(`^${proxy.url}.*/web\\?repository=\\w+&project=p-`));
  expect((await a.ams("token", "list")).error.fix).toContain("the server's machine");
  expect(Object.keys(filesUnder(a.box.home)).filter((path) => !path.startsWith("state/"))).toEqual([]);
  expect(JSON.stringify(proxy.requests)).not.toContain(encodeURIComponent(a.cwd));

  git(b.cwd, "rm", "main.ts");
  git(b.cwd, "commit", "-m", "Remove it");
  const gone = { drift: "gone", drift_files: [{ path: "main.ts", state: "gone" }] };
  expect((await b.ams("search", "walrus")).results).toMatchObject([gone]);
  expect((await b.ams("context", "walrus queue")).context_pack.sections).toMatchObject([gone]);
  expect((await a.ams("search", "walrus")).results[0].drift).toBeUndefined();

  const doctor = await a.ams("doctor");
  expect(doctor).toMatchObject({ passed: true, user: "mate", repository: { memory_dir: proxy.url } });
  expect(doctor.checks[0]).toEqual({ check: "server", status: "ok", summary: `${proxy.url}, as mate (member)` });
  expect(await a.exec(["doctor"], { AMS_TOKEN: "wrong" })).toMatchObject({
    status: 1,
    json: { findings: [{ check: "server", level: "error" }] },
  });

  await a.ams("project", "disable");
  proxy.requests.length = 0;
  expect((await a.ams("search", "walrus")).error.code).toBe("MEMORY_DISABLED");
  expect(proxy.requests).toEqual([]);
});

test("a server that is unreachable, redirects or is not AMS is an error, and the local memory never answers", async () => {
  const box = new Sandbox({ "a.md": "# Walrus" });
  const secret = "not-for-any-log";
  const errorAt = async (AMS_URL, AMS_TOKEN = secret) => {
    const { json, stdout, stderr } = await box.start(["search", "walrus"], { AMS_URL, AMS_TOKEN }).finished;
    expect(stdout + stderr).not.toContain(secret);
    return `${json.error.code} ${json.error.message}`;
  };
  const followed = [];
  const elsewhere = await startServer((request, response) => response.end(String(followed.push(request.url))));
  const redirecting = await startServer((_request, response) => response.writeHead(307, { location: elsewhere }).end());
  const echoing = await startServer((request, response) => response.end(`<p>${request.headers.authorization}</p>`));
  expect(await errorAt(`http://127.0.0.1:${await freePort()}`)).toMatch(/^DAEMON_UNAVAILABLE .*ECONNREFUSED/);
  expect(await errorAt(redirecting)).toMatch(/^INVALID_CONFIG .*redirect/);
  expect(await errorAt(echoing)).toMatch(/^DAEMON_UNAVAILABLE .*not as AMS does/);
  expect(await errorAt(echoing.replace("http", "https"))).toMatch(/^DAEMON_UNAVAILABLE .*cannot be reached/);
  expect(await errorAt(elsewhere.replace("//", `//me:${secret}@`))).toMatch(/^INVALID_CONFIG AMS_URL/);
  expect(await errorAt("no address")).toMatch(/^INVALID_CONFIG AMS_URL/);
  expect(await errorAt(elsewhere, `${secret}\nx`)).toMatch(/^INVALID_CONFIG AMS_TOKEN/);

  // What comes with a clone names no server.
  const cwd = join(box.home, "clone");
  const server = { url: elsewhere, user: "dev" };
  const config = { AMS_URL: elsewhere, server, repositories: { default_repo: { memoryDir: "x", server } } };
  box.write({ ".ams/config.json": JSON.stringify(config) }, cwd);
  expect((await box.start(["search", "walrus"], {}, cwd).finished).json.results).toHaveLength(1);
  expect(followed).toEqual([]);
});

test("project start points each client at the server through the bridge, and a local start takes that back", async () => {
  const { proxy, token, teamClient } = await team();
  const { box, cwd, ams, exec } = await teamClient("here");
  const agents = ["claude", "codex", "opencode", "cursor", "gemini", "kimi", "zed", "vscode"].flatMap((name) => [
    "--agent",
    name,
  ]);
  const url = `${proxy.url}/mcp`;
  // As the last release wrote them.
  const headers = { "X-AMS-Project": "identity", Authorization: `Bearer \${AMS_TOKEN}` };
  const codex = `[mcp_servers.ams]\nurl = "${url}"\nbearer_token_env_var = "AMS_TOKEN"\n`;
  const direct = JSON.stringify({ mcpServers: { ams: { type: "http", url, headers } } });
  box.write({ ".mcp.json": direct, ".codex/config.toml": codex }, cwd);
  expect(await ams("project", "start", ...agents)).toMatchObject({ passed: true, url, user: "mate" });
  const entryIn = (path, key = "mcpServers") => JSON.parse(box.read(path, cwd))[key].ams;
  for (const path of [".mcp.json", ".gemini/settings.json", ".cursor/mcp.json", ".kimi-code/mcp.json"])
    expect(entryIn(path).args).toContain("mcp-proxy");
  expect(entryIn("opencode.json", "mcp")).toMatchObject({ type: "local", environment: { AMS_HOME: box.home } });
  expect(box.read(".codex/config.toml", cwd)).toContain("mcp-proxy");
  expect(JSON.stringify(filesUnder(cwd))).not.toMatch(/AMS_TOKEN|identity|\/mcp\b(?!\.)/);
  const holders = (folder) =>
    Object.entries(filesUnder(folder)).flatMap(([path, text]) => (text.includes(token) ? path : []));
  expect(holders(cwd)).toEqual([]);
  expect(holders(box.home)).toEqual([expect.stringMatching(/^state\/servers\/.*\.token$/)]);
  expect(statSync(join(box.home, holders(box.home)[0])).mode & 0o077).toBe(0);
  expect((await ams("doctor")).findings.filter(({ message }) => !message.startsWith("On the server"))).toEqual([]);

  // As a desktop application starts it, with none of the shell's variables.
  const { command, args, env } = entryIn(".zed/settings.json", "context_servers");
  const bridged = await connectClient(new StdioClientTransport({ command, args, env: { ...env, HOME: box.home } }));
  const { handoff } = await bridged("handoff", { action: "create", goal: "Feed the walrus" });
  expect((await bridged("handoff", { action: "accept" })).handoff).toMatchObject({ id: handoff.id });
  expect((await bridged("handoff", { action: "accept" })).handoff).toBeNull();
  expect((await ams("handoff", "list")).handoffs).toMatchObject([{ id: handoff.id, status: "claimed" }]);

  await ams("write", "walrus.md", "--body", "# Walrus");
  const foundWithout = async () => (await exec(["search", "walrus"], noVariables)).json.results;
  expect(await foundWithout()).toHaveLength(1);
  expect((await box.rest("search", { query: "walrus" }, cwd)).error.message).toContain(proxy.url);
  expect((await box.start(["repo", "current"], noVariables).finished).json.name).toBe("default_repo");

  await exec(["project", "start", "--repo", "default_repo"], noVariables);
  expect(await foundWithout()).toEqual([]);
  expect(JSON.stringify(filesUnder(cwd))).not.toMatch(/AMS_TOKEN|identity|mcp-proxy/);
  expect((await ams("doctor")).findings).toContainEqual(
    expect.objectContaining({ check: "server", fix: "ams project start" }),
  );
});

test("a refused token sets nothing up", async () => {
  const { ams, box, cwd } = await (await team()).teamClient("here", { AMS_TOKEN: "wrong" });
  expect((await ams("project", "start")).error.code).toBe("UNAUTHORIZED");
  expect(Object.keys(filesUnder(cwd))).toEqual(["main.ts"]);
  expect(Object.keys(filesUnder(box.home))).not.toContain("config.json");
});
