import { expect } from "vitest";
import { chatFile } from "../support/chat-files.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { commitCode } from "../support/git.ts";
import { expectTexts, openPage, test } from "./browser.ts";

test("a note is reached by the tree, its links, its backlinks and the graph, and shows its history", async () => {
  const box = await DaemonSandbox.create({
    "guide.md": "# Guide\n\nSee [[Sessions]] and [the rest](decisions/none.md).",
  });
  for (const length of ["an hour", "a day"]) {
    await box.run("write", { path: "decisions/sessions.md", body: `# Sessions\n\nThey last **${length}**.` });
    await box.run("sync");
  }
  const page = await openPage(box, "#/notes");
  await page.getByRole("button", { name: "decisions" }).click();
  await page.getByRole("link", { name: "sessions" }).click();
  await expectTexts(page.locator(".prose strong"), ["a day"]);
  await page.getByRole("region", { name: "Linked from" }).getByRole("link", { name: "Guide" }).click();
  await page.getByRole("link", { name: "the rest" }).click();
  await page.getByText("leads to no note").waitFor();
  await page.goBack();
  await page.locator(".prose").getByRole("link", { name: "Sessions" }).click();
  await page.getByRole("heading", { name: "Sessions" }).waitFor();
  await page.getByRole("link", { name: "History" }).click();
  await expectTexts(page.locator(".diff :is(del, ins)"), ["They last **an hour**.", "They last **a day**."]);

  await page.keyboard.type("gl");
  await page.getByText("2 items, 1 link").waitFor();
  await page.locator(".graph").getByLabel("Guide").locator("circle").click();
  await page.getByRole("heading", { name: "Guide" }).waitFor();
});

test("the page opens on the project, whose drifted item is marked until it is verified", async () => {
  const box = await DaemonSandbox.create();
  const [cwd, elsewhere] = [await box.project("shop"), await box.project("blog")];
  const id = await box.learn("Prices are rounded in `main.ts`.", { type: "convention" }, { cwd });
  await box.learn("Posts are rounded up weekly.", { target_path: "posts.md" }, { cwd: elsewhere });
  commitCode(cwd);
  const page = await openPage(box, `#/notes?item=${id}`, { cwd });
  await page.getByText("cited file changed").waitFor();
  await page.getByRole("button", { name: "It still holds" }).click();
  await expectTexts(page.locator(".item .badge"), ["convention"]);

  await expectTexts(page.locator(".tree > ul > li > a"), ["facts"]);
  await page.getByLabel("Project").selectOption({ label: "blog" });
  await expectTexts(page.locator(".tree > ul > li > a"), ["posts"]);
});

test("chats are on a timeline, read as conversations, and open at the turn that was found", async () => {
  const turns = ["Why is the build slow?", "The cache is **cold**.", { kind: "command", text: "make warm-walrus" }];
  const box = await DaemonSandbox.create({
    "history/codex/2024/03/a.md": chatFile("a", turns, { title: "Slow build" }),
    "history/claude/2024/04/b.md": chatFile("b", ["Hello"], {
      title: "Greeting",
      agent: "claude",
      date: "2024-04-01T12:00:00.000Z",
    }),
  });
  await box.run("index");
  const page = await openPage(box, "#/chats");
  await expectTexts(page.locator(".timeline strong"), ["Greeting", "Slow build"]);
  await page.getByLabel("Agent").selectOption("codex");
  await expectTexts(page.locator(".timeline strong"), ["Slow build"]);
  await page.getByRole("link", { name: "Slow build" }).click();
  await expectTexts(page.locator(".turn .prose"), ["Why is the build slow?", "The cache is cold."]);
  expect(await page.getByText("make warm-walrus").isVisible()).toBe(false);

  await page.keyboard.press("/");
  await page.getByRole("searchbox").fill("walrus");
  await page.locator(".hit mark").click();
  await page.locator("[data-highlighted]").getByText("make warm-walrus").waitFor();
});

test("cost is charted by project and agent, and the status follows the memory by itself", async () => {
  const box = await DaemonSandbox.create({ "a.md": "# Tokens\n\nThey expire." });
  const cwd = await box.project("shop");
  const { memory_prompt_overhead: cost } = await box.run("read", { target: "a.md" }, { cwd, agent: "codex" });
  await box.run("sync");
  const page = await openPage(box, "#/usage");
  await expectTexts(page.getByRole("region", { name: "By project" }).locator("span"), ["shop", `${cost.tokens}`]);
  await expectTexts(page.getByRole("region", { name: "By agent" }).locator("span"), ["codex", `${cost.tokens}`]);
  await page.getByRole("region", { name: "Activity by client" }).getByRole("cell", { name: "page" }).waitFor();

  await page.keyboard.type("gd");
  const files = page.getByRole("region", { name: "Index" }).locator("dd").first();
  await expectTexts(files, ["1"]);
  await page.getByRole("region", { name: "Sync" }).getByText("No remote is set").waitFor();
  box.write({ "b.md": "# Another" });
  await expectTexts(files, ["2"]);
});
