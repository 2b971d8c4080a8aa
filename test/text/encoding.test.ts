import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeText } from "../../src/text/encoding.ts";

const mixed = "# 登录鉴权\n\nWe use Token 鉴权 for the café’s API 🐘.\n";

test.each(["utf8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])("%s with a byte-order mark", (encoding) => {
  expect(decodeText(iconv.encode(mixed, encoding, { addBOM: true }))).toEqual({ text: mixed, warning: undefined });
});

test.each(["utf-16le", "utf-16be"])("%s without one", (encoding) => {
  for (const text of [
    mixed,
    "# Plain\n\nEnglish only.\n",
    "# 数据库\n\n我们选择了一个支持事务的数据库，因为一致性最重要。\n",
  ]) {
    expect(decodeText(iconv.encode(text, encoding)).text).toBe(text);
  }
});

test.each([
  ["gbk", "鉴权"],
  ["gbk", "title: 登录鉴权\n\n登录接口使用 Token 鉴权。\n"],
  ["gbk", "# Login\n\nThe login route in src/api/auth.ts checks the 用户身份 before anything else is done.\n"],
  [
    "gbk",
    "# 数据库迁移\n\n每次发布之前，必须先在预发环境执行迁移脚本，并且确认可以回滚。不要在高峰期修改大表的结构。\n",
  ],
  [
    "big5",
    "# 資料庫遷移\n\n每次發布之前，必須先在測試環境執行遷移，並且確認可以回復。不要在尖峰時間修改大型資料表的結構。\n",
  ],
  [
    "shift_jis",
    "# データベースの移行\n\nリリースの前に、必ずステージング環境で移行を実行して、元に戻せることを確認してください。\n",
  ],
  [
    "euc-kr",
    "# 데이터베이스 이전\n\n배포하기 전에 반드시 시험 환경에서 이전을 실행하고 되돌릴 수 있는지 확인해야 합니다.\n",
  ],
  [
    "windows-1251",
    "# Миграции\n\nПеред каждым выпуском нужно выполнить миграции на тестовом стенде и проверить, что их можно откатить назад.\n",
  ],
  ["windows-1251", "# Ru\nМы выбрали Postgres для биллинга, потому что нужны транзакции.\n"],
  ["windows-1250", "# Baza\nWybraliśmy Postgres, ponieważ płatności wymagają transakcji i nie można ich zgubić.\n"],
  ["windows-1252", "# Café\n\nJürgen’s naïve “fix” cost €5 – twice.\n"],
])("%s is read, with a warning that it was guessed", (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding))).toEqual({ text, warning: expect.stringContaining("not UTF-8") });
});

test("one bad byte does not cost the rest of a UTF-8 file", () => {
  const { text, warning } = decodeText(
    Buffer.concat([Buffer.from("用户身份校验 "), Buffer.from([0xe9]), Buffer.from(" done")]),
  );
  expect(text).toBe("用户身份校验 \uFFFD done");
  expect(warning).toContain("not UTF-8");
});

test("line ends become \\n, and a stray NUL a space", () => {
  expect(decodeText(Buffer.from("a\r\nb\rc\nlong enough\0text")).text).toBe("a\nb\nc\nlong enough text");
});

test("binary content is refused", () => {
  expect(() => decodeText(Buffer.alloc(4096))).toThrow("binary");
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 600, maxLength: 900 }), (bytes) => {
      expect(() => decodeText(Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\r", "latin1"), bytes]))).toThrow(
        "binary",
      );
    }),
  );
});
