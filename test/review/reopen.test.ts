import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

test("reopen takes back only the decision that it names", async () => {
  const box = new Sandbox();
  const id = await box.suggest("Seals sleep at sea.");
  const skip = await box.run("approve", { id, decision: "skip" });
  await box.run("reopen", { id });
  expect(await box.run("reopen", { id, at: skip.at })).toEqual({ id, undone: null });
  const { at } = await box.run("approve", { id });
  await expect(box.run("reopen", { id, at: skip.at })).rejects.toMatchObject({ code: "ALREADY_DECIDED" });
  expect(await box.paths("seals")).toEqual(["facts.md"]);
  await box.run("pin", { targets: [id] });
  expect(await box.run("reopen", { id, at })).toEqual({ id, undone: "approve" });
  expect(await box.paths("seals")).toEqual([]);
});

test("reopen never removes text that was added since", async () => {
  const box = new Sandbox();
  const { id, at } = await box.run("approve", { id: await box.suggest("Seals sleep at sea.") });
  const edited = box.read("facts.md").replace("at sea.", "at sea.\nPups sleep on land.");
  box.write({ "facts.md": edited });
  for (const input of [{ id }, { id, at }])
    await expect(box.run("reopen", input)).rejects.toMatchObject({ code: "CANDIDATE_CHANGED" });
  expect(box.read("facts.md")).toBe(edited);
});

test("on a terminal, a key that repeats decides one candidate", async () => {
  const box = new Sandbox();
  for (const content of ["Apples are red.", "Figs wait.", "Cherries bounce."]) await box.suggest(content);
  await box.onTerminal(
    ["review"],
    ["l", "aaa", "q"].map((keys) => ["[q]uit", keys]),
  );
  expect((await box.run("review")).candidates.map(({ content }) => content)).toEqual([
    "Apples are red.",
    "Cherries bounce.",
  ]);
});
