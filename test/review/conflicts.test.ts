import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";
import { conflicts, rewordings } from "./pairs.ts";

test.each([
  ["by words", () => new Sandbox()],
  ["with a model", () => Sandbox.withModel()],
])("%s, another rule in nearly the same words is a conflict, and a rewording is a duplicate", async (_how, create) => {
  for (const [pairs, relation, advice] of [
    [conflicts, "may_conflict", "edit"],
    [rewordings, "duplicate", "skip"],
  ]) {
    const box = create();
    for (const [approved, proposed] of pairs) {
      box.write({ "rule.md": approved });
      const id = await box.suggest(proposed);
      const [candidate] = (await box.run("review")).candidates;
      expect(candidate, proposed).toMatchObject({ similar: [{ relation }], recommended_decision: advice });
      await box.run("approve", { id, decision: "skip" });
    }
  }
});

test("rejecting a rule with `never` does not silence the rule that contradicts it", async () => {
  const box = new Sandbox();
  const [rejected, other] = conflicts.find(([text]) => text.includes("oldest"));
  await box.run("approve", { id: await box.suggest(rejected), decision: "never" });
  expect([await box.suggest(rejected), await box.suggest(other)]).toEqual([undefined, expect.any(String)]);
});
