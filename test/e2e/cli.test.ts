import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageInfo } from "../../src/platform/fs/paths.ts";
import { Sandbox } from "../support/sandbox.ts";

const box = new Sandbox({
  "decisions/auth.md":
    "---\ndate: 2026-07-14\ntags: [a, b]\n---\n# Sign-in\n\n## Tokens\n\nLogin uses tokens; never pass --force. See [[escape]].",
  "escape.md": "---\ndate: 2026-07-01\n---\n# Bell \x1b]0;title\x07\n\nA \x1b[31mred\x1b[0m walrus.",
});

test("a first run needs no set-up at all", async () => {
  const fresh = new Sandbox({}, { AMS_HOME: undefined, AMS_USER: undefined });
  expect(await fresh.ams("index")).toMatchObject({ status: 0, json: { documents: 0 } });
  expect(existsSync(join(fresh.home, ".ams", "repositories", "default", "repo.json"))).toBe(true);
});

test("a search of an index that is up to date loads no parser of notes", async () => {
  const traced = new Sandbox({ "a.md": "---\ntags: [a]\n---\n# Walrus\n\nA walrus." }, { NODE_DEBUG: "module" });
  const parsers = /node_modules.(markdown-it|js-yaml)/;
  expect((await traced.ams("search", "walrus")).stderr).toMatch(parsers);
  const { json, stderr } = await traced.ams("search", "walrus");
  expect(json.results).toHaveLength(1);
  expect(parsers.exec(stderr)?.[1]).toBeUndefined();
});

test("in a pipe the output is the operation's own object", async () => {
  const { json, stderr } = await box.ams(
    "search",
    "login",
    "tokens",
    "--tag",
    "a",
    "--tag",
    "b",
    "--limit",
    "1",
    "--explain",
  );
  expect(json).toEqual(await box.run("search", { query: "login tokens", tag: ["a", "b"], limit: 1, explain: true }));
  expect(stderr).toBe("");
  expect((await box.ams("search", "--", "--force")).json.results[0].path).toBe("decisions/auth.md");
  expect((await box.ams("recent", "1")).json.results).toMatchObject([{ type: "decision" }]);
  expect((await box.ams("recent", "note", "5")).json.results).toMatchObject([{ path: "escape.md" }]);
  expect((await box.ams("search", "login", "--user", "someone")).json.results).toEqual([]);
});

test("text output reads well, and marks the match when there is colour", async () => {
  expect((await box.ams("search", "login", "--mode", "keyword", "--text")).stdout).toBe(
    "1. Sign-in › Tokens\n   decisions/auth.md:7-9 · decision · 2026-07-14\n   Login uses tokens; never pass --force. See [[escape]].\n",
  );
  expect(
    (await box.start(["search", "login", "--text"], { FORCE_COLOR: "1", NO_COLOR: undefined }).finished).stdout,
  ).toContain("\x1b[33mLogin\x1b[39m");
  expect((await box.ams("graph", "decisions/auth.md", "--text")).stdout).toMatch(
    /^Sign-in {2}decisions\/auth.md\n└─ links to Bell/,
  );
  expect((await box.ams("index", "--text")).stdout).toMatch(/Indexed 2 notes.*\n.*2 unchanged/);
});

test("a note cannot send escape sequences to the terminal", async () => {
  const { stdout } = await box.ams("search", "walrus", "--text");
  expect(stdout).toContain("A red walrus.");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
});

test.each([
  [["search"], "INVALID_INPUT", "query"],
  [["search", "  "], "INVALID_INPUT", "query: must not be empty"],
  [["search", "x".repeat(8001)], "TOO_LARGE", "8000"],
  [["search", "a", "--limit", "many"], "INVALID_INPUT", "limit: must be a whole number"],
  [["search", "a", "--mode", "fuzzy"], "INVALID_INPUT", "hybrid"],
  [["search", "a", "--since", "yesterday"], "INVALID_INPUT", "since"],
  [["search", "a", "--phase", "P7"], "INVALID_INPUT", "phase: must be one of P0, P1"],
  [["search", "a", "--also", " "], "INVALID_INPUT", "alt_queries.0: must not be empty"],
  [["search", "a", "--since", "2026-02-01", "--until", "2026-01-01"], "INVALID_INPUT", "later than"],
  [["begin", "\u200b"], "INVALID_INPUT", "task: must not be empty"],
  [["begin", "a", "--max-tokens", "0"], "INVALID_INPUT", "max_tokens"],
  [["models", "use", "nonsense"], "MODEL_UNAVAILABLE", "no model named"],
  [["index", "--workers", "0"], "INVALID_INPUT", "workers"],
  [["serch"], "INVALID_INPUT", "Did you mean search?"],
  [["index", "--repo", "nope"], "UNKNOWN_REPOSITORY", "nope"],
  [["graph", "nope.md"], "NOT_FOUND", "nope.md"],
])("mistake %# gets an error object with a fix", async (args, code, cause) => {
  const { status, json, stderr } = await box.ams(...args);
  expect(json).toEqual({ error: { code, message: expect.stringContaining(cause), fix: expect.stringMatching(/\w/) } });
  expect(status).toBeGreaterThan(0);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("help and the version are text, even in a pipe", async () => {
  expect((await box.ams("--version")).stdout.trim()).toBe(packageInfo().version);
  expect(await box.ams("help")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Usage: ams/) });
});
