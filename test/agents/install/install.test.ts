import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test, vi } from "vitest";
import { packagePath } from "../../../src/platform/fs/paths.ts";
import { tools } from "../../../src/registry/tools.ts";
import { newFolder } from "../../support/git.ts";
import { filesUnder } from "../../support/sandbox.ts";
import { everyAgent, Project } from "../project.ts";

const url = "http://127.0.0.1:8765/mcp";
const preAllowed = tools.filter((tool) => tool.isPreAllowed).map(({ name }) => name);
const namesIn = ({ agents }) => agents.map(({ agent }) => agent);
const changesIn = ({ agents, instructions }) => [...agents.flatMap(({ files }) => files), ...instructions];

test("each client gets the entry that it reads, and only reading and recording tools are allowed", async () => {
  const project = new Project();
  const { agents } = await project.install(everyAgent, { hooks: false });
  const headers = { "X-AMS-Project": project.folder.replace("我的 app", "%E6%88%91%E7%9A%84%20app") };
  const allowed = (prefix, suffix = "") => preAllowed.map((name) => prefix + name + suffix);
  const rulesFor = (prefix, yes, no) =>
    Object.fromEntries(tools.map(({ name, isPreAllowed }) => [prefix + name, isPreAllowed ? yes : no]));
  const expected = {
    ".mcp.json": { mcpServers: { ams: { type: "http", url, headers, alwaysLoad: true } } },
    ".claude/settings.local.json": { enabledMcpjsonServers: ["ams"], permissions: { allow: allowed("mcp__ams__") } },
    ".codex/config.toml": {
      mcp_servers: {
        ams: {
          url,
          http_headers: headers,
          tools: rulesFor("", { approval_mode: "approve" }, { approval_mode: "prompt" }),
        },
      },
    },
    ".cursor/mcp.json": { mcpServers: { ams: { url, headers } } },
    ".cursor/cli.json": { permissions: { allow: allowed("Mcp(ams:", ")"), deny: [] } },
    "opencode.json": {
      $schema: "https://opencode.ai/config.json",
      mcp: { ams: { type: "remote", url, headers, oauth: false } },
      permission: rulesFor("ams_", "allow", "ask"),
    },
    ".gemini/settings.json": {
      mcpServers: { ams: { type: "http", url, headers } },
      tools: { allowed: allowed("mcp_ams_") },
    },
    ".kimi-code/mcp.json": { mcpServers: { ams: { url, headers } } },
    ".vscode/mcp.json": { servers: { ams: { type: "http", url, headers } } },
    ".zed/settings.json": { context_servers: { ams: { url, headers } } },
    ".kiro/settings/mcp.json": { mcpServers: { ams: { url, headers, autoApprove: preAllowed } } },
  };
  for (const [path, config] of Object.entries(expected)) expect(project.config(path), path).toEqual(config);
  expect(preAllowed.filter((name) => /confirm|approve/.test(name))).toEqual([]);

  const instructions = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "OPENCODE_AMS.md", ".cursor/rules/ams.md"];
  expect(Object.keys(project.snapshot()[0].files)).toEqual([...Object.keys(expected), ...instructions].sort());
  for (const path of instructions) expect(project.read(path)).toContain("memory_begin_task");
  expect(agents.filter(({ trust_step }) => !trust_step)).toMatchObject([{ agent: "opencode" }]);
  expect((await project.run("repoCurrent")).locations).toEqual([project.folder]);
});

