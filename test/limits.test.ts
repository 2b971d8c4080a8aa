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
import { parseInput } from "../src/operations/perform.ts";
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
import { DaemonSandbox } from "./support/daemon.ts";
import { Sandbox } from "./support/sandbox.ts";
import { serve } from "./support/server.ts";
import { put } from "./support/transcripts.ts";

// Each row of docs/reference/limits.md has an id in a comment. The check with that id is given the row's figure.

const units = { KB: 2 ** 10, MB: 2 ** 20, s: 1000 };
const page = readFileSync(packagePath("docs", "reference", "limits.md"), "utf8");
const rows = Array.from(page.matchAll(/^\|(.+?)\| *([\d,]+) ?(\w*)/gm), ([, label, figure, unit]) => ({
  id: /<!--(.+)-->/.exec(label)?.[1],
  limit: Number(figure.replaceAll(",", "")) * (units[unit] ?? 1),
}));

const box = new Sandbox({ "walrus.md": "# Walrus\n\nA walrus." });
const letters = (count) => "x".repeat(count);
const many = (count, make = () => "a") => Array.from({ length: count }, (_, index) => make(index));
const nested = (depth, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);
const inMegabytes = (limit) => `${limit / units.MB} MB`;
/** A sparse file of this size takes no disk space and fits in no buffer, so code that gets past it has not read it. */
const unreadableBytes = 2 ** 33;

function sparseFile(name, bytes = unreadableBytes, start = "") {
  const path = put(box.home, name, start);
  truncateSync(path, bytes);
  return path;
}

/** Makes a check that `inputOf(size)` is accepted at the limit, and refused one past it. */
const checkField = (name, inputOf) => (limit) => {
  parseInput(operations[name], inputOf(limit));
  expect(() => parseInput(operations[name], inputOf(limit + 1))).toThrow(`at most ${limit}`);
};

const inputChecks = {
  query(limit) {
    checkField("search", (size) => ({ query: letters(size) }))(limit);
    checkField("search", (size) => ({ query: "a", alt_queries: [letters(size)] }))(limit);
    for (const name of ["contextPack", "addSession"]) checkField(name, (size) => ({ task: letters(size) }))(limit);
  },
  "alt-queries": checkField("search", (size) => ({ query: "a", alt_queries: many(size) })),
  async "query-terms"(limit) {
    const after = (count) => `${many(count, (index) => 1000 + index).join(" ")} walrus`;
    expect([await box.paths(after(limit - 1)), await box.paths(after(limit))]).toEqual([["walrus.md"], []]);
  },
  "dated-query"(limit) {
    const [at, past] = [limit, limit + 1].map((size) => parsePeriod("yesterday".padEnd(size)));
    expect([at?.ranges.length, past]).toEqual([1, undefined]);
  },
  "misspelt-word"(limit) {
    const unusedIndex = undefined;
    for (const size of [limit + 1, 1_000_000]) expect(findLikelySpellings(unusedIndex, letters(size))).toEqual([]);
  },
  results: checkField("search", (limit) => ({ query: "a", limit })),
  budget: checkField("contextPack", (max_tokens) => ({ task: "a", max_tokens })),
  "graph-depth": checkField("graph", (depth) => ({ target: "a", depth })),
  async "graph-nodes"(limit) {
    const items = many(limit, (index) => `<!-- ams:item {"id":"i${index}"} -->\n[[hub]]\n<!-- /ams:item -->\n`);
    const memory = new Sandbox({ "hub.md": "Hub.", "list.md": items.join("") });
    const { nodes, truncated } = await memory.run("graph", { target: "hub.md" });
    expect([nodes.length, truncated]).toEqual([limit, true]);
  },
  session(limit) {
    for (const operation of [operations.addSession, operations.proposeUpdate])
      expect(() => parseInput(operation, { reason: letters(limit) })).toThrow(inMegabytes(limit));
  },
  "session-decisions": checkField("addSession", (size) => ({ task: "a", decisions: many(size) })),
  "session-candidates": checkField("addSession", (size) => ({
    task: "a",
    suggested_candidates: many(size, () => ({ content: "a" })),
  })),
  statement(limit) {
    checkField("addSession", (size) => ({ task: "a", decisions: [letters(size)] }))(limit);
    checkField("addSession", (size) => ({ task: "a", suggested_candidates: [{ content: letters(size) }] }))(limit);
    checkField("remember", (size) => ({ text: letters(size) }))(limit);
  },
  "write-body": checkField("write", (size) => ({ path: "a.md", body: letters(size) })),
  async "standard-input"(limit) {
    const read = (document) => completeInput({ operation: {}, document }, new AbortController().signal);
    expect(await read(put(box.home, "input.json", "{}".padEnd(limit)))).toEqual({});
    for (const size of [limit + 1, unreadableBytes])
      await expect(read(sparseFile("input.json", size))).rejects.toMatchObject({ code: "TOO_LARGE" });
  },
  async "input-nesting"(limit) {
    const body = `{"task":${nested(100_000)}}`;
    expect(() => parseInput(operations.addSession, JSON.parse(body))).toThrow(`${limit} levels`);
    const { status, json } = await (await startServer()).http("/mcp", { body });
    expect([status, json.error.message]).toEqual([413, expect.stringContaining(`${limit} levels`)]);
  },
  async "hook-payload"(limit) {
    const read = (size) => readPayload(Readable.from([Buffer.from("{}".padEnd(size))]), Date.now() + 60_000);
    expect([await read(limit), await read(limit + 1)]).toEqual([{}, undefined]);
  },
};

