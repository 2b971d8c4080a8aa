import { expect } from "vitest";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { filesUnder } from "../support/sandbox.ts";
import { expectTexts, openPage, test } from "./browser.ts";

function decisionsIn(box) {
  const files = Object.entries(filesUnder(box.notes)).filter(([path]) => path.startsWith("proposals/decisions/"));
  return Object.fromEntries(files.map(([, text]) => JSON.parse(text)).map((decision) => [decision.id, decision]));
}

async function suggestAll(box, contents) {
  const ids = [];
  for (const content of contents) ids.push(await box.suggest(content));
  return ids;
}

const expectCurrent = (page, text) => expectTexts(page.locator(".candidate .prose"), [text]);

test("each key decides the candidate that is shown, as a person's decision", async () => {
  const box = await DaemonSandbox.create({ "facts.md": "# Facts\n\nThe sky is blue.\n" });
  const contents = ["Deploys go out on Monday.", "Logs are kept a week.", "Tabs are better.", "Coffee is free."];
  const ids = await suggestAll(box, contents);
  const page = await openPage(box, "#/review");
  await expectTexts(page.locator(".diff ins").last(), [contents[0]]);
  await page.locator(".diff").getByText("The sky is blue.").waitFor();
  await page.keyboard.press("a");

  await expectCurrent(page, contents[1]);
  await page.keyboard.press("e");
  await page.getByLabel("Text to keep").fill("Logs are kept ");
  await page.keyboard.type("a season.");
  await expectTexts(page.locator(".diff ins").last(), ["Logs are kept a season."]);
  await page.keyboard.press("Control+Enter");
  await expectCurrent(page, contents[2]);
  await page.keyboard.press("n");
  await expectCurrent(page, contents[3]);
  await page.keyboard.press("s");
  await page.getByText("Nothing to review").waitFor();

  const decisions = decisionsIn(box);
  expect(ids.map((id) => decisions[id])).toMatchObject(
    ["approve", "edit", "never", "skip"].map((decision) => ({ decision, by: "dev", through: "page", relayed: false })),
  );
  expect(box.read("facts.md")).toMatch(/Deploys go out on Monday\..*Logs are kept a season\./s);
  expect(box.read("facts.md")).not.toMatch(/Tabs|Coffee|a week/);
});

test("a batch is decided and undone as one", async () => {
  const box = await DaemonSandbox.create();
  const contents = ["Deploys go out on Monday.", "Logs are kept a week.", "Coffee is free."];
  const ids = await suggestAll(box, contents);
  const page = await openPage(box, "#/review");
  await expectCurrent(page, contents[0]);
  await page.keyboard.type("xjjx");
  await page.getByText("2 selected").waitFor();
  await page.keyboard.press("a");
  await page.getByText("Approved 2 candidates").waitFor();
  expect(Object.keys(decisionsIn(box)).sort()).toEqual([ids[0], ids[2]].sort());
  await expectTexts(page.locator(".count"), ["1"]);

  await page.keyboard.press("u");
  await expectTexts(page.locator(".queue .clamped"), contents);
  expect(decisionsIn(box)).toEqual({});
});

test("a candidate can take the place of what it resembles, and one changed since it was shown is refused", async () => {
  const box = await DaemonSandbox.create();
  const old = await box.learn("Requests to the gateway are retried 3 times.");
  const [newer, altered] = await suggestAll(box, ["Requests to the gateway are retried 5 times.", "Coffee is free."]);
  const page = await openPage(box, "#/review");
  await page.getByRole("region", { name: "It resembles" }).getByText("retried 3 times").waitFor();
  await page.keyboard.press("1");
  await expectCurrent(page, "Coffee is free.");
  expect(decisionsIn(box)[newer]).toMatchObject({ decision: "approve", supersedes: old });

  await page.locator(".column[aria-busy=false]").waitFor();
  const file = `proposals/candidates/${altered}.json`;
  box.write({ [file]: box.read(file).replace("is free", "is forbidden") });
  await page.keyboard.press("a");
  await page.getByRole("alert").getByText("The candidate has changed since it was shown").waitFor();
  await expectCurrent(page, "Coffee is forbidden.");
  expect(decisionsIn(box)[altered]).toBeUndefined();
});

test("with tokens, a reader only looks, a member decides, and a revoked one is asked to sign in again", async () => {
  const box = await DaemonSandbox.create({}, { AMS_REQUIRE_TOKEN: "1" });
  const id = await box.suggest("Coffee is free.");
  const tokenFor = async (role) => (await box.ams("token", "create", "--user", "dev", "--role", role)).json;
  const [reader, member] = [await tokenFor("reader"), await tokenFor("member")];
  const page = await openPage(box, "#/review");
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await signIn("不对");
  await page.getByText("That token is not valid").waitFor();
  await signIn(reader.token);
  await page.getByText("A reader can look, but not decide.").waitFor();
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);

  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn(member.token);
  await page.getByRole("button", { name: "Approve" }).click();
  await eventually(() => expect(decisionsIn(box)[id]).toMatchObject({ through: "page" }));
  expect(await page.context().cookies()).toEqual([]);

  await page.keyboard.type("gd");
  await box.ams("token", "revoke", member.id);
  await page.getByRole("heading", { name: "Sign in to AMS" }).waitFor();
});

test("a decision that returns late neither moves the cursor nor closes another candidate's editor", async () => {
  const box = await DaemonSandbox.create();
  const contents = ["Apples are red.", "Bananas are long.", "Cherries are small."];
  const ids = await suggestAll(box, contents);
  const page = await openPage(box, "#/review");
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/confirm_candidate", (route) => released.then(() => route.continue()));
  await expectCurrent(page, contents[0]);
  await page.keyboard.press("a");
  for (const content of contents.slice(1)) {
    await page.keyboard.press("j");
    await expectCurrent(page, content);
  }
  await page.keyboard.press("e");
  await page.getByLabel("Text to keep").fill("Cherries");
  release();
  await eventually(async () => expect(await page.locator(".queue li").count()).toBe(2));
  await page.keyboard.type(" and nuts");
  expect(await page.getByLabel("Text to keep").inputValue()).toBe("Cherries and nuts");
  expect(Object.keys(decisionsIn(box))).toEqual([ids[0]]);
});
