import { expect, test } from "vitest";
import { Shop } from "../support/shop.ts";

test("undo keeps what was written since, goes back action by action, and refuses to guess", async () => {
  const shop = new Shop();
  const id = await shop.learn("Walruses eat clams");
  const { commit: pinned } = await shop.run("pin", { targets: id });
  await shop.run("postpone", { targets: id });
  const later = await shop.learn("Seals eat fish");
  await shop.run("undo");
  await shop.run("undo");
  expect(shop.box.read("world_knowledge.md")).not.toMatch(/pinned|review_after/);
  expect(await shop.ids("seals")).toEqual([later]);
  expect((await shop.run("undo", { rev: pinned.slice(0, 8) })).files).toEqual([]);
  expect((await shop.run("undo", { list: true })).actions).toMatchObject([
    { name: "postpone", undone: true },
    { name: "pin", undone: true },
  ]);

  await shop.notes({ "old.md": "---\nexpires_at: 2020-01-01\n---\nOld text\n" });
  await shop.run("forgetSweep", { apply: true });
  await expect(shop.run("undo", {}, { user: "mate" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await shop.notes({ "old.md": "New text\n" });
  await expect(shop.run("undo")).rejects.toMatchObject({ code: "SYNC_CONFLICT" });
  expect(shop.box.read("old.md")).toBe("New text\n");
});

test("where a relayed decision is not enough, neither is a relayed action", async () => {
  const shop = new Shop();
  const id = await shop.learn("Walruses eat clams", { expires_at: "2020-01-01" });
  await shop.run("pin", { targets: id });
  await shop.run("repoPolicy", { relayed: "refuse" });
  for (const args of [["verify", id], ["forget-sweep", "--apply"], ["undo"]])
    expect((await shop.ams(...args)).error.code).toBe("PERSON_REQUIRED");
});
