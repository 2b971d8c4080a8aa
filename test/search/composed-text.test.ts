import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { weighTerms } from "../../src/search/query/terms.ts";
import { findMatches } from "../../src/text/analysis/snippet.ts";
import { TermLister } from "../../src/text/analysis/term-lists.ts";
import { chatFile, filler } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

test("both forms of a text have the same terms, and the same words are marked", () => {
  const lister = new TermLister();
  const letter = fc.constantFrom(..."aZệộặĐơéÅñйёάῷ한글がパ鉴 -_.1");
  fc.assert(
    fc.property(fc.string({ unit: letter, maxLength: 20 }), (text) => {
      const [composed, decomposed] = ["NFC", "NFD"].map((form) => {
        const written = text.normalize(form);
        lister.list("", written);
        const marked = findMatches(written, weighTerms(text)).map(({ start, end }) => written.slice(start, end));
        return [lister.take().terms, weighTerms(written), marked.map((word) => word.normalize())];
      });
      expect(decomposed).toEqual(composed);
    }),
    { numRuns: 500 },
  );
});

describe.each([
  ["NFC", "NFD"],
  ["NFD", "NFC"],
])("written as %s and asked as %s", (storedForm, queryForm) => {
  const write = (text) => text.normalize(storedForm);
  const ask = (text) => text.normalize(queryForm);
  const notes = {
    "dữ-liệu/hệ-thống.md": `# Hệ thống\n\n${filler(3).join(" ")} Việc cập nhật bị lỗi ở \`kiểm_định\`. #bảo-mật`,
    "korean.md": `${filler(3).join(" ")} 결제 시스템은 がっこう에 있다. [[Hệ thống]]`,
    "history/codex/chat.md": chatFile("chat", ["hello", "Mật khẩu hết hạn"]),
  };
  const createBox = () => new Sandbox(Object.fromEntries(Object.entries(notes).map((entry) => entry.map(write))));
  const path = write("dữ-liệu/hệ-thống.md");

  test("words, snippets, entities, tags, links and paths match", async () => {
    const box = createBox();
    const first = async (query, more) =>
      (await box.run("search", { query: ask(query), phase: "P0", ...more })).results[0];
    for (const query of ["cập nhật bị lỗi", "결제", "がっこう", "khẩu hết hạn"])
      expect((await first(query)).snippet).toContain(write(query));
    expect(await first("cap nhat", { tag: ask("bảo-mật") })).toMatchObject({ path });
    expect(await first("ểm_địn")).toMatchObject({ path, found_by: "substring" });
    const { diagnostics } = await box.run("search", { query: ask("kiểm định"), explain: true });
    expect(diagnostics.results[0].streams).toHaveProperty("entities");
    expect((await box.run("view", { target: ask(path) })).backlinks).toMatchObject([{ path: "korean.md" }]);
    expect(await box.run("read", { target: ask(path) })).toMatchObject({ path });
    expect((await box.run("tree", { folder: ask("dữ-liệu") })).files).toMatchObject([{ path }]);
  });

  test("a write replaces the note, and makes no second file", async () => {
    const box = createBox();
    await box.run("write", { path: ask(path), body: "Đã sửa." });
    expect(readdirSync(join(box.notes, write("dữ-liệu")))).toEqual([write("hệ-thống.md")]);
    expect(box.read(path)).toContain("Đã sửa.");
  });

  test("a cited file is followed", async () => {
    const shop = new Shop({ [write("src/hệ.ts")]: "one" });
    await shop.learn(ask("Walruses are counted in `src/hệ.ts`"));
    expect((await shop.search("walruses"))[0].drift).toBeUndefined();
    shop.code({ [write("src/hệ.ts")]: "two" });
    expect((await shop.search("walruses"))[0].drift).toBe("drifted");
  });
});
