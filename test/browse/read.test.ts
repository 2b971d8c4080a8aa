import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { expect, test } from "vitest";
import { chatFile, filler } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";

const encoding = getEncoding("o200k_base");
const codeOf = (box, input) => box.run("read", input).catch(({ code }) => code);

test("a note is read by path or id, and a marked item alone by its id", async () => {
  const box = new Sandbox({ "a.md": "# Walrus\n\nEats clams.\n" });
  const note = await box.run("read", { target: "a.md" });
  expect(note).toMatchObject({ text: "# Walrus\n\nEats clams.", lines: [1, 3], total_lines: 3 });
  expect(await box.run("read", { target: note.id })).toEqual(note);
  expect((await box.run("read", { target: "a.md", lines: "3-99" })).text).toBe("Eats clams.");
  expect((await box.run("usage")).total_tokens).toBeGreaterThan(2 * note.memory_prompt_overhead.tokens);
  expect((await box.ams("read", "a.md", "--lines", "3", "--text")).stdout).toMatch(/Eats clams\.\n\nmem:\d+ tkns/);

  await box.learn("Seals eat fish.");
  const { text } = await box.run("read", { target: await box.learn("Otters use stones.") });
  expect([text.includes("Otters"), text.includes("Seals")]).toEqual([true, false]);
  expect((await box.run("read", { target: "facts.md" })).text).toMatch(/Seals.*Otters/s);
});

test("a chat is read in whole turns, by session id too, and goes on in its next part", async () => {
  const box = new Sandbox({
    "history/s.md": chatFile("s-1", [...filler(2), "First line.\nWalrus here.\nLast line.", ...filler(4)]),
    "history/s.2.md": chatFile("s-1", ["The end."]),
  });
  const [{ id, lines }] = (await box.run("search", { query: "walrus" })).results;
  const turn = await box.run("read", { target: id, lines: String(lines[1] - 1) });
  expect([turn.lines, turn.text]).toEqual([lines, expect.stringMatching(/^## User.*First.*Last line\.$/s)]);
  expect((await box.run("read", { target: "s-1", max_tokens: 150 })).text).toMatch(/(planned|Last line)\.$/);
  expect((await box.run("read", { target: "s-1" })).next).toEqual({ target: "history/s.2.md" });
});

test.each([15, 60, 400])("pages of %i tokens stay within it, and together are the file", async (max_tokens) => {
  const file = chatFile("s", [
    "鉴权 👩‍👩‍👧‍👦 <|endoftext|> ".repeat(30).trim(),
    ...filler(3),
    "a\n\nb\n".repeat(40).trim(),
  ]);
  const box = new Sandbox({ "history/s.md": file });
  let whole = "";
  for (let next = { target: "s" }; next; ) {
    const page = await box.run("read", { ...next, max_tokens });
    expect(page.memory_prompt_overhead.tokens).toBeLessThanOrEqual(max_tokens);
    if (page.text)
      expect(encoding.encode(JSON.stringify([page.text]), [], [])).toHaveLength(page.memory_prompt_overhead.tokens);
    whole += page.text + (page.next?.offset ? "" : "\n");
    next = page.next;
  }
  expect(whole).toBe(file);
});

test("only what a search could find is read, and no secret", async () => {
  const secret = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const chats = { "history/gone.md": chatFile("gone", ["Hello"]), "history/moved.md": chatFile("moved", ["Hello"]) };
  const box = new Sandbox({
    "key.md": `Use ${secret} here.`,
    "gone.md": "Soon gone.",
    "proposals/p.md": "Wait.",
    ...chats,
  });
  box.write({ "outside.md": "Outside." }, box.home);
  box.write({ "users/ana/memory/hers.md": "Hers." }, box.root);
  const candidate = await box.suggest("Seals eat fish.");
  expect((await box.run("read", { target: "key.md" })).text).toMatch(/^Use (?!ghp_).* here\.$/);

  for (const path of ["gone.md", ...Object.keys(chats)]) box.remove(path);
  for (const link of ["link.md", "history/moved.md"]) symlinkSync(join(box.home, "outside.md"), join(box.notes, link));
  for (const target of ["../outside.md", join(box.home, "outside.md"), "link.md", "moved", "users/ana/memory/hers.md"])
    expect(await codeOf(box, { target }), target).toBe("PATH_OUTSIDE_MEMORY");
  for (const target of ["gone.md", "history/gone.md", candidate, "proposals/p.md", "hers.md", "x".repeat(300)])
    expect(await codeOf(box, { target }), target).toBe("NOT_FOUND");
  for (const input of [{ lines: "0-2" }, { lines: "3-1" }, { lines: "9" }, { lines: "x" }, { max_tokens: 1 }])
    expect(await codeOf(box, { target: "key.md", ...input })).toBe("INVALID_INPUT");
});
