import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  canProposeFromBacklog,
  dropFacts,
  maxImportedCandidates,
  proposeFacts,
} from "../../src/importing/backlog/backlog.ts";
import { stateFilePath } from "../../src/platform/sqlite/state.ts";
import { Proposals } from "../../src/store/proposals/proposals.ts";
import { openStore, withWriteContext } from "../../src/transactions/write-context.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

class BacklogSandbox extends Sandbox {
  propose(facts = []) {
    return withWriteContext(this.context(), {}, async (writeContext) => ({
      result: await proposeFacts(writeContext, facts),
      message: "",
    }));
  }

  store() {
    const context = this.context();
    return openStore(context, context.scope);
  }

  async pending() {
    return new Proposals(await this.store()).listPending();
  }
}

const chatFact = (quote, source, project = "p-shop") => ({
  kind: "rule",
  quote,
  source,
  project,
  path: `history/codex/${source}.md`,
  agent: "codex",
  at: "2026-03-04T10:00:00.000Z",
});
const rule = (number) => `Always pin widget ${number} in the lock file.`;
const manyFacts = (count, project, from = 0) =>
  Array.from({ length: count }, (_, index) => chatFact(rule(from + index), `chat-${from + index}`, project));

test("rewordings become one candidate, which comes first and says where it was said", async () => {
  const box = new BacklogSandbox();
  const facts = [
    ...manyFacts(30),
    chatFact("Always run the linter before committing.", "a"),
    chatFact("Run the linter before committing, always.", "b"),
    chatFact("Never run the linter before committing.", "c"),
  ];
  expect(await box.propose(facts)).toBe(maxImportedCandidates);
  expect((await box.pending())[0]).toMatchObject({
    content: "Always run the linter before committing.",
    reason: "Said in a chat with codex on 2026-03-04 (history/codex/a.md). 2 chats say it.",
    target_path: "conventions.md",
    type: "convention",
    imported: "chat",
    source: "a",
  });
  const before = filesUnder(box.root);
  expect(await box.propose(facts)).toBe(0);
  expect(filesUnder(box.root)).toEqual(before);
});

test("a decision frees a place for a fact in the backlog", async () => {
  const box = new BacklogSandbox();
  await box.propose(manyFacts(21));
  expect(canProposeFromBacklog(await box.store())).toBe(false);
  await box.run("approve", { id: (await box.pending())[0].id }, person);
  expect(canProposeFromBacklog(await box.store())).toBe(true);
  expect(await box.propose()).toBe(1);
  await box.run("approve", { id: (await box.pending())[0].id, decision: "skip" }, person);
  expect(canProposeFromBacklog(await box.store())).toBe(false);
});

test("a fact that was skipped, rejected or is in Knowledge is not proposed, even by a machine with no state", async () => {
  const box = new BacklogSandbox({
    "tools.md": "# Tools\n\nWe like tidy code. Always format with biome before pushing.",
  });
  await box.propose([chatFact("Never commit generated files.", "a"), chatFact("Always squash merge requests.", "a")]);
  const [first, second] = await box.pending();
  await box.run("approve", { id: first.id, decision: "skip" }, person);
  await box.run("approve", { id: second.id, decision: "never" }, person);
  dropFacts(await box.store(), () => true);
  const repeatedFacts = [
    chatFact("Never ever commit generated files.", "b"),
    chatFact("Always squash all merge requests.", "b"),
    chatFact("Always format with biome before pushing.", "b"),
    chatFact("Always log in with [REDACTED] here.", "b"),
  ];
  expect(await box.propose(repeatedFacts)).toBe(0);
  expect(await box.propose([chatFact("Always squash all merge requests.", "c", "p-blog")]), "another project").toBe(1);
});

test("a project that comes later gets its share, and the displaced candidates return", async () => {
  const box = new BacklogSandbox();
  await box.propose(manyFacts(20, "p-shop"));
  await box.propose(manyFacts(5, "p-blog", 100));
  const pending = await box.pending();
  expect([pending.length, pending.filter(({ project }) => project === "p-blog").length]).toEqual([20, 5]);
  for (const { id } of pending) await box.run("approve", { id, decision: "skip" }, person);
  expect(await box.propose()).toBe(5);
});

test("a rule said in three projects is proposed once, for all", async () => {
  const box = new BacklogSandbox();
  await box.propose(["p-a", "p-b", "p-c"].map((project) => chatFact("Always answer in English.", project, project)));
  expect((await box.pending()).map(({ project }) => project)).toEqual([undefined]);
});

test("a dropped fact leaves the state and the queue, and another chat that said it takes its place", async () => {
  const box = new BacklogSandbox();
  await box.propose([chatFact("Never feed the walrus.", "a"), chatFact(rule(1), "a"), chatFact(rule(1), "b")]);
  expect(dropFacts(await box.store(), ({ source }) => source === "a")).toBe(2);
  expect(readFileSync(stateFilePath(box.home), "latin1")).not.toContain("walrus");
  await box.propose();
  expect(await box.pending()).toMatchObject([{ content: rule(1), source: "b" }]);
});

test("whatever is imported and decided, the cap holds and every subject is proposed once", async () => {
  const fact = fc.tuple(fc.nat(39), fc.nat(5), fc.constantFrom("p-a", "p-b"));
  const round = fc.tuple(fc.array(fact, { maxLength: 30, size: "max" }), fc.nat(6));
  const property = fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 4 }), async (rounds) => {
    const box = new BacklogSandbox();
    const subjects = new Set();
    const reviewed = [];
    const skip = async (count) => {
      const pending = await box.pending();
      expect(pending.length).toBe(Math.min(maxImportedCandidates, subjects.size - reviewed.length));
      for (const { id, project, content } of pending.slice(0, count)) {
        await box.run("approve", { id, decision: "skip" }, person);
        reviewed.push(project + content);
      }
    };
    for (const [facts, decisionCount] of rounds) {
      for (const [number, , project] of facts) subjects.add(project + rule(number));
      await box.propose(facts.map(([number, chat, project]) => chatFact(rule(number), `chat-${chat}`, project)));
      await skip(decisionCount);
    }
    while (reviewed.length < subjects.size) await box.propose().then(() => skip(maxImportedCandidates));
    expect(reviewed.sort()).toEqual([...subjects].sort());
  });
  await fc.assert(property, { numRuns: 6 });
});
