import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { installConfig } from "../src/agents/config/config-file.ts";
import { JsonLines, readJsonDocument as readTranscript } from "../src/agents/transcripts/json-lines.ts";
import { TurnList } from "../src/agents/transcripts/turn-list.ts";
import { completeInput } from "../src/cli/arguments/input.ts";
import { loadSettings } from "../src/config/settings.ts";
import { Authenticator } from "../src/daemon-server/auth.ts";
import { createDispatcher } from "../src/daemon-server/dispatch.ts";
import { createApp } from "../src/daemon-server/http/app.ts";
import { addMcpRoutes } from "../src/daemon-server/mcp/route.ts";
import { hashFile, hashOfSize } from "../src/drift/file-hash.ts";
import { Safetensors } from "../src/embedding/compile/safetensors.ts";
import { readPayload } from "../src/hooks/process/run.ts";
import { screenTurns } from "../src/importing/chats/screen-turns.ts";
import { readDocument } from "../src/importing/documents/document.ts";
import { parseInput } from "../src/operations/operation.ts";
import { packagePath } from "../src/platform/fs/paths.ts";
import { openTransport } from "../src/reflection/llm/protocols.ts";
import { operations } from "../src/registry/operations.ts";
import { findLikelySpellings } from "../src/search/query/spelling.ts";
import { toSafeFiles } from "../src/skills/files.ts";
import { readSkillManifest } from "../src/skills/manifest.ts";
import { checkPackages } from "../src/skills/updates/packages.ts";
import { relayMessages } from "../src/team/protocol.ts";
import { analyseWord } from "../src/text/analysis/terms.ts";
import { parsePeriod } from "../src/text/dates/period.ts";
import { readFrontMatter, toFields } from "../src/text/markdown/front-matter.ts";
import { parseOutline } from "../src/text/markdown/outline.ts";
import { findCitedPaths } from "../src/text/notes/citations.ts";
import { parseNote } from "../src/text/notes/note.ts";
import { zstdFrame } from "./agents/transcripts/fixtures.ts";
import { Served } from "./support/daemon.ts";
import { Sandbox } from "./support/sandbox.ts";
import { serve } from "./support/server.ts";
import { put } from "./support/transcripts.ts";

// Each row of docs/limits.md has a check here, which is given the row's own figure.

const units = { KB: 2 ** 10, MB: 2 ** 20, s: 1000 };
const documented = Array.from(
  readFileSync(packagePath("docs", "limits.md"), "utf8").matchAll(/^\| (.+?) \| ([\d,]+) ?(\w*) \|/gm),
  ([, what, figure, unit]) => [what, Number(figure.replaceAll(",", "")) * (units[unit] ?? 1)],
);

const box = new Sandbox({ "walrus.md": "# Walrus\n\nA walrus." });
const letters = (count) => "x".repeat(count);
const many = (count, make = () => "a") => Array.from({ length: count }, (_, index) => make(index));
const nested = (depth, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);
const over = (limit) => `${limit / units.MB} MB`;
/** No buffer can hold it, so whatever gets through it has not read it. It takes no room on the disk. */
const unreadableBytes = 2 ** 33;

function sparseFile(name, bytes = unreadableBytes, start = "") {
  const path = put(box.home, name, start);
  truncateSync(path, bytes);
  return path;
}

/** The check of a field: `inputOf(size)` is accepted at the limit, and refused by name one past it. */
const field = (name, inputOf) => (limit) => {
  parseInput(operations[name], inputOf(limit));
  expect(() => parseInput(operations[name], inputOf(limit + 1))).toThrow(`at most ${limit}`);
};

