import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { clients } from "../../../src/agents/clients/index.ts";
import { containsAms, installConfig, readConfigFile, uninstallConfig } from "../../../src/agents/config/config-file.ts";
import { findEntryProblems, pointsToAms } from "../../../src/agents/config/server-entry.ts";
import { recordAt } from "../../../src/agents/editing/config-data.ts";
import { removeInstructionBlock, setInstructionBlock } from "../../../src/agents/editing/instruction-block.ts";
import { UserFile } from "../../../src/agents/editing/user-file.ts";
import { put } from "../../support/transcripts.ts";
import { assertNoCrashMessages } from "../assertions.ts";
import { expandDeepNesting } from "../mutator.ts";
import { markdown } from "./markdown.ts";

export const connectionIn = (folder) => ({
  folder,
  home: join(dirname(folder), "receipts"),
  url: "http://127.0.0.1:8765/mcp",
  proxy: { command: "node", args: ["ams.cjs", "mcp-proxy"] },
  userAgents: [],
  tools: { preAllowed: ["memory_search"], asking: ["memory_ok"], approving: ["memory_ok"] },
});

/** Picks one of the clients' configuration files, and moves it into the case's folder. */
function pickConfig(mutator, folder, isWanted) {
  const configs = clients
    .flatMap((client) =>
      client.configFiles(connectionIn(folder)).map((config) => [`${client.name} ${config.path}`, config]),
    )
    .filter(([, { path }]) => isWanted(path));
  const [name, config] = mutator.pick(configs);
  mutator.notes.push(name);
  return { ...config, path: basename(config.path) };
}

/** Inspects each server in a file, as `ams doctor` does. */
function inspectServers(connection, config) {
  const { serversKey = [], entry: wanted = {} } = config.server ?? {};
  const entries = recordAt(readConfigFile(new UserFile(connection, config.path)), ...serversKey);
  for (const [name, entry] of Object.entries(entries))
    if (pointsToAms(name, entry, connection.url)) findEntryProblems(entry, wanted, [connection.folder]);
}

export async function checkConfigEdit({ config, text }, folder) {
  const connection = connectionIn(folder);
  const path = put(folder, config.path, text);
  inspectServers(connection, config);
  const { action, reason = "", set_aside } = await installConfig(connection, config);
  assertNoCrashMessages([reason]);
  if (action !== "updated")
    return assert.ok(readFileSync(set_aside ?? path).equals(Buffer.from(text)), "what cannot be edited is kept");
  assert.equal((await installConfig(connection, config)).action, "unchanged", "a second install changes nothing");
  const removal = await uninstallConfig(connection, config);
  assertNoCrashMessages([removal.reason ?? ""]);
  const remaining = readConfigFile(new UserFile(connection, config.path));
  assert.ok(!(remaining instanceof Error), "an edit leaves the file readable");
  assert.ok(removal.action === "skipped" || !containsAms(config, remaining), "uninstalling takes AMS out");
}

const servers = { github: { command: "gh", args: ["mcp"] }, ams: { url: "old", headers: { "X-AMS-Project": "/old" } } };
const settings = {
  mcpServers: servers,
  mcp: servers,
  servers,
  context_servers: {},
  permissions: { allow: ["Bash(npm *)", "mcp__ams__*"], ask: [], deny: ["mcp__*"] },
  permission: { "ams_*": "allow", bash: { "*": "ask" } },
  tools: { allowed: ["a"] },
  hooks: { Stop: [{ hooks: [{ type: "command", command: "ams hook stop" }] }] },
};
const jsonGrammar = {
  words: [",", ":", "*", "// c\n", "/* c */", "//", '"k%d": 1,', '"ams": {},', '"a",', "{},", "null", "1e999", "\\u"],
  pairs: ["[ ]", "{ }", '{"a": }', '"a":{ },', "/* */"].map((pair) => pair.split(" ")),
};

export const jsonConfig = {
  make(mutator, folder) {
    const config = pickConfig(mutator, folder, (path) => !path.endsWith(".toml"));
    const sample = mutator.pick([settings, { mcpServers: servers }]);
    const stringify = (data) => JSON.stringify(data, null, mutator.pick([0, 2, "\t"]));
    const text = mutator.below(2)
      ? expandDeepNesting(stringify(mutator.data(sample, jsonGrammar)))
      : mutator.text(stringify(mutator.pick([sample, { mcpServers: { a: {} } }, {}])), jsonGrammar);
    return { config, text };
  },
  check: checkConfigEdit,
};

const tomlFiles = [
  '# mine\nmodel = "m" # why\nlist = [\n  1,\n]\n\n[mcp_servers.github]\ncommand = "gh"\n\n[[hooks]]\nat = 1979-05-27\n',
  '[mcp_servers.ams]\ncommand = "ams"\nargs = ["mcp"]\n\n[mcp_servers.ams.env]\nA = "1"\n',
  'mcp_servers = { ams = { url = "old" }, github = { command = "gh" } }\n',
];
const tomlGrammar = {
  words: [
    "\nk%d = 1",
    "\n[t%d]",
    "\n[[a]]",
    "\n[mcp_servers.ams.t%d]",
    "a.",
    " = ",
    "# c\n",
    "1,",
    "nan",
    "\n__proto__.a = 1",
  ],
  pairs: ["[ ]", "[[ ]]", "{a= }", '""" """', "' '"].map((pair) => pair.split(" ")),
  maxLength: 50_000,
};

export const tomlConfig = {
  make: (mutator, folder) => ({
    config: pickConfig(mutator, folder, (path) => path.endsWith(".toml")),
    text: mutator.text(mutator.pick(tomlFiles), tomlGrammar),
  }),
  async check(input, folder) {
    await checkConfigEdit(input, folder);
    assert.deepEqual(Object.keys(Object.prototype), [], "no key reaches Object.prototype");
  },
};

const blockGrammar = { ...markdown, pairs: [["start", "end"].map((edge) => `\n<!-- ams:instructions:${edge} -->`)] };

export const instructions = {
  make: (mutator) =>
    mutator.text(mutator.pick(["# Rules\n\nMine.\n", setInstructionBlock("Mine.\n", "Old")]), blockGrammar),
  check(text) {
    const installed = setInstructionBlock(text, "New rules");
    assert.ok(
      installed.includes("New rules") && !removeInstructionBlock(installed).includes("New rules"),
      "a block can be added and removed",
    );
  },
};
