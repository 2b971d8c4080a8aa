import { expect, test } from "vitest";
import { everyAgent, Project } from "../agents/project.ts";

const agentFindings = async (project) =>
  (await project.run("health")).findings.filter(({ check }) => check === "agents");

const write = (files) => (project) => project.write(files);
const writeForUser = (files) => (project) => project.write(files, project.home);
const replace = (path, from, to) => (project) => project.write({ [path]: project.read(path).replace(from, to) });
const edit = (path, change) => (project) => {
  const config = project.config(path);
  change(config);
  project.write({ [path]: config });
};
const stdio = { command: "ams", args: ["mcp"] };
const oldEntry = { mcpServers: { ams: { transport: "http", url: "http://127.0.0.1:8765/mcp" } } };
const withoutAsking = "without asking";

test("a project with no agent gets no warning, whatever other files there are", async () => {
  const project = new Project({ ".vscode/mcp.json": "{broken", ".cursor/mcp.json": { mcpServers: { db: {} } } });
  project.write({ ".cursor/mcp.json": oldEntry }, project.home);
  const { agent_mcp_configs, findings } = await project.run("health");
  expect(findings).toEqual([]);
  expect(agent_mcp_configs).toEqual([
    { agent: "codex", path: ".codex/config.toml", exists: false, has_ams_server: false, status: "missing" },
    { agent: "cursor", path: ".cursor/mcp.json", exists: true, has_ams_server: false, status: "missing" },
    { agent: "opencode", path: "opencode.json", exists: false, has_ams_server: false, status: "missing" },
  ]);
});

test("each finding about an agent is fixed by its own command", async () => {
  const project = new Project();
  const { agents } = await project.install(everyAgent);
  const desktop = agents.at(-1).files[0].path;
  expect((await project.run("health")).agent_mcp_configs.map(({ status }) => status)).toEqual(Array(10).fill("ok"));

  for (const [damage, expectedMessage] of [
    [write({ ".cursor/mcp.json": { mcpServers: { ams: stdio } } }), "direct stdio"],
    [
      edit(".gemini/settings.json", ({ mcpServers }) => Object.assign(mcpServers.ams, oldEntry.mcpServers.ams)),
      "`transport`",
    ],
    [edit(".mcp.json", ({ mcpServers }) => delete mcpServers.ams.type), '"type": "http"'],
    [write({ ".codex/mcp.json": oldEntry }), "Codex ignores"],
    [write({ ".opencode/mcp.json": oldEntry }), "opencode ignores"],
    [edit("opencode.json", (config) => Object.assign(config, oldEntry)), "under mcpServers"],
    [write({ ".opencode/opencode.json": { mcp: { ams: {} } } }), "in opencode.json alone"],
    [replace(".codex/config.toml", "8765", "1234"), "8765/mcp"],
    [replace(".zed/settings.json", "%20app", "%20other"), "this folder"],
    [replace(".vscode/mcp.json", /%E6.*%20/, "我的 "), "percent-encoded"],
    [write({ ".kimi-code/mcp.json": "{broken" }), "not valid JSON"],
    [edit(".cursor/mcp.json", ({ mcpServers }) => Object.assign(mcpServers, { memory: stdio })), "named memory"],
    [writeForUser({ ".codex/config.toml": '[mcp_servers.ams]\ncommand = "ams"\n' }), "duplicate"],
    [writeForUser({ ".claude.json": { projects: { [project.folder]: { ...oldEntry, trusted: true } } } }), "duplicate"],
    [write({ ".claude/settings.json": { permissions: { allow: ["mcp__ams"] } } }), withoutAsking],
    [replace(".claude/settings.local.json", "memory_graph", "memory_confirm_candidate"), withoutAsking],
    [replace(".codex/config.toml", "url =", 'default_tools_approval_mode = "approve"\nurl ='), withoutAsking],
    [replace(".codex/config.toml", '"prompt"', '"approve"'), withoutAsking],
    [replace(".cursor/cli.json", "memory_graph", "*"), withoutAsking],
    [edit("opencode.json", ({ permission }) => Object.assign(permission, { "*": "allow" })), withoutAsking],
    [edit("opencode.json", (config) => Object.assign(config, { permission: "allow" })), withoutAsking],
    [edit(".gemini/settings.json", ({ mcpServers }) => Object.assign(mcpServers.ams, { trust: true })), withoutAsking],
    [edit(".gemini/settings.json", (config) => Object.assign(config, { mcp: { allowed: ["ams"] } })), withoutAsking],
    [replace(".kiro/settings/mcp.json", "memory_graph", "*"), withoutAsking],
    [() => project.write({ [desktop]: project.box.read(desktop, "/").replace("ams.cjs", "gone.cjs") }, "/"), "is gone"],
    [() => project.box.configure({}), "not registered"],
  ]) {
    damage(project);
    const findings = await agentFindings(project);
    expect(findings).toMatchObject([{ level: "warning", message: expect.stringContaining(expectedMessage) }]);
    expect(await project.ams(...findings[0].fix.split(" ").slice(1))).toMatchObject({ status: 0 });
    expect(await agentFindings(project), findings[0].message).toEqual([]);
  }
  expect(JSON.parse(project.box.read(".claude.json", project.home))).toEqual({
    projects: { [project.folder]: { trusted: true } },
  });
  expect(project.snapshot()[0].names).not.toContain(".codex/mcp.json");
});

test.each([
  ["claude", ".mcp.json", "{ /* mine */ }", "a comment"],
  ["claude", ".claude/settings.local.json", '{"model": "m",}', "a trailing comma"],
  ["gemini", ".gemini/settings.json", "\uFEFF{ /* mine */ }", "a byte-order mark"],
])("what %s would reject in %s is kept, and reported", async (agent, path, text, syntax) => {
  const project = new Project({ [path]: text });
  const expectedMessage = expect.stringContaining(syntax);
  expect((await project.install(agent)).agents[0].files).toContainEqual({
    path,
    action: "updated",
    reason: expectedMessage,
  });
  expect(await agentFindings(project)).toMatchObject([
    { message: expectedMessage, fix: `$EDITOR '${project.folder}/${path}'` },
  ]);
});
