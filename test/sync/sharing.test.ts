import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareRemote, git, machines } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

/** Every message, name and line that the remote has ever been sent. */
const everSent = (remote) => git(remote, "log", "--all", "--patch", "-m");
const newest = (remote) => git(remote, "grep", "-e", "", "main");
const recordsOf = (box) =>
  Object.fromEntries(
    Object.entries(filesUnder(box.notes)).filter(([path]) => /^(sessions|usage|handoffs|proposals\/cand)/.test(path)),
  );
const joinAs = async (user, remote) => {
  const box = new Sandbox({}, { AMS_USER: user });
  box.notes = join(box.root, "users", user, "memory");
  await box.run("sync", { remote, pull: true, push: true });
  return box;
};

/** Leaves `word` in each kind of Record, and commits that. */
async function leaveRecords(box, word) {
  const suggested_candidates = [{ content: `Undecided ${word}.`, target_path: `${word}.md` }];
  await box.run("addSession", { task: `Task ${word}`, suggested_candidates });
  await box.run("beginTask", { task: `query ${word}` });
  box.write({ [`handoffs/p/${word}.md`]: `# Goal ${word}\n`, [`feedback/${word}.jsonl`]: `{"reason":"${word}"}\n` });
  await box.run("sync", { pull: true });
}

test("Records from before the remote was set reach no commit of a shared one, and notes keep their log", async () => {
  const { remote, 0: bo } = await machines("bo");
  const dev = new Sandbox();
  await leaveRecords(dev, "walrus");
  await dev.learn("Apple.");
  await leaveRecords(dev, "narwhal");
  const before = recordsOf(dev);
  expect((await dev.run("sync", { remote })).sends.join(" ")).toMatch(/notes.*will be sent.*prompts.*another person/);
  expect(await dev.run("sync")).toMatchObject({
    state: "synced",
    records: "private",
    notices: [expect.stringContaining("shared with bo")],
  });
  expect(recordsOf(dev)).toEqual(before);

  await leaveRecords(dev, "orca");
  await dev.learn("Banana.");
  expect((await dev.run("sync")).notices).toBeUndefined();
  await bo.run("sync");
  expect(everSent(remote)).not.toMatch(/walrus|narwhal|orca/);
  expect(bo.read("facts.md", join(bo.root, "users/dev/memory"))).toMatch(/Apple.*Banana/s);
  expect(git(remote, "log", "main", "--format=%B").match(/^Approve \w+ into facts.md/gm)).toHaveLength(2);
  expect([git(dev.root, "status", "--short"), git(dev.root, "rev-parse", "HEAD")]).toEqual([
    "",
    git(remote, "rev-parse", "main"),
  ]);
});

test("when a colleague appears, Records leave the remote and stay on both of their owner's machines", async () => {
  const { remote, 0: desktop, 1: laptop } = await machines("dev", "dev");
  await leaveRecords(desktop, "walrus");
  await desktop.run("sync");
  expect(await laptop.run("sync")).toMatchObject({ records: "synced" });
  expect(recordsOf(laptop)).toEqual(recordsOf(desktop));
  await leaveRecords(desktop, "seal");
  await desktop.run("sync");
  await laptop.run("beginTask", { task: "query orca" });
  await leaveRecords(desktop, "narwhal");
  const bo = await joinAs("bo", remote);
  const tip = git(remote, "rev-parse", "main");

  expect((await desktop.run("sync")).notices.join()).toContain("history still has them");
  await laptop.learn("Apple.");
  for (const box of [laptop, desktop, bo]) expect(await box.run("sync")).toMatchObject({ state: "synced" });
  expect(newest(remote)).not.toMatch(/walrus|seal/);
  expect(everSent(remote)).not.toMatch(/narwhal|orca/);
  expect(git(remote, "merge-base", tip, "main")).toBe(tip);
  const words = (box) => new Set(JSON.stringify(recordsOf(box)).match(/(?<=query )\w+/g));
  expect([words(desktop), words(laptop)]).toEqual([
    new Set(["walrus", "seal", "narwhal"]),
    new Set(["walrus", "seal", "orca"]),
  ]);
  expect(existsSync(join(bo.root, "users/dev/memory/sessions"))).toBe(false);
  expect(desktop.read("facts.md")).toContain("Apple.");

  await desktop.run("sync", { records: "share" });
  for (const box of [laptop, desktop]) await box.run("sync");
  expect(words(desktop).size).toBe(4);
  expect(recordsOf(laptop)).toEqual(recordsOf(desktop));
  await leaveRecords(bo, "beluga");
  await bo.run("sync");
  expect(everSent(remote)).not.toContain("beluga");
});

test("a machine that pulled a withdrawal with plain git gets its Records back at its first sync", async () => {
  const { remote, 0: desktop } = await machines("dev");
  await leaveRecords(desktop, "walrus");
  await desktop.run("sync");
  await desktop.run("sync", { records: "private" });
  const laptop = new Sandbox();
  git(laptop.home, "clone", "--branch", "main", remote, laptop.root);
  await laptop.run("sync");
  expect(recordsOf(laptop)).toEqual(recordsOf(desktop));
  expect(newest(remote)).not.toContain("walrus");
});

test("the first person on a team's remote can keep Records off it from the start", async () => {
  const box = new Sandbox();
  const remote = bareRemote();
  await leaveRecords(box, "walrus");
  expect((await box.run("sync", { remote, records: "private" })).sends.join()).toContain("stay on this machine");
  expect(await box.run("sync")).toMatchObject({ pushed: true });
  expect(everSent(remote)).not.toContain("walrus");
});

