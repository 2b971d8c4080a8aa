import { expect } from "vitest";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { expectTexts, openPage, test } from "./browser.ts";

const contents = ["Apples are red.", "Bananas are long.", "Cherries are small."];
const expectCurrent = (page, text) => expectTexts(page.locator(".candidate .prose"), [text]);
const waitUntilIdle = (page) => page.locator(".column[aria-busy=false]").waitFor();
const pendingTexts = async (box) => (await box.run("review")).candidates.map(({ content }) => content);

async function queueOfThree() {
  const box = await DaemonSandbox.create();
  const ids = [];
  for (const content of contents) ids.push(await box.suggest(content));
  const page = await openPage(box, "#/review");
  await expectCurrent(page, contents[0]);
  return { box, ids, page };
}

for (const decision of ["approve", "skip"])
  test(`when the candidate that is shown gets "${decision}" elsewhere, no key reaches another`, async () => {
    const { box, ids, page } = await queueOfThree();
    await page.keyboard.type("jj");
    await expectCurrent(page, contents[2]);
    await box.ams("approve", ids[2], decision);
    await page.keyboard.press("a");
    await page.getByText("is no longer waiting").waitFor();
    await page.keyboard.type("asn1u");
    await waitUntilIdle(page);
    expect(await pendingTexts(box)).toEqual(contents.slice(0, 2));
    await page.keyboard.press("k");
    await expectCurrent(page, contents[1]);
  });

test("a double click, or a key pressed twice, decides one candidate however quick the daemon is", async () => {
  const { box, page } = await queueOfThree();
  // The page's clock stands still, so the two presses are one instant apart on any machine.
  await page.evaluate(() => Object.assign(performance, { now: () => 1000 }));
  const approve = page.getByRole("button", { name: "Approve" });
  await approve.click();
  await expectCurrent(page, contents[1]);
  await waitUntilIdle(page);
  await page.getByRole("button", { name: "Never" }).dispatchEvent("click", { detail: 2 });
  await approve.click();
  await page.keyboard.press("a");
  await waitUntilIdle(page);
  expect(await pendingTexts(box)).toEqual(contents.slice(1));

  await page.evaluate(() => Object.assign(performance, { now: () => 2000 }));
  await page.keyboard.press("a");
  await expectCurrent(page, contents[2]);
});

test("undo takes back only the page's own decision, and no text that was added since", async () => {
  const { box, ids, page } = await queueOfThree();
  await page.keyboard.press("a");
  await expectCurrent(page, contents[1]);
  await page.keyboard.press("s");
  await expectCurrent(page, contents[2]);
  await box.ams("reopen", ids[1]);
  await box.ams("approve", ids[1]);
  box.write({ "facts.md": box.read("facts.md").replace("are red.", "are red, or green.") });

  for (const refusal of ["It has been decided elsewhere", "has changed"]) {
    await page.keyboard.press("u");
    await page.getByRole("alert").getByText(refusal).first().waitFor();
    await waitUntilIdle(page);
  }
  expect(await page.getByRole("button", { name: "Undo" }).count()).toBe(0);
  expect(box.read("facts.md")).toMatch(/red, or green\..*Bananas/s);
});

test("a draft outlasts another row, a refused save, the daemon's absence, a reload and an undo", async () => {
  const { box, page } = await queueOfThree();
  const field = page.getByLabel("Text to keep");
  const draft = "Apples are green.";
  const expectDraft = (text) => eventually(async () => expect(await field.inputValue()).toBe(text));
  await page.keyboard.press("e");
  await field.fill(draft);
  await page.getByRole("button", { name: contents[1] }).click();
  await expectCurrent(page, contents[1]);
  await page.keyboard.type("kj");
  await expectCurrent(page, contents[1]);
  await page.keyboard.type("ka");
  await expectDraft(draft);

  await page.route("**/api/v1/memory/*", (route) => route.abort());
  await page.getByRole("button", { name: "Save and approve" }).click();
  await page.getByRole("button", { name: "Try again" }).first().waitFor();
  await waitUntilIdle(page);
  await expectDraft(draft);
  await page.unrouteAll();
  await page.reload();
  await expectDraft(draft);
  expect(await pendingTexts(box)).toEqual(contents);

  await page.getByRole("button", { name: "Save and approve" }).click();
  await expectCurrent(page, contents[1]);
  expect(box.read("facts.md")).toContain(draft);
  await page.keyboard.press("u");
  await expectDraft(draft);
});

test("a selected candidate whose text changes leaves the selection", async () => {
  const { box, ids, page } = await queueOfThree();
  await page.keyboard.type("jxjxkk");
  await page.getByText("2 selected").waitFor();
  const file = `proposals/candidates/${ids[1]}.json`;
  box.write({ [file]: box.read(file).replace("are long", "are banned") });
  await page.keyboard.press("a");
  await page.getByText("1 selected").waitFor();
  expect(await page.getByLabel("Select: Bananas are banned.").isChecked()).toBe(false);
});
