import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { get_encoding } from "tiktoken";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

test("the report counts what changed, and tokens exactly", async () => {
  const texts = { "a.md": "Alpha <|endoftext|> text.", "b.md": "Beta 鉴权 text.", "c.md": "Gamma text." };
  const box = new Sandbox(texts);
  const encoding = get_encoding("o200k_base");
  const tokens = Object.values(texts).flatMap((text) => [...encoding.encode_ordinary(text)]).length;
  expect(await box.run("index")).toMatchObject({ documents: 3, chunks: 3, tokens, added: 3, unchanged: 0 });

  box.write({ "a.md": "Changed.", "b.md": texts["b.md"], "d.md": "Delta." });
  box.remove("c.md");
  expect(await box.run("index")).toMatchObject({ documents: 3, added: 1, updated: 1, removed: 1, unchanged: 1 });
  expect(await box.paths("beta")).toEqual(["b.md"]);
});

test("a search sees an edit, a deletion and a new note with no `ams index` between", async () => {
  const box = new Sandbox({ "a.md": "old walrus", "b.md": "doomed narwhal" });
  await box.run("index");
  box.write({ "a.md": "new ocelot", "c.md": "# Fresh title\n\nBody." });
  box.remove("b.md");
  expect([await box.paths("walrus narwhal"), await box.paths("ocelot"), await box.paths("Fresh title")]).toEqual([
    [],
    ["a.md"],
    ["c.md"],
  ]);
});

test("an edit that keeps the size and the modification time is seen", async () => {
  const box = new Sandbox({ "a.md": "walrus" });
  const path = join(box.notes, "a.md");
  utimesSync(path, 1e9, 1e9);
  await box.run("index");
  writeFileSync(path, "ocelot");
  utimesSync(path, 1e9, 1e9);
  expect(await box.paths("ocelot")).toEqual(["a.md"]);
});

test("odd names and bytes are indexed or reported, and never stop the run", async () => {
  const decomposed = "Jürgen Müller/a.md".normalize("NFD");
  const box = new Sandbox({
    "🐘.md": "elephant",
    "[.md": "bracket",
    [decomposed]: "umlaut",
    "latin.md": Buffer.from("We met at the caf\xe9 on the corner, and talked about the plan for the week.", "latin1"),
    "z.md": "zebra",
  });
  if (process.platform === "linux") writeFileSync(Buffer.from(`${box.notes}/bad\xff.md`, "latin1"), "lost");
  const { documents, warnings, skipped } = await box.run("index");
  expect(documents).toBe(5);
  expect(warnings).toEqual([{ path: "latin.md", reason: expect.stringContaining("ISO-8859-1") }]);
  expect(skipped.map(({ reason }) => reason)).toEqual(
    process.platform === "linux" ? [expect.stringContaining("not UTF-8")] : [],
  );
  expect((await box.paths("elephant bracket umlaut café zebra")).sort()).toEqual([
    decomposed,
    "[.md",
    "latin.md",
    "z.md",
    "🐘.md",
  ]);
  expect((await box.run("graph", { target: decomposed.normalize("NFC") })).nodes).toHaveLength(1);
});

test("a note reads the same in every encoding and line ending", async () => {
  const note =
    "---\ntitle: 登录鉴权\ndate: 2026-07-14\ntags: [auth]\n---\n\n## Token\n\n登录接口使用 Token 鉴权，我们在发布之前需要先检查一下这个配置是不是正确的。\nIt expires hourly.\n";
  const crlf = note.replaceAll("\n", "\r\n");
  const saved = [
    note,
    crlf,
    note.replaceAll("\n", "\r"),
    `\uFEFF${crlf}`,
    iconv.encode(crlf, "gbk"),
    iconv.encode(crlf, "utf-16le", { addBOM: true }),
    iconv.encode(note, "utf-16be", { addBOM: true }),
  ];
  const box = new Sandbox(Object.fromEntries(saved.map((content, index) => [`${index}.md`, content])));
  const { results } = await box.run("search", { query: "鉴权 expires", tag: "auth", explain: true });
  const expected = {
    title: "登录鉴权",
    date: "2026-07-14",
    heading: "Token",
    lines: [7, 10],
    snippet: "登录接口使用 Token 鉴权，我们在发布之前需要先检查一下这个配置是不是正确的。 It expires hourly.",
  };
  expect(results).toMatchObject(saved.map(() => expected));
});

