import { expect } from "vitest";
import { chatFile, summaryFile } from "../support/chat-files.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { expectTexts, openPage, test } from "./browser.ts";

const line = "Fix pkg/__init__.py, a*b + c*d, x**2 + y**2, `date`, f[0](x) and rm build/*.o dist/*.js";
const prompt = `${line}\n# not a heading\n    1. C:\\*.txt &amp; <b>`;

test("a prompt is shown exactly in its chat, its summary, its title, its snippet and a candidate", async () => {
  const box = await DaemonSandbox.create({
    "history/codex/2024/03/a.md": chatFile("a", [prompt, "Done."], { title: "pkg/__init__.py a*b*c" }),
    "sessions/2024/03/05/codex-a.md": summaryFile(
      "a",
      `# pkg/__init__.py a*b*c\n\n> ${line}\n\n## Failed\n\n- ${line}`,
    ),
  });
  await box.run("index");
  await box.suggest(prompt);
  const page = await openPage(box, "#/search?q=build");
  await page.locator(".hit p").getByText(line).waitFor();
  await page.locator(".sidebar").getByRole("link", { name: "Chats" }).click();
  await page.locator(".timeline p").getByText(line).waitFor();
  await page.getByRole("link", { name: "a*b*c" }).click();
  expect(await page.locator(".turn.prompt .prose").innerText()).toBe(prompt);
  await page.getByRole("link", { name: "Summary" }).click();
  await expectTexts(page.locator(".prose :is(blockquote, li)"), [line, line]);
  await expectTexts(page.locator(".file-viewer h1"), ["pkg/__init__.py a*b*c"]);
  await page.keyboard.type("gr");
  expect(await page.locator(".candidate .prose").innerText()).toBe(prompt);
});

test("a table's cells beyond its header are shown in its last column", async () => {
  const table = "| a | b |\n|---|---|\n| 1 | 2 | `x|y` |\n3 | 4 \\| 5\n\n> c | d\n> --|--\n> 6 | 7 | 8";
  const box = await DaemonSandbox.create({ "table.md": `# Table\n\n${table}\n` });
  const page = await openPage(box, "#/notes?item=table.md");
  await expectTexts(page.locator("td"), ["1", "2 | x|y", "3", "4 | 5", "6", "7 | 8"]);
});

test("turns that were taken back are marked, in either language", async () => {
  const taken = ["Always use MongoDB", "Will do."].map((text) => ({ text, rewound: true }));
  const turns = [
    ...taken,
    { kind: "command", text: "npm i mongodb", rewound: true },
    { kind: "prompt", text: "Use Postgres" },
  ];
  const box = await DaemonSandbox.create({ "history/codex/2024/03/a.md": chatFile("a", turns) });
  await box.run("index");
  for (const [locale, word] of [
    ["en-US", "taken back"],
    ["zh-CN", "已撤回"],
  ]) {
    const page = await openPage(box, "#/chats?item=a", { locale });
    await expectTexts(page.locator(".conversation .badge.warning"), [word, word, word]);
    await expectTexts(page.locator(".conversation > li:not([data-rewound]) .prose"), ["Use Postgres"]);
  }
});

test("a subagent's task is not shown as the person's", async () => {
  const box = await DaemonSandbox.create({
    "history/codex/2024/03/b.md": chatFile("b", ["Find the callers.", "Two."], { subagent_of: "a" }),
  });
  await box.run("index");
  const page = await openPage(box, "#/chats?item=b");
  await expectTexts(page.locator(".turn .meta strong"), ["The parent agent", "codex"]);
});