test("Records under a user's former name are withheld too, and those of another person with that name are left alone", async () => {
  const { remote, 0: first } = await machines("dev");
  await leaveRecords(first, "seal");
  await first.run("sync");
  const second = new Sandbox();
  await leaveRecords(second, "walrus");
  await second.run("userRename", { name: "bo" });
  await second.run("sync", { remote, pull: true, push: true });
  expect(everSent(remote)).not.toContain("walrus");
  expect(newest(remote)).toContain("Task seal");
});

test("a remote stays shared after the colleague's entry is deleted", async () => {
  const { remote, 0: dev } = await machines("dev", "bo");
  const { users, ...rest } = JSON.parse(dev.read("repo.json", dev.root));
  dev.write({ "repo.json": JSON.stringify({ ...rest, users: { dev: users.dev } }) }, dev.root);
  await dev.run("sync");
  await leaveRecords(dev, "walrus");
  await dev.run("sync");
  expect(everSent(remote)).not.toContain("walrus");
  expect(await dev.run("sync", { records: "auto" })).toMatchObject({ records: "synced" });
  expect(newest(remote)).toContain("walrus");
});

test("naming another remote says that it replaces the first", async () => {
  const { remote, 0: dev } = await machines("dev");
  expect((await dev.run("sync", { remote })).sends.join()).not.toContain("replaces");
  expect((await dev.run("sync", { remote: bareRemote() })).sends[0]).toContain(`replaces the remote ${remote}`);
});

test("History is not sent to a colleague, nor once history.sync is off again", async () => {
  const { remote, 0: desktop, 1: laptop } = await machines("dev", "dev");
  const chat = "history/codex/2026/01/chat.md";
  desktop.configure({ history: { sync: true } });
  desktop.write({ [chat]: "walrus\n" });
  for (const box of [desktop, laptop]) await box.run("sync");
  desktop.configure({ history: { sync: false } });
  desktop.write({ [chat]: "walrus\nnarwhal\n" });
  for (const box of [desktop, laptop]) await box.run("sync");
  expect([laptop.read(chat), newest(remote).includes("walrus")]).toEqual(["walrus\n", false]);
  await joinAs("bo", remote);
  desktop.configure({ history: { sync: true } });
  await desktop.run("sync");
  expect(everSent(remote)).not.toContain("narwhal");
});

test("a removal of withheld Records is still undone byte for byte", async () => {
  const { remote, 0: dev } = await machines("dev", "bo");
  const text = "---\ndate: 2001-01-01T00:00:00Z\n---\n# OK, thanks!\n";
  dev.write({ "sessions/2001/01/01/walrus.md": text });
  await dev.run("denoise", { apply: true }, person);
  expect(recordsOf(dev)).toEqual({});
  await dev.run("sync");
  await dev.run("undo", {}, person);
  await dev.run("sync");
  expect(dev.read("sessions/2001/01/01/walrus.md")).toBe(text);
  expect(everSent(remote)).not.toMatch(/walrus/i);
});

test("`never` takes a candidate off the remote, holds on every machine, and can be reopened", async () => {
  const { remote, 0: desktop, 1: laptop, 2: late } = await machines("dev", "dev", "dev");
  const id = await desktop.suggest("Walruses must be fed twice.");
  for (const box of [desktop, laptop]) await box.run("sync");
  await desktop.run("approve", { id, decision: "never" });
  for (const box of [desktop, laptop, late]) {
    await box.run("sync");
    expect(await box.suggest("Walruses must be fed twice!")).toBeUndefined();
    await box.run("sync");
  }
  expect(newest(remote)).not.toContain("Walruses");

  await laptop.run("reopen", { id });
  for (const box of [laptop, desktop]) await box.run("sync");
  expect((await desktop.run("review")).candidates).toMatchObject([{ id }]);
});

test("a back-up from before Records were made private does not send them again", async () => {
  const { remote, 0: dev } = await machines("dev");
  const { path: file } = await dev.run("backup");
  await dev.run("sync", { records: "private" });
  await leaveRecords(dev, "walrus");
  await dev.run("backupRestore", { file, yes: true }, person);
  expect(await dev.run("sync")).toMatchObject({ records: "private" });
  expect(everSent(remote)).not.toContain("walrus");
});

test("a back-up on a new machine has the private Records as they were, and can undo their removal", async () => {
  const [dev] = await machines("dev");
  await leaveRecords(dev, "walrus");
  await dev.run("sync");
  await dev.run("sync", { records: "private" });
  rmSync(join(dev.notes, "handoffs/p/walrus.md"));
  dev.write({ "sessions/2001/01/01/orca.md": "---\ndate: 2001-01-01T00:00:00Z\n---\n# OK, thanks!\n" });
  await dev.run("denoise", { apply: true }, person);
  const next = new Sandbox();
  await next.run("backupRestore", { file: (await dev.run("backup")).path, yes: true }, person);
  await next.run("sync");
  expect(recordsOf(next)).toEqual(recordsOf(dev));
  await next.run("undo", {}, person);
  expect(next.read("sessions/2001/01/01/orca.md")).toContain("OK, thanks!");
});

test("a push alone sends Records that are shared again", async () => {
  const { remote, 0: dev } = await machines("dev", "bo");
  await leaveRecords(dev, "walrus");
  await dev.run("sync", { records: "share", push: true });
  expect(newest(remote)).toContain("Task walrus");
});

test("importing an empty remote says what it will be sent", async () => {
  const { stderr } = await new Sandbox().ams("repo", "import", "team", bareRemote());
  expect(stderr).toMatch(/prompts.*will be sent.*--records private --repo team/s);
});