test("a binary file, a link loop, a pipe, an endless word and an oversized file do not stop the other files", async () => {
  const box = new Sandbox({
    "binary.md": Buffer.from(Array.from({ length: 5000 }, (_, index) => (index * 37) % 256)),
    "huge.md": Buffer.alloc(10 * 1024 * 1024 + 1, "word "),
    "word.md": `before ${"x".repeat(80_000)} after`,
    "brackets.md": `${"[".repeat(80_000)}\n\n${"> ".repeat(40_000)}deep\n\n${"a-".repeat(40_000)}\n\n# ${"h".repeat(80_000)}`,
    "z.md": "zebra",
  });
  writeFileSync(join(box.home, "outside.md"), "private");
  symlinkSync(join(box.home, "outside.md"), join(box.notes, "link.md"));
  symlinkSync(box.notes, join(box.notes, "loop"));
  symlinkSync("self.md", join(box.notes, "self.md"));
  execFileSync("mkfifo", [join(box.notes, "pipe.md")]);

  const expected = [
    ["binary.md", "binary"],
    ["huge.md", "10 MB"],
    ["link.md", "symbolic"],
    ["loop", "symbolic"],
    ["pipe.md", "regular"],
    ["self.md", "symbolic"],
  ];
  const skipped = expected.map(([path, reason]) => ({ path, reason: expect.stringContaining(reason) }));
  expect(await box.run("index")).toMatchObject({ documents: 3, skipped });
  expect(await box.run("index"), "a second run reports them too").toMatchObject({ added: 0, updated: 0, skipped });
  expect([await box.paths("zebra"), await box.paths("after"), await box.paths("private")]).toEqual([
    ["z.md"],
    ["word.md"],
    [],
  ]);
});

test("a file's place decides its scope, tier and type, and whether this user sees it", async () => {
  const box = new Sandbox({
    "a.md": "x1",
    "decisions/b.md": "x1",
    "typed.md": "---\ntype: pitfall\n---\nx1",
    "sessions/2026/07/14/s.md": "x1",
    "history/codex/c.md": "x1",
    "proposals/p.md": "x1",
    ".trash/t.md": "x1",
  });
  box.write({ "shared/memory/style.md": "x1", "top.md": "x1", "users/other/memory/secret.md": "x1" }, box.root);
  const { results } = await box.run("search", { query: "x1" });
  expect(results.map(({ path, scope, tier, type }) => `${path} ${scope} ${tier} ${type}`).sort()).toEqual([
    "a.md user knowledge note",
    "decisions/b.md user knowledge decision",
    "history/codex/c.md user history session",
    "sessions/2026/07/14/s.md user record session",
    "shared/memory/style.md shared knowledge note",
    "top.md shared knowledge note",
    "typed.md user knowledge pitfall",
  ]);
});

test("a missing repository is an error, and its index is kept for when it returns", async () => {
  const box = new Sandbox();
  const dir = join(box.home, "disk");
  mkdirSync(dir);
  box.write({ "a.md": "walrus" }, dir);
  await box.run("repoAdd", { name: "team", dir });
  await box.run("index", {}, { repository: "team" });
  renameSync(dir, `${dir}-away`);
  await expect(box.run("index", {}, { repository: "team" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(statSync(dir, { throwIfNoEntry: false })).toBeUndefined();
  renameSync(`${dir}-away`, dir);
  expect(await box.run("index", {}, { repository: "team" })).toMatchObject({ added: 0, unchanged: 1 });
});
