import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { clients } from "../../../src/agents/clients/index.ts";
import { installConfig, uninstallConfig } from "../../../src/agents/config/config-file.ts";
import { pointsToAms } from "../../../src/agents/config/server-entry.ts";
import { removeInstructionBlock, setInstructionBlock } from "../../../src/agents/editing/instruction-block.ts";
import { awkwardText } from "../../support/texts.ts";

const folder = mkdtempSync(join(tmpdir(), "editors-"));
const connection = {
  folder,
  home: mkdtempSync(join(tmpdir(), "home-")),
  url: "http://127.0.0.1:8765/mcp",
  userAgents: [],
  tools: { preAllowed: ["memory_search", "memory_recent"], asking: ["memory_ok"], approving: ["memory_ok"] },
};
const configOf = (name, path) => ({
  ...clients.find((client) => client.name === name).configFiles(connection)[0],
  path,
});

/** Installs twice and uninstalls, and returns the text in between. */
async function roundTrip(config, original) {
  const path = join(folder, config.path);
  const read = () => (existsSync(path) ? readFileSync(path, "utf8") : undefined);
  writeFileSync(path, original);
  expect(await installConfig(connection, config)).toMatchObject({ action: "updated" });
  const installed = read();
  expect([(await installConfig(connection, config)).action, read()]).toEqual(["unchanged", installed]);
  await uninstallConfig(connection, config);
  expect(read()).toBe(original);
  return installed;
}

const lineEnd = fc.constantFrom("\n", "\r\n");
const word = fc.constantFrom("a", "github", "two words", "项目", "x.y", "ams2");
const gap = fc.constantFrom(
  "",
  "",
  " ",
  "\n",
  "\n  ",
  "\n\t",
  " \n\n    ",
  " /* a, } */ ",
  " // b, ]\n",
  "\n  // c\n  ",
);

/** Members between brackets, with white space and comments wherever JSON allows them. */
const container = (brackets, members) =>
  fc.tuple(members, fc.infiniteStream(gap), fc.boolean()).map(([texts, gaps, hasTrailingComma]) => {
    const next = () => gaps.next().value;
    const inside = texts.map((text) => next() + text + next()).join(",");
    return `${brackets[0]}${inside}${texts.length > 0 && hasTrailingComma ? "," : ""}${next()}${brackets[1]}`;
  });
const object = (fields) =>
  container(
    "{}",
    fc
      .record(fields, { requiredKeys: [] })
      .map((record) => Object.entries(record).map(([key, text]) => `"${key}": ${text}`)),
  );
const scalar = fc.oneof(awkwardText(3), fc.integer(), fc.boolean()).map((value) => JSON.stringify(value));
const list = container(
  "[]",
  fc.array(
    word.map((text) => JSON.stringify(text)),
    { maxLength: 3 },
  ),
);
const geminiSettings = object({
  theme: scalar,
  mcpServers: object({ github: object({ command: scalar, args: list }), 项目: object({}) }),
  tools: object({ allowed: list, sandbox: scalar }),
  ui: object({ tips: scalar }),
});

test("in any JSON, a second install changes nothing, the rest survives, and uninstall restores every byte", () =>
  fc.assert(
    fc.asyncProperty(gap, geminiSettings, gap, lineEnd, async (before, settings, after, end) => {
      const original = (before + settings + after).replaceAll("\n", end);
      const installed = await roundTrip(configOf("gemini", "settings.json"), original);
      const errors = [];
      const old = parseJsonc(original);
      expect(parseJsonc(installed, errors, { allowTrailingComma: true })).toEqual({
        ...old,
        mcpServers: { ...old.mcpServers, ams: expect.objectContaining({ url: connection.url }) },
        tools: {
          ...old.tools,
          allowed: [...(old.tools?.allowed ?? []), "mcp_ams_memory_search", "mcp_ams_memory_recent"],
        },
      });
      expect(errors).toEqual([]);
      expect(installed.match(/\/\* a|\/\/ [bc]/g)).toEqual(original.match(/\/\* a|\/\/ [bc]/g));
      if (original.includes("\r\n")) expect(installed).not.toMatch(/[^\r]\n/);
    }),
    { numRuns: 400 },
  ));

const codexSettings = fc
  .tuple(
    fc.subarray(["# mine", 'model = "m" # why', 'notes = """\n[mcp_servers.ams]\n"""', "", "list = [\n  1, # one\n]"]),
    fc.constantFrom(
      [],
      ["[mcp_servers]"],
      ['mcp_servers.github.command = "gh"'],
      ["mcp_servers = {}"],
      ['mcp_servers = { github = { command = "gh" } } # inline'],
      ["[mcp_servers]", 'github = { command = "gh" }'],
      ['[mcp_servers."项目"] # quoted', '  command = "x"', "", '[mcp_servers."项目".env]', 'A = "1"'],
    ),
    fc.subarray(["", "[[hooks]]\nat = 1979-05-27", "[features]\napps = false", "# the end", ""]),
  )
  .map((parts) => parts.flat().join("\n"));

