import { expect, test } from "vitest";
import { chatFile } from "../support/chat-files.ts";
import { codeRepository } from "../support/git.ts";
import { noteOf } from "../support/notes.ts";
import { Sandbox } from "../support/sandbox.ts";

test("a note that names no project is found in all, until a project has that name", async () => {
  const box = new Sandbox({
    "plan.md": noteOf({ project: "Q3 Billing Revamp" }, "Walrus plan"),
    "later.md": noteOf({ project: "Billing" }, "Walrus invoices"),
    "unsynced.md": noteOf({ project: "p-0123456789ab" }, "Walrus elsewhere"),
    "history/codex/chat.md": chatFile("chat", ["Walrus talk"], { project: "unknown" }),
  });
  const [shop, billing] = ["shop", "billing"].map((name) => ({ cwd: codeRepository(name) }));
  const found = async (call) => (await box.paths("walrus", {}, call)).sort();
  await box.run("remember", { text: "Staging has two nodes" }, shop);
  expect(await found(shop)).toEqual(["later.md", "plan.md"]);

  await box.run("remember", { text: "Invoices are monthly" }, billing);
  // With `current`, the read does not scan the files, as in the daemon.
  expect(await found({ ...shop, indexState: "current" })).toEqual(["plan.md"]);
  expect(await found(billing)).toEqual(["later.md", "plan.md"]);

  const { id } = box.context(billing).scope.project;
  box.remove(`../../../projects/${id}.json`);
  expect(await found(shop)).toEqual(["later.md", "plan.md"]);
});