const handWritten = {
  "AGENTS.md": "# House rules\r\n\r\nUse tabs.",
  "CLAUDE.md": iconv.encode("# 规则\n\n提交之前，请先运行全部测试。\n", "gbk"),
  "GEMINI.md": "",
  ".mcp.json": '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t"db": { "command": "db" }\r\n\t}\r\n}\r\n',
  ".claude/settings.local.json": '{"permissions":{"allow":["Bash(ls)"],"deny":[]}}',
  ".codex/config.toml": '# Mine\nmodel = "m"\n\n[mcp_servers.db] # local\ncommand = "db"\n',
  ".cursor/cli.json": '{ "permissions": { "allow": [], "deny": ["Shell(rm)"] } }',
  ".cursor/mcp.json": Buffer.from('\uFEFF{"mcpServers": {}}', "utf16le"),
  "opencode.jsonc": '{\n  // Mine\n  "mcp": {\n    "db": { "type": "local", "command": ["db"] }, // local\n  },\n}\n',
  ".vscode/mcp.json": "{\n}\n",
};

test.each([
  ["an empty project", {}],
  ["hand-written files in several encodings", handWritten],
])("in %s, a second run changes no byte and uninstall undoes it", async (_, files) => {
  const project = new Project(files);
  mkdirSync(join(project.folder, ".zed"));
  const before = project.snapshot();
  await project.run("projectInit");
  const first = await project.install(everyAgent);
  expect(changesIn(first).filter(({ reason }) => reason)).toEqual([]);
  const installed = project.snapshot();
  expect(project.read("AGENTS.md").match(/ams:instructions:start/g)).toHaveLength(1);

  await project.run("addSession", { task: "Use the memory" });
  await project.run("projectInit");
  const second = await project.install();
  expect(namesIn(second)).toEqual(namesIn(first));
  expect(changesIn(second).filter(({ action }) => action !== "unchanged")).toEqual([]);
  expect(project.snapshot()).toEqual(installed);

  await project.run("uninstallAgent");
  expect(project.snapshot()).toEqual(before);
  expect(changesIn(await project.run("uninstallAgent"))).toEqual([]);
});