test("in any TOML too, however its servers are written, the rest survives and uninstall restores every byte", () =>
  fc.assert(
    fc.asyncProperty(codexSettings, lineEnd, async (settings, end) => {
      const original = settings.replaceAll("\n", end);
      const installed = await roundTrip(configOf("codex", "config.toml"), original);
      const old = parseToml(original);
      const ams = expect.objectContaining({ url: connection.url, http_headers: { "X-AMS-Project": folder } });
      expect(parseToml(installed)).toEqual({ ...old, mcp_servers: { ...old.mcp_servers, ams } });
      expect(installed.match(/#.*/g)).toEqual(original.match(/#.*/g));
    }),
  ));

test.each([
  '[mcp_servers.ams] # ours\ncommand = "ams"\nargs = ["mcp"]\ntool_timeout_sec = 9\n\n[mcp_servers.ams.env]\nA = "1"\n',
  '[mcp_servers]\nams = { command = "ams", tool_timeout_sec = 9, args = ["mcp"] }\n',
  'mcp_servers.ams.command = "ams"\nmcp_servers.ams.tool_timeout_sec = 9\n',
  '[mcp_servers.ams]\nurl = "x"\ntool_timeout_sec = 9\n[mcp_servers.ams.http_headers]\nx-ams-project = "/old"\n[mcp_servers.ams.tools.memory_ok]\napproval_mode = "approve"',
])("an old TOML entry is brought up to date in place, form %#", async (original) => {
  const config = configOf("codex", "old.toml");
  writeFileSync(join(folder, config.path), original);
  await installConfig(connection, config);
  const approve = { approval_mode: "approve" };
  expect(parseToml(readFileSync(join(folder, config.path), "utf8")).mcp_servers.ams).toEqual({
    url: connection.url,
    http_headers: { "X-AMS-Project": folder },
    tool_timeout_sec: 9,
    tools: { memory_search: approve, memory_recent: approve, memory_ok: { approval_mode: "prompt" } },
  });
});

test("a key that occurs twice in JSON is changed where it counts, and removed everywhere", async () => {
  const config = configOf("kimi", "twice.json");
  const read = () => JSON.parse(readFileSync(join(folder, config.path), "utf8"));
  writeFileSync(join(folder, config.path), '{"mcpServers":{"ams":{"url":"a"},"x":{},"ams":{"url":"b"}}}');
  await installConfig(connection, config);
  expect(read().mcpServers.ams.url).toBe(connection.url);
  await uninstallConfig(connection, config);
  expect(read()).toEqual({ mcpServers: { x: {} } });
});

test("any Markdown gets one block, which can be replaced, and comes back as it was", () => {
  const loneMarker = fc.constantFrom("", "<!-- ams:instructions:start -->\n");
  fc.assert(
    fc.property(
      loneMarker,
      awkwardText(12),
      fc.constantFrom("", "\n", "\n\n"),
      lineEnd,
      (marker, text, ending, end) => {
        const original = (marker + text + ending).replaceAll("\n", end);
        const installed = setInstructionBlock(original, "Old\nrules");
        expect(setInstructionBlock(installed, "New")).toBe(setInstructionBlock(original, "New"));
        expect(removeInstructionBlock(installed)).toBe(original);
      },
    ),
  );
});

test("a block stays where the user moved it, and a copy of it goes", () => {
  const block = (body) => setInstructionBlock("", body);
  expect(setInstructionBlock(`${block("Old")}Mine\n\n${block("Old")}More\n`, "New")).toBe(
    `${block("New")}Mine\nMore\n`,
  );
});

test("a TOML key named __proto__ is only a key", async () => {
  await roundTrip(configOf("codex", "proto.toml"), "__proto__.polluted = 1\n");
  expect({}.polluted).toBeUndefined();
});

test("a file with runs of spaces and slashes, and a rule of many stars, is restored exactly", async () => {
  const allow = JSON.stringify([`${"*".repeat(200)}x`]);
  const original = `{"tools":{"allowed":${allow}},${" ".repeat(200)}"a":1 ${"/".repeat(200)}\n/**/\n}`;
  await roundTrip(configOf("gemini", "long.json"), original);
});

test("an entry whose command and address are not strings does not point to AMS", () => {
  const notAString = { toString: 1 };
  expect(pointsToAms("other", { command: notAString, args: [notAString], url: notAString }, connection.url)).toBe(
    false,
  );
});
