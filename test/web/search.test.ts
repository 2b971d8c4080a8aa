import { expect } from "vitest";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { expectTexts, openPage, test } from "./browser.ts";

const notes = {
  "decisions/auth.md": "# Authentication\n\nTokens expire after an hour.",
  "pitfalls.md": "# Clock skew\n\nA token can seem to be from the future.",
  "zh.md": "# 网关\n\n所有接口都在网关统一鉴权。",
};

test("results follow the keys, with matches marked and their rank explained, and none of it is usage", async () => {
  const box = await DaemonSandbox.create(notes);
  const page = await openPage(box);
  await page.getByRole("status").getByText("Latest").waitFor();
  await page.keyboard.type("authe");
  await expectTexts(page.locator(".hit mark"), ["Authentication"]);

  await page.getByRole("searchbox").fill("鉴权");
  await expectTexts(page.locator(".hit mark"), ["鉴权"]);

  await page.getByRole("searchbox").fill("expiring tokens");
  await expectTexts(page.locator(".hit mark"), ["Tokens", "expire", "token"]);
  await page.getByText("Why here?").first().click();
  await page.getByText("Words · rank 1").waitFor();

  await page.getByLabel("Phase").selectOption("P4");
  await page.getByText(/of 1000 characters.*would cost an agent \d+ tokens/).waitFor();
  await page.getByRole("searchbox").press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: "Authentication" }).waitFor();
  await page.goBack();
  await eventually(async () => expect(await page.getByRole("searchbox").inputValue()).toBe("expiring tokens"));
  expect(await box.rest("usage")).toMatchObject({ calls: 0 });
});

test("an empty answer says why and offers the way out, as does a daemon that has gone", async () => {
  const box = await DaemonSandbox.create(notes);
  const page = await openPage(box, "#/search?q=skew&type=decision");
  await page.getByRole("heading", { name: "The filters hide every match" }).waitFor();
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await expectTexts(page.locator(".hit h2"), ["Clock skew"]);
  await page.getByRole("searchbox").fill("zeppelin");
  await page.getByRole("heading", { name: "Nothing matches" }).waitFor();

  await box.ams("daemon", "stop");
  await page.getByRole("searchbox").fill("skew");
  await page.getByText("The daemon does not answer").waitFor();
  await box.startDaemon();
  await page.getByRole("button", { name: "Try again" }).click();
  await expectTexts(page.locator(".hit h2"), ["Clock skew"]);
});

test("the language and theme follow the browser until they are chosen, and every view fits a phone", async () => {
  const box = await DaemonSandbox.create(notes);
  await box.suggest(`A long name: ${"x".repeat(200)}`);
  const page = await openPage(box, "", { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 700 } });
  const shown = {
    笔记: ".tree a",
    对话: ".timeline",
    关系图: ".empty",
    审核: ".diff",
    用量: ".empty",
    状态: ".checks",
    搜索: ".hit",
  };
  for (const [name, part] of Object.entries(shown)) {
    await page.getByRole("banner").getByRole("link", { name }).click();
    await page.locator(part).first().waitFor();
    expect(await page.evaluate("document.documentElement.scrollWidth"), name).toBe(360);
  }
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const dark = await background();
  await page.getByRole("button", { name: "切换到浅色主题" }).click();
  await page.getByRole("button", { name: "English" }).click();
  await page.reload();
  await page.getByRole("link", { name: "Review" }).waitFor();
  expect(await background()).not.toBe(dark);
});