const skillWithFiles = (files) =>
  new Map(files.map(([path, text, kind = "plain"]) => [path, { kind, bytes: Buffer.from(text) }]));

function skipReasons(path) {
  const reasons = [];
  JsonLines.open(path, { onSkip: (reason) => reasons.push(reason) }, (lines) => [...lines.rows()]);
  return reasons.join();
}

/** Makes a check that a turn is cut past the limit. `add` puts a text in a list of turns. */
const checkTurn = (add) => (limit) => {
  const isCut = (size) => {
    const list = new TurnList();
    add(list, letters(size));
    return screenTurns(list.turns, { ignorePaths: [], allowedSecrets: [] }).at(-1).text.includes("left out");
  };
  // A text is cut only if that makes it shorter, with the line that marks the cut.
  expect([isCut(limit), isCut(limit + 61)]).toEqual([false, true]);
};

function install(path) {
  const server = { serversKey: ["servers"], name: "ams", entry: { url: "http://127.0.0.1:1/mcp" } };
  return installConfig({ folder: box.home, home: box.home }, { path, server });
}

async function expectSkipped(name, text, reason) {
  const path = put(box.home, name, text);
  expect(await install(path)).toMatchObject({ action: "skipped", reason: expect.stringContaining(reason) });
  expect(readFileSync(path, "utf8")).toBe(text);
}