test("other servers, comments and the file's own layout survive", async () => {
  const project = new Project(handWritten);
  await project.install("all");
  expect(project.read(".mcp.json")).toMatch(/^\uFEFF\{\r\n\t"mcpServers".*"db" \},\r\n\t\t"ams": \{\r\n\t\t\t"type"/s);
  expect(project.read(".codex/config.toml")).toContain(
    `${handWritten[".codex/config.toml"]}\n[mcp_servers.ams]\nurl =`,
  );
  expect(project.read("opencode.jsonc")).toContain('["db"] }, // local\n    "ams": {\n');
  expect(existsSync(join(project.folder, "opencode.json"))).toBe(false);
  expect(readFileSync(join(project.folder, ".cursor/mcp.json"), "utf16le")).toContain(url);
});

test("uninstall keeps what the user added since, also on a machine that did not install", async () => {
  const project = new Project();
  await project.install("cursor,codex");
  project.write({
    ".cursor/mcp.json": { mcpServers: { ...project.config(".cursor/mcp.json").mcpServers, db: { command: "db" } } },
    ".cursor/cli.json": { permissions: { ...project.config(".cursor/cli.json").permissions, deny: ["Shell(rm)"] } },
    "AGENTS.md": `${project.read("AGENTS.md")}Use tabs.\n`,
  });
  rmSync(join(project.box.home, "state"), { recursive: true });
  await project.run("uninstallAgent", { agent: "cursor" });
  expect(project.read("AGENTS.md")).toContain("memory_begin_task"); // Codex still reads it
  await project.run("uninstallAgent", { agent: "codex" });
  expect(project.snapshot()[0].files).toEqual({
    ".cursor/mcp.json": '{"mcpServers":{"db":{"command":"db"}}}',
    ".cursor/cli.json": '{"permissions":{"allow":[],"deny":["Shell(rm)"]}}',
    "AGENTS.md": "Use tabs.\n",
  });
});

test("the user's own keys and stricter rules for AMS stay", async () => {
  const project = new Project({
    "opencode.json": {
      mcp: { ams: { type: "local", command: ["ams", "mcp"], timeout: 9, headers: { A: "b" } } },
      permission: { "ams_*": "ask", ams_memory_approve_proposal: "deny" },
    },
    ".codex/config.toml": '[mcp_servers.ams.tools.memory_search]\napproval_mode = "prompt"\n',
  });
  await project.install(["opencode", "codex"]);
  const { mcp, permission } = project.config("opencode.json");
  expect(mcp.ams).toEqual({
    type: "remote",
    url,
    oauth: false,
    timeout: 9,
    headers: expect.objectContaining({ A: "b" }),
  });
  expect(permission).toEqual({ "ams_*": "ask", ams_memory_approve_proposal: "deny" });
  expect(project.config(".codex/config.toml").mcp_servers.ams.tools.memory_search.approval_mode).toBe("prompt");
});

test.each([
  ["cursor", ".cursor/mcp.json", '{"mcpServers": {"token": "s3cret"'],
  ["cursor", ".cursor/mcp.json", "[]"],
  ["cursor", ".cursor/mcp.json", '{"mcpServers": ["s3cret"]}'],
  ["cursor", ".cursor/mcp.json", "\x01\x02\0\0\x03\x04\x05"],
  ["codex", ".codex/config.toml", "token = s3cret"],
])("an invalid file is set aside whole, case %#", async (agent, path, text) => {
  const project = new Project({ [path]: text });
  const [{ set_aside, reason }] = changesIn(await project.install(agent));
  expect(set_aside.slice(project.folder.length + 1)).toMatch(new RegExp(`^${path}\\.invalid-\\d{17}$`));
  expect([readFileSync(set_aside, "utf8"), reason.includes("s3cret")]).toEqual([text, false]);
  expect(project.read(path)).toContain(url);
});

test("a link inside the project stays a link, and one that leads out is not written through", async () => {
  const project = new Project();
  const outside = newFolder("outside");
  writeFileSync(join(outside, "rules.md"), "Theirs.");
  const links = {
    "CLAUDE.md": "AGENTS.md",
    "GEMINI.md": join(outside, "rules.md"),
    "OPENCODE_AMS.md": join(outside, "missing.md"),
    ".cursor": outside,
    ".mcp.json": ".git/new.json",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(project.folder, path));
  const report = await project.install("all");
  const skipped = changesIn(report).flatMap(({ path, action }) => (action === "skipped" ? path : []));
  expect([report.passed, skipped.sort()]).toEqual([
    false,
    [
      ".cursor/cli.json",
      ".cursor/hooks.json",
      ".cursor/mcp.json",
      ".cursor/rules/ams.md",
      ".mcp.json",
      "GEMINI.md",
      "OPENCODE_AMS.md",
    ],
  ]);
  expect(project.read("CLAUDE.md").match(/ams:instructions:start|@AGENTS/g)).toHaveLength(1);
  await project.run("uninstallAgent");
  expect(filesUnder(outside)).toEqual({ "rules.md": "Theirs." });
  for (const path of Object.keys(links)) expect(lstatSync(join(project.folder, path)).isSymbolicLink()).toBe(true);
});

test("a file where a folder should be stops that client alone, and a private file stays private", async () => {
  const project = new Project({ ".codex": "" });
  writeFileSync(join(project.folder, "opencode.json"), "{}", { mode: 0o600 });
  const { status, json } = await project.ams("install-agent", "--agent", "codex", "--agent", "opencode");
  expect([status, ...json.agents.map(({ files }) => files[0].action)]).toEqual([1, "skipped", "updated"]);
  expect(statSync(join(project.folder, "opencode.json")).mode & 0o777).toBe(0o600);
});

test("a new instruction file does not hide the one that a client read before", async () => {
  const withAgents = new Project({ "AGENTS.md": "Mine." });
  const withClaude = new Project({ "CLAUDE.md": "Mine." });
  for (const project of [withAgents, withClaude]) await project.run("projectInit");
  withAgents.write({ "CLAUDE.md": `Later.\n\n${withAgents.read("CLAUDE.md")}` });
  await withAgents.install("claude");
  expect(withAgents.read("CLAUDE.md")).toMatch(/^@AGENTS\.md$/m);
  expect(withClaude.read("AGENTS.md")).toContain("follow CLAUDE.md");
  expect(withClaude.read("CLAUDE.md")).toContain("never approve unasked");

  const zed = new Project({ ".rules": "Mine." });
  expect((await zed.install("zed")).instructions).toEqual([{ path: ".rules", action: "updated" }]);
});

test("by default it takes Cursor, Codex, opencode and whatever else is installed", async () => {
  const project = new Project();
  await project.run("projectInit", { instructions: false });
  expect(project.snapshot()[0].names).toEqual([]);
  const programs = newFolder("bin");
  vi.stubEnv("PATH", programs);
  for (const _ of [1, 2])
    expect(namesIn(await project.install(undefined, { shared: true }))).toEqual([
      "codex",
      "cursor",
      "opencode",
      "shared",
    ]);
  project.write({ kimi: "" }, programs);
  project.write({ ".gemini/settings.json": {} }, project.home);
  expect(namesIn(await project.install())).toEqual(["codex", "cursor", "opencode", "gemini", "kimi"]);
  await expect(project.install("codex,emacs")).rejects.toMatchObject({ code: "INVALID_INPUT", fix: /--print/ });
});

test("Claude Desktop gets a bridge for each project, and loses only the one that is uninstalled", async () => {
  const projects = [new Project({}, "shop"), new Project({}, "shop")];
  projects[0].box.env.AMS_PORT = "9123";
  const [{ path }] = changesIn(await projects[0].install("claude-desktop"));
  await projects[1].install("claude-desktop");
  const servers = () => Object.values(JSON.parse(readFileSync(path, "utf8")).mcpServers);
  const bridge = ({ folder, box }, env) => ({
    command: process.execPath,
    args: [packagePath("dist", "ams.cjs"), "mcp-proxy", "--project", folder],
    env: { AMS_HOME: box.home, ...env },
  });
  expect(servers()).toEqual([bridge(projects[0], { AMS_PORT: "9123" }), bridge(projects[1])]);
  await projects[0].run("uninstallAgent");
  expect(servers()).toEqual([bridge(projects[1])]);
});

test("--print writes nothing, and the text of a run names each file and trust step", async () => {
  const project = new Project();
  const before = [project.snapshot(), filesUnder(project.box.home)];
  const { json } = await project.ams("project", "install-agent", "--print");
  expect(json).toMatchObject({ registered: false, mcpServers: { ams: { type: "http", url } } });
  expect(decodeURIComponent(json.mcpServers.ams.headers["X-AMS-Project"])).toBe(project.folder);
  expect([project.snapshot(), filesUnder(project.box.home)]).toEqual(before);

  const { stdout } = await project.ams("install-agent", "--agent", "codex", "--transport", "http", "--text");
  expect(stdout).toMatch(
    /Codex\n +\.codex\/config\.toml created\n +\.codex\/hooks\.json created\n.*trust the project.*\n.*Approve AMS/,
  );
  expect((await project.ams("uninstall-agent", "--text")).stdout).toContain(".codex/config.toml removed");
});

const geminiSettings = ".gemini/settings.json";

test("Gemini CLI gets no project list of allowed tools that would cancel the user's own", async () => {
  const project = new Project();
  const allowed = async () => {
    await project.install("gemini");
    return project.config(geminiSettings).tools?.allowed;
  };
  expect(await allowed()).toContain("mcp_ams_memory_search");
  project.write({ [geminiSettings]: { tools: { allowed: ["run_shell_command(git)"] } } }, project.home);
  expect(await allowed()).toBeUndefined();
  project.write({ [geminiSettings]: { tools: { allowed: ["read_file"] } } });
  expect(await allowed()).toEqual(expect.arrayContaining(["read_file", "mcp_ams_memory_search"]));
});