const sent = {
  "A query or a task"(limit) {
    field("search", (size) => ({ query: letters(size) }))(limit);
    field("search", (size) => ({ query: "a", alt_queries: [letters(size)] }))(limit);
    for (const name of ["contextPack", "addSession"]) field(name, (size) => ({ task: letters(size) }))(limit);
  },
  "Further wordings of a query": field("search", (size) => ({ query: "a", alt_queries: many(size) })),
  async "Terms of a query"(limit) {
    const after = (count) => `${many(count, (index) => 1000 + index).join(" ")} walrus`;
    expect([await box.paths(after(limit - 1)), await box.paths(after(limit))]).toEqual([["walrus.md"], []]);
  },
  "A query in which dates are read"(limit) {
    const [at, past] = [limit, limit + 1].map((size) => parsePeriod("yesterday".padEnd(size)));
    expect([at?.ranges.length, past]).toEqual([1, undefined]);
  },
  "A word that is respelt"(limit) {
    const neverAsked = undefined;
    for (const size of [limit + 1, 1_000_000]) expect(findLikelySpellings(neverAsked, letters(size))).toEqual([]);
  },
  Results: field("search", (limit) => ({ query: "a", limit })),
  "A budget": field("contextPack", (max_tokens) => ({ task: "a", max_tokens })),
  "Steps of a graph": field("graph", (depth) => ({ target: "a", depth })),
  async "Nodes of a graph"(limit) {
    const items = many(limit, (index) => `<!-- ams:item {"id":"i${index}"} -->\n[[hub]]\n<!-- /ams:item -->\n`);
    const memory = new Sandbox({ "hub.md": "Hub.", "list.md": items.join("") });
    const { nodes, truncated } = await memory.run("graph", { target: "hub.md" });
    expect([nodes.length, truncated]).toEqual([limit, true]);
  },
  "A session or a proposal"(limit) {
    for (const operation of [operations.addSession, operations.proposeUpdate])
      expect(() => parseInput(operation, { reason: letters(limit) })).toThrow(over(limit));
  },
  "Decisions of a session": field("addSession", (size) => ({ task: "a", decisions: many(size) })),
  "Suggestions of a session": field("addSession", (size) => ({
    task: "a",
    suggested_candidates: many(size, () => ({ content: "a" })),
  })),
  "An entry, a suggestion or a fact"(limit) {
    field("addSession", (size) => ({ task: "a", decisions: [letters(size)] }))(limit);
    field("addSession", (size) => ({ task: "a", suggested_candidates: [{ content: letters(size) }] }))(limit);
    field("remember", (size) => ({ text: letters(size) }))(limit);
  },
  "The body of a `write`": field("write", (size) => ({ path: "a.md", body: letters(size) })),
  async "Standard input, or a file given in its place"(limit) {
    const read = (document) => completeInput({ operation: {}, document }, new AbortController().signal);
    expect(await read(put(box.home, "input.json", "{}".padEnd(limit)))).toEqual({});
    for (const size of [limit + 1, unreadableBytes])
      await expect(read(sparseFile("input.json", size))).rejects.toMatchObject({ code: "TOO_LARGE" });
  },
  async "Nesting of any input"(limit) {
    const body = `{"task":${nested(100_000)}}`;
    expect(() => parseInput(operations.addSession, JSON.parse(body))).toThrow(`${limit} levels`);
    const { status, json } = await (await listening()).http("/mcp", { body });
    expect([status, json.error.message]).toEqual([413, expect.stringContaining(`${limit} levels`)]);
  },
  async "A hook's payload"(limit) {
    const read = (size) => readPayload(Readable.from([Buffer.from("{}".padEnd(size))]), Date.now() + 60_000);
    expect([await read(limit), await read(limit + 1)]).toEqual([{}, undefined]);
  },
};

const skillOf = (files) =>
  new Map(files.map(([path, text, kind = "plain"]) => [path, { kind, bytes: Buffer.from(text) }]));

function complaintsAbout(path) {
  const complaints = [];
  JsonLines.use(path, { onSkip: (reason) => complaints.push(reason) }, (lines) => [...lines.rows()]);
  return complaints.join();
}

/** The check of a turn, which `add` puts in a list at a size. */
const turn = (add) => (limit) => {
  const isCut = (size) => {
    const list = new TurnList();
    add(list, letters(size));
    return screenTurns(list.turns, { ignorePaths: [], allowedSecrets: [] }).at(-1).text.includes("left out");
  };
  // A text is cut only if that makes it shorter, with the line that marks the cut.
  expect([isCut(limit), isCut(limit + 61)]).toEqual([false, true]);
};

function install(path) {
  const server = { servers: ["servers"], name: "ams", entry: { url: "http://127.0.0.1:1/mcp" } };
  return installConfig({ folder: box.home, home: box.home }, { path, server });
}

async function expectSkipped(name, text, reason) {
  const path = put(box.home, name, text);
  expect(await install(path)).toMatchObject({ action: "skipped", reason: expect.stringContaining(reason) });
  expect(readFileSync(path, "utf8")).toBe(text);
}