const fileChecks = {
  async "memory-file"(limit) {
    const memory = new Sandbox({ "huge.md": "" });
    truncateSync(join(memory.notes, "huge.md"), unreadableBytes);
    expect((await memory.run("index")).skipped).toEqual([
      { path: "huge.md", reason: expect.stringContaining(inMegabytes(limit)) },
    ]);
  },
  "front-matter"(limit) {
    const lineCountAt = (size) => readFrontMatter(["---", "a: b".padEnd(size, "b"), "---"]).lineCount;
    expect([lineCountAt(limit), lineCountAt(limit + 1)]).toEqual([3, 0]);
  },
  "metadata-values"(limit) {
    expect(toFields(Object.fromEntries(many(limit + 1, (index) => [`k${index}`, "a"]))).size).toBe(limit);
  },
  "metadata-nesting"(limit) {
    const [at, past] = [limit, limit + 1].map((depth) => JSON.parse(nested(depth, "1")));
    expect([...toFields({ at, past }).keys()]).toEqual(["at"]);
  },
  "metadata-list"(limit) {
    const note = `---\nevidence: [${many(limit + 1)}]\n---\nText.`;
    expect(parseNote(note, "a.md", { markers: true }).items[0].details.evidence).toHaveLength(limit);
  },
  heading(limit) {
    const { blocks } = parseOutline(`# ${letters(limit)}\n# ${letters(limit + 1)}`);
    expect(blocks.map(({ kind }) => kind)).toEqual(["heading", "other"]);
  },
  term: (limit) => expect(analyseWord(letters(limit + 1)).parts).toEqual([letters(limit)]),
  "cited-files"(limit) {
    expect(findCitedPaths(many(limit + 1, (index) => `\`f${index}.ts\``).join(" "))).toHaveLength(limit);
  },
  "cited-file"(limit) {
    const isKnownBySize = (size) => {
      sparseFile(`cited-${size}`, size);
      return hashFile(box.home, `cited-${size}`).hashes[0] === hashOfSize(size);
    };
    expect([limit, limit + 1, unreadableBytes].map(isKnownBySize)).toEqual([false, true, true]);
  },
  document: (limit) => expect(() => readDocument(sparseFile("doc.md"), "doc.md")).toThrow(inMegabytes(limit)),
  "document-text"(limit) {
    const read = (text) => readDocument(put(box.home, "doc.md", text), "doc.md", [], { isIn: () => false });
    expect(() => read("word ".repeat(limit / 4))).toThrow(inMegabytes(limit));
    const { blocks } = read(`![logo](data:image/png;base64,${"iVBO".repeat(limit / 2)}) The shop sells clams.`);
    expect(blocks[0].text).toMatch(/^.{0,20}The shop sells clams/);
  },
  "transcript-record": (limit) => expect(skipReasons(sparseFile("a.jsonl", limit + 1))).toContain(inMegabytes(limit)),
  "transcript-document"(limit) {
    expect(() => readTranscript(sparseFile("chat.json"))).toThrow(inMegabytes(limit));
  },
  "zstd-window"(limit) {
    const frame = zstdFrame('{"text":"A line of a chat."}\n');
    frame[5] = 20 << 3; // a gigabyte
    expect(skipReasons(put(box.home, "a.jsonl.zst", frame))).toContain(inMegabytes(limit));
  },
  "chat-message"(limit) {
    for (const kind of ["addPrompt", "addAnswer"]) checkTurn((list, text) => list[kind](text))(limit);
  },
  "chat-command": checkTurn((list, command) => list.addToolCall(1, "Bash", { command })),
  "chat-failure": checkTurn((list, output) => {
    list.addToolCall(1, "Bash", { command: "make" });
    list.addToolResult(1, output);
  }),
  async "agent-config"(limit) {
    const reason = expect.stringContaining(inMegabytes(limit));
    expect(await install(sparseFile("huge.json"))).toMatchObject({ action: "skipped", reason });
  },
  async "agent-config-nesting"(limit) {
    await expectSkipped("deep.json", `{"a":${nested(100_000)}}`, `${limit} levels`);
    await expectSkipped("deep.toml", `a = ${nested(100_000)}`, `${limit} levels`);
    await expectSkipped("dotted.toml", `${"a.".repeat(100_000)}a = 1`, `${limit} levels`);
  },
  async "agent-config-removals"(limit) {
    const keys = many(limit + 1, () => '"command":"a"');
    const pairs = many(limit + 1, (index) => `k${index} = 1`);
    await expectSkipped("many.json", `{"servers":{"ams":{${keys}}}}`, `${limit} entries`);
    await expectSkipped("many.toml", `[servers.ams.env]\n${pairs.join("\n")}`, `${limit} entries`);
  },
  "skill-files"(limit) {
    expect(() => toSafeFiles("a", skillWithFiles(many(limit + 1, (index) => [`f${index}`, ""])))).toThrow(
      `${limit} files`,
    );
  },
  skill: (limit) =>
    expect(() => toSafeFiles("a", skillWithFiles([["f", letters(limit + 1)]]))).toThrow(inMegabytes(limit)),
  "skill-links"(limit) {
    const chain = (links) =>
      skillWithFiles([...many(links, (index) => [`f${index}`, `f${index + 1}`, "link"]), [`f${links}`, ""]]);
    toSafeFiles("a", chain(limit));
    expect(() => toSafeFiles("a", chain(limit + 1))).toThrow("circle");
  },
  "skill-manifest"(limit) {
    expect(() => readSkillManifest(skillWithFiles([["skill.yaml", letters(limit + 1)]]))).toThrow(
      `${limit / units.KB} KB`,
    );
  },
  "skill-manifest-expanded"(limit) {
    // A character counts once for each level above it.
    const expandedTo = (size) =>
      skillWithFiles([["skill.yaml", `a: &a ${letters(1000)}\nb: [${many(size / 1000, () => "*a")}]`]]);
    readSkillManifest(expandedTo(limit / 10));
    expect(() => readSkillManifest(expandedTo(limit))).toThrow("aliases");
  },
  "safetensors-header"(limit) {
    const headerLength = Buffer.from(BigUint64Array.of(BigInt(unreadableBytes - 8)).buffer);
    expect(() => new Safetensors(sparseFile("model.safetensors", unreadableBytes, headerLength))).toThrow(
      inMegabytes(limit),
    );
  },
};

