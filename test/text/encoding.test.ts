import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeSkillFile } from "../../src/skills/scan/scan.ts";
import { findSecretsInFile } from "../../src/store/git/worktree.ts";
import { decodeForEditing, decodeText } from "../../src/text/encoding.ts";
import { Sandbox } from "../support/sandbox.ts";

const mixed = "# 登录鉴权\n\nWe use Token 鉴权 for the café’s API 🐘.\n";

test("UTF-8 is read without a warning, with or without a byte-order mark", () => {
  const line = fc.string({ unit: "grapheme" }).map((text) => `# ${text}`);
  fc.assert(
    fc.property(line, fc.constantFrom("", "\uFEFF"), (text, bom) => {
      expect(decodeText(Buffer.from(bom + text))).toEqual({ text, warning: undefined });
    }),
  );
});

test.each(["UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"])("%s with a byte-order mark is read", (encoding) => {
  const bytes = iconv.encode(mixed, encoding, { addBOM: true });
  expect(decodeText(bytes)).toEqual({ text: mixed, warning: `not UTF-8; read as ${encoding}` });
});

test.each(["UTF-16LE", "UTF-16BE"])("%s without a byte-order mark is read", (encoding) => {
  for (const text of ["# Plain\n\nEnglish only.\n", "# 数据库\n\n我们选择了一个支持事务的数据库，因为一致性最重要。\n"])
    expect(decodeText(iconv.encode(text, encoding)).text).toBe(text);
});

test.each([
  [
    "GB18030",
    "# 数据库迁移\n\n每次发布之前，必须先在预发环境执行迁移脚本，并且确认可以回滚。不要在高峰期修改大表的结构。\n",
  ],
  [
    "Big5",
    "# 資料庫遷移\n\n每次發布之前，必須先在測試環境執行遷移，並且確認可以回復。不要在尖峰時間修改大型資料表的結構。\n",
  ],
  [
    "Shift_JIS",
    "# データベースの移行\n\nリリースの前に、必ずステージング環境で移行を実行して、元に戻せることを確認してください。\n",
  ],
  [
    "EUC-KR",
    "# 데이터베이스 이전\n\n배포하기 전에 반드시 시험 환경에서 이전을 실행하고 되돌릴 수 있는지 확인해야 합니다.\n",
  ],
  ["windows-1251", "# Ru\nМы выбрали Postgres для биллинга, потому что нужны транзакции.\n"],
  ["windows-1250", "# Baza\nWybraliśmy Postgres, ponieważ płatności wymagają transakcji i nie można ich zgubić.\n"],
  ["windows-1252", "# Café\n\nJürgen’s naïve “fix” cost €5 – twice.\n"],
])("%s is read, with a warning that names it", (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding))).toEqual({ text, warning: `not UTF-8; read as ${encoding}` });
});

test("UTF-8 with a bad byte gets a warning, and its ASCII is still read", () => {
  const bytes = Buffer.concat([Buffer.from("用户身份校验 "), Buffer.of(0xe9), Buffer.from(" is done")]);
  expect(decodeText(bytes)).toEqual({
    text: expect.stringContaining("is done"),
    warning: expect.stringContaining("UTF-8"),
  });
});

test("an edit keeps the file's other bytes or is refused, even if the encoding is guessed wrong", () => {
  const words = fc.array(fc.constantFrom("鉴权", "資料", "登录", "ログ", "café", "é", " note ", "\r\n"), {
    minLength: 1,
  });
  const encodings = fc.constantFrom("utf8", "gbk", "big5", "shift_jis", "windows-1252");
  const damage = fc.constantFrom(Buffer.of(), Buffer.of(0xe9), Buffer.of(0x81));
  let edits = 0;
  fc.assert(
    fc.property(words, encodings, damage, fc.constantFrom("\nMore.\n", "\n海象\n"), (parts, encoding, extra, added) => {
      const bytes = Buffer.concat([iconv.encode(`# ${parts.join("")}`, encoding), extra, Buffer.from("\n")]);
      const file = decodeForEditing(bytes);
      const edited = file?.encode(file.text + added);
      if (edited) edits++;
      expect((edited ?? bytes).subarray(0, bytes.length)).toEqual(bytes);
    }),
    { numRuns: 500 },
  );
  expect(edits).toBeGreaterThan(100);
});

test("line ends become \\n, and a single NUL becomes a space", () => {
  expect(decodeText(Buffer.from("a\r\nb\rc\nlong enough\0text"))).toEqual({ text: "a\nb\nc\nlong enough text" });
});

test("binary content is refused", () => {
  expect(() => decodeText(Buffer.alloc(4096))).toThrow("binary");
  const pngHeader = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\r", "latin1");
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 600, maxLength: 900 }), (bytes) => {
      expect(() => decodeText(Buffer.concat([pngHeader, bytes]))).toThrow("binary");
    }),
  );
});

test("a secret is found even where the encoding cannot be guessed", () => {
  const note = "也可以直接用在你现有的笔记上：\npassword: Xk9#mQ2$vL8pZw\n";
  const allowed = new Sandbox().context().scope.allowedSecrets;
  for (const bytes of [Buffer.from(note, "utf16le"), Buffer.from(note, "utf16le").swap16()])
    expect(findSecretsInFile(bytes, allowed)).not.toEqual([]);
});

test("one invalid byte does not hide a skill's invisible text from the scan", () => {
  const text = "Write the tests first, and then run them.\u{E0063}\u{E0075}\u{E0072}\u{E006C}\n";
  const bytes = Buffer.concat([Buffer.from(`${text}Visit the caf`), Buffer.of(0xe9), Buffer.from(" afterwards.")]);
  expect(decodeSkillFile("SKILL.md", { bytes })).toContain("\u{E0063}\u{E0075}");
});

test("a configuration in an uncertain encoding is refused, since its ignored paths would be misread", async () => {
  const box = new Sandbox();
  box.write({ "config.json": iconv.encode('{"ignorePaths":["客户/"]}', "gbk") }, box.home);
  await expect(box.run("recent")).rejects.toThrow("encoding is uncertain");
});