const read = {
  async "A file in the memory"(limit) {
    const memory = new Sandbox({ "huge.md": "" });
    truncateSync(join(memory.notes, "huge.md"), unreadableBytes);
    expect((await memory.run("index")).skipped).toEqual([
      { path: "huge.md", reason: expect.stringContaining(over(limit)) },
    ]);
  },
  "Front matter"(limit) {
    const lineCountAt = (size) => readFrontMatter(["---", "a: b".padEnd(size, "b"), "---"]).lineCount;
    expect([lineCountAt(limit), lineCountAt(limit + 1)]).toEqual([3, 0]);
  },
  "Values in front matter or a marker"(limit) {
    expect(toFields(Object.fromEntries(many(limit + 1, (index) => [`k${index}`, "a"]))).size).toBe(limit);
  },
  "Nesting of a value there"(limit) {
    const [at, past] = [limit, limit + 1].map((depth) => JSON.parse(nested(depth, "1")));
    expect([...toFields({ at, past }).keys()]).toEqual(["at"]);
  },
  "Entries in a list of evidence, sources, entities or files"(limit) {
    const note = `---\nevidence: [${many(limit + 1)}]\n---\nText.`;
    expect(parseNote(note, "a.md", { markers: true }).items[0].details.evidence).toHaveLength(limit);
  },
  "A heading"(limit) {
    const { blocks } = parseOutline(`# ${letters(limit)}\n# ${letters(limit + 1)}`);
    expect(blocks.map(({ kind }) => kind)).toEqual(["heading", "other"]);
  },
  "A term": (limit) => expect(analyseWord(letters(limit + 1)).parts).toEqual([letters(limit)]),
  "Project files that an item's text names"(limit) {
    expect(findCitedPaths(many(limit + 1, (index) => `\`f${index}.ts\``).join(" "))).toHaveLength(limit);
  },
  "A cited file"(limit) {
    const isKnownBySize = (size) => {
      sparseFile(`cited-${size}`, size);
      return hashFile(box.home, `cited-${size}`).hashes[0] === hashOfSize(size);
    };
    expect([limit, limit + 1, unreadableBytes].map(isKnownBySize)).toEqual([false, true, true]);
  },
  "A project's document": (limit) => expect(() => readDocument(sparseFile("doc.md"), "doc.md")).toThrow(over(limit)),
  "Its text, without embedded pictures"(limit) {
    const read = (text) => readDocument(put(box.home, "doc.md", text), "doc.md", [], { isIn: () => false });
    expect(() => read("word ".repeat(limit / 4))).toThrow(over(limit));
    const { passages } = read(`![logo](data:image/png;base64,${"iVBO".repeat(limit / 2)}) The shop sells clams.`);
    expect(passages[0].text).toMatch(/^.{0,20}The shop sells clams/);
  },
  "A record of a transcript": (limit) =>
    expect(complaintsAbout(sparseFile("a.jsonl", limit + 1))).toContain(over(limit)),
  "A transcript that is not in lines of UTF-8"(limit) {
    expect(() => readTranscript(sparseFile("chat.json"))).toThrow(over(limit));
  },
  "The window of a zstd frame"(limit) {
    const frame = zstdFrame('{"text":"A line of a chat."}\n');
    frame[5] = 20 << 3; // a gigabyte
    expect(complaintsAbout(put(box.home, "a.jsonl.zst", frame))).toContain(over(limit));
  },
  "A prompt or an answer"(limit) {
    for (const kind of ["prompt", "answer"]) turn((list, text) => list[kind](text))(limit);
  },
  "A command": turn((list, command) => list.call(1, "Bash", { command })),
  "A failure's output": turn((list, output) => {
    list.call(1, "Bash", { command: "make" });
    list.result(1, output);
  }),
  async "A client's configuration or instructions"(limit) {
    const reason = expect.stringContaining(over(limit));
    expect(await install(sparseFile("huge.json"))).toMatchObject({ action: "skipped", reason });
  },
  async "Nesting of a client's configuration"(limit) {
    await expectSkipped("deep.json", `{"a":${nested(100_000)}}`, `${limit} levels`);
    await expectSkipped("deep.toml", `a = ${nested(100_000)}`, `${limit} levels`);
    await expectSkipped("dotted.toml", `${"a.".repeat(100_000)}a = 1`, `${limit} levels`);
  },
  async "Entries to take out of one place in it"(limit) {
    const [keys, pairs] = [many(limit + 1, () => '"command":"a"'), many(limit + 1, (index) => `k${index} = 1`)];
    await expectSkipped("many.json", `{"servers":{"ams":{${keys}}}}`, `${limit} entries`);
    await expectSkipped("many.toml", `[servers.ams.env]\n${pairs.join("\n")}`, `${limit} entries`);
  },
  "Files of a skill"(limit) {
    expect(() => toSafeFiles("a", skillOf(many(limit + 1, (index) => [`f${index}`, ""])))).toThrow(`${limit} files`);
  },
  "A whole skill": (limit) => expect(() => toSafeFiles("a", skillOf([["f", letters(limit + 1)]]))).toThrow(over(limit)),
  "Links in a row inside a skill"(limit) {
    const chain = (links) =>
      skillOf([...many(links, (index) => [`f${index}`, `f${index + 1}`, "link"]), [`f${links}`, ""]]);
    toSafeFiles("a", chain(limit));
    expect(() => toSafeFiles("a", chain(limit + 1))).toThrow("circle");
  },
  "A `skill.yaml`"(limit) {
    expect(() => readSkillManifest(skillOf([["skill.yaml", letters(limit + 1)]]))).toThrow(`${limit / units.KB} KB`);
  },
  "What its aliases expand to"(limit) {
    // A character counts once for each level above it.
    const expandedTo = (size) =>
      skillOf([["skill.yaml", `a: &a ${letters(1000)}\nb: [${many(size / 1000, () => "*a")}]`]]);
    readSkillManifest(expandedTo(limit / 10));
    expect(() => readSkillManifest(expandedTo(limit))).toThrow("aliases");
  },
  "The header of a model's weights"(limit) {
    const announced = Buffer.from(BigUint64Array.of(BigInt(unreadableBytes - 8)).buffer);
    expect(() => new Safetensors(sparseFile("model.safetensors", unreadableBytes, announced))).toThrow(over(limit));
  },
};