const gate = new Authenticator(box.home, { requiresToken: false });

/** Starts the daemon's HTTP server in this process, with no workers behind it. */
async function startServer() {
  const app = await createApp(loadSettings(box.env), {}, gate, () => {});
  addMcpRoutes(app, async () => "{}");
  await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => app.close());
  return { app, port: app.server.address().port, http: DaemonSandbox.prototype.http };
}

/** Starts a server whose JSON reply is padded to `bytes`. */
async function servePaddedJson(bytes) {
  for (const name of ["NO_PROXY", "no_proxy"]) vi.stubEnv(name, "127.0.0.1");
  onTestFinished(() => vi.unstubAllEnvs());
  const { url } = await serve((_, response) => response.end('{"dist-tags":{"latest":"1.0"}}'.padStart(bytes)));
  return url;
}

const networkChecks = {
  async "request-body"(limit) {
    const neverSent = { body: "{}", headers: { "content-length": `${limit + 1}` } };
    expect(await (await startServer()).http("/mcp", neverSent)).toMatchObject({
      status: 413,
      json: { error: { code: "TOO_LARGE", message: expect.stringContaining(inMegabytes(limit)) } },
    });
  },
  async "request-headers"(limit) {
    const server = await startServer();
    const statusAt = async (size) => (await server.http(`/health?${letters(size)}`)).status;
    expect([await statusAt(limit - 1000), await statusAt(limit)]).toEqual([200, 431]);
  },
  async "mcp-batch"(limit) {
    const body = many(limit + 1, (id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    const { status, json } = await (await startServer()).http("/mcp", { body });
    expect([status, json.error.message]).toEqual([400, expect.stringContaining(`up to ${limit}.`)]);
  },
  async "request-rate"(limit) {
    const { app } = await startServer();
    vi.setSystemTime(Date.now());
    onTestFinished(() => vi.useRealTimers());
    for (let count = 0; count < limit; count++) expect((await app.inject("/mcp")).statusCode).toBe(405);
    const refused = await app.inject("/mcp");
    expect(refused).toMatchObject({ statusCode: 429, headers: { "retry-after": "1" } });
    expect([refused.json().error.code, (await app.inject("/health")).statusCode]).toEqual(["RATE_LIMITED", 200]);
  },
  async "concurrent-calls"(limit) {
    const neverAnswers = { perform: () => new Promise(() => {}) };
    const dispatch = createDispatcher({ workers: neverAnswers, auth: gate }, () => {});
    const call = () => dispatch({ operation: operations.search, channel: "rest", headers: {} });
    many(limit, call);
    await expect(call()).rejects.toMatchObject({ code: "BUSY", message: expect.stringContaining(`${limit} calls`) });
  },
  async "request-time"(limit) {
    // Node keeps this time itself, by a clock that no test can move.
    expect((await startServer()).app.server.requestTimeout).toBe(limit);
  },
  "uploaded-chats"(limit) {
    const { issues } = relayMessages.relay_chats.input.safeParse({ chats: many(limit + 1, () => ({})) }).error;
    expect(issues).toContainEqual(expect.objectContaining({ path: ["chats"], maximum: limit }));
  },
  async "llm-reply"(limit) {
    const transport = await openTransport({ provider: "openai" }, "");
    onTestFinished(() => transport.close());
    const ask = async (size) => transport.fetch(await servePaddedJson(size), { method: "POST" });
    expect((await ask(limit)).status).toBe(200);
    await expect(ask(limit + 1)).rejects.toThrow();
  },
  async "registry-reply"(limit) {
    const context = { home: box.home, settings: { config: { skills: { packages: ["npm:a@1.0"] } } }, monitor: {} };
    const latestAt = async (size) => {
      vi.stubEnv("npm_config_registry", await servePaddedJson(size));
      return (await checkPackages(context))[0].latest;
    };
    expect([await latestAt(limit), await latestAt(limit + 1)]).toEqual(["1.0", undefined]);
  },
};

const checks = { ...inputChecks, ...fileChecks, ...networkChecks };

test("every documented limit has a check, and every check is documented", () => {
  expect(rows.map(({ id }) => id).sort()).toEqual(Object.keys(checks).sort());
});

test.each(rows)("$id is limited to $limit", ({ id, limit }) => checks[id](limit));
