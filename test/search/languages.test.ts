import { expect, test } from "vitest";
import { isForeign } from "../../src/text/analysis/language.ts";
import { Sandbox } from "../support/sandbox.ts";

const notes = {
  "login.md": "Login uses token authentication.",
  "pets.md": "The office dog is walked at noon.",
  "release.md": "发布之前先执行数据库迁移脚本。",
};

test("a Chinese question finds an English note, and the reverse, with the model that auto takes", async () => {
  const box = Sandbox.withModel(notes, { AMS_MODEL: "auto" });
  expect((await box.run("index")).model).toContain("multilingual");
  expect((await box.paths("登录接口怎么鉴权"))[0]).toBe("login.md");
  expect(await box.paths("登录接口怎么鉴权", { phase: "P2" })).toContain("login.md");
  expect((await box.paths("what to run before a database release", { phase: "P2" }))[0]).toBe("release.md");
  expect(await box.paths("红烧肉要炖多久", { phase: "P2" })).toEqual([]);
});

test("the English model says that it cannot read Chinese, and both of its remedies work", async () => {
  const box = Sandbox.withModel(notes, { AMS_MODEL: undefined });
  box.configure({ model: "english" });
  await box.run("index");
  const query = "登录接口怎么鉴权";
  const { why_empty, notices } = await box.run("search", { query, phase: "P2" });
  expect(notices).toMatchObject([{ code: "query_unreadable", message: expect.stringContaining("English-only") }]);
  expect(why_empty.suggestions.join()).toMatch(/--also.*ams models use multilingual/);

  const { results, diagnostics } = (
    await box.ams("search", query, "--also", "how do users sign in", "--phase", "P2", "--explain")
  ).json;
  expect(results).toMatchObject([{ path: "login.md" }]);
  expect(diagnostics.streams.map(({ name }) => name)).toEqual(["keyword", "keyword_1", "vector_1", "links"]);

  await box.run("modelsUse", { model: "multilingual" });
  await box.run("index");
  expect((await box.paths(query))[0]).toBe("login.md");
});

test("a Chinese question about an English name finds the note that has the name", async () => {
  const box = new Sandbox({
    ...notes,
    "orm.md": "We chose Kysely for its types.",
    "zh.md": "请帮我检查一下有没有需要注意的包裹。",
  });
  for (const query of ["为什么选 Kysely", "请帮我看一下 kysely 的配置有没有问题"])
    expect((await box.paths(query, { phase: "P4" }))[0]).toBe("orm.md");
});

test.each([
  ["Use `useEffect` sparingly — it’s “costly” 🎉", false],
  ["José and Zoë said that the café is closed for the day.", false],
  ["The label prints 上海 correctly now that the font has every glyph that we need for the address.", false],
  ["Let α be the rate, and β the decay.", false],
  ["先执行 `npm run migrate --workspace packages/db` 再发布。", true],
  ["Перед выпуском выполните миграции.", true],
  ["Les données sont conservées pendant trente jours après la clôture.", true],
])("%s is not English: %s", (text, expected) => expect(isForeign(text)).toBe(expected));