const gate = new Authenticator(box.home, { requiresToken: false });

/** The daemon's HTTP server in this process, with no engine behind it. */
async function listening() {
  const app = await createApp(loadSettings(box.env), {}, gate, () => {});
  addMcpRoutes(app, async () => "{}");
  await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => app.close());
  return { app, port: app.server.address().port, http: Served.prototype.http };
}

/** Answers with JSON after `bytes` of spaces. */
async function replying(bytes) {
  for (const name of ["NO_PROXY", "no_proxy"]) vi.stubEnv(name, "127.0.0.1");
  onTestFinished(() => vi.unstubAllEnvs());
  const { url } = await serve((_, response) => response.end('{"dist-tags":{"latest":"1.0"}}'.padStart(bytes)));
  return url;
}

const networked = {
  async "A request's body"(limit) {
    const neverSent = { body: "{}", headers: { "content-length": `${limit + 1}` } };
    expect(await (await listening()).http("/mcp", neverSent)).toMatchObject({
      status: 413,
      json: { error: { code: "TOO_LARGE", message: expect.stringContaining(over(limit)) } },
    });
  },
  async "A request's URL and headers"(limit) {
    const server = await listening();
    const statusAt = async (size) => (await server.http(`/health?${letters(size)}`)).status;
    expect([await statusAt(limit - 1000), await statusAt(limit)]).toEqual([200, 431]);
  },
  async "Messages in an MCP batch"(limit) {
    const body = many(limit + 1, (id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    const { status, json } = await (await listening()).http("/mcp", { body });
    expect([status, json.error.message]).toEqual([400, expect.stringContaining(`up to ${limit}.`)]);
  },
  async "Requests a second, the handshake apart"(limit) {
    const { app } = await listening();
    vi.setSystemTime(Date.now());
    onTestFinished(() => vi.useRealTimers());
    for (let count = 0; count < limit; count++) expect((await app.inject("/mcp")).statusCode).toBe(405);
    const refused = await app.inject("/mcp");
    expect(refused).toMatchObject({ statusCode: 429, headers: { "retry-after": "1" } });
    expect([refused.json().error.code, (await app.inject("/health")).statusCode]).toEqual(["RATE_LIMITED", 200]);
  },
  async "Calls at once"(limit) {
    const neverAnswers = { perform: () => new Promise(() => {}) };
    const dispatch = createDispatcher({ engine: neverAnswers, gate }, () => {});
    const call = () => dispatch({ operation: operations.search, channel: "rest", headers: {} });
    many(limit, call);
    await expect(call()).rejects.toMatchObject({ code: "BUSY", message: expect.stringContaining(`${limit} calls`) });
  },
  async "Time to send a request"(limit) {
    // Node keeps this time itself, by a clock that no test can move.
    expect((await listening()).app.server.requestTimeout).toBe(limit);
  },
  "Chats that a laptop sends at once"(limit) {
    const { issues } = relayMessages.relay_chats.input.safeParse({ chats: many(limit + 1, () => ({})) }).error;
    expect(issues).toContainEqual(expect.objectContaining({ path: ["chats"], maximum: limit }));
  },
  async "A language model's reply"(limit) {
    const transport = await openTransport({ provider: "openai" }, "");
    onTestFinished(() => transport.close());
    const ask = async (size) => transport.fetch(await replying(size), { method: "POST" });
    expect((await ask(limit)).status).toBe(200);
    await expect(ask(limit + 1)).rejects.toThrow();
  },
  async "A package registry's reply"(limit) {
    const warden = { home: box.home, settings: { config: { skills: { packages: ["npm:a@1.0"] } } }, monitor: {} };
    const latestAt = async (size) => {
      vi.stubEnv("npm_config_registry", await replying(size));
      return (await checkPackages(warden))[0].latest;
    };
    expect([await latestAt(limit), await latestAt(limit + 1)]).toEqual(["1.0", undefined]);
  },
};

const checks = { ...sent, ...read, ...networked };

test("every check has its row, and every row its check", () => {
  expect(documented.map(([what]) => what)).toEqual(Object.keys(checks));
});

test.each(documented)("%s: %d", (what, limit) => checks[what](limit));
