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

class Queue extends Sandbox {
  offer(findings = []) {
    return withWriteContext(this.context(), {}, async (writeContext) => ({
      result: await proposeFacts(writeContext, findings),
      message: "",
    }));
  }

  store() {
    const context = this.context();
    return openStore(context, context.scope);
  }

  async waiting() {
    return new Proposals(await this.store()).listPending();
  }
}

const said = (quote, source, project = "p-shop") => ({
  kind: "rule",
  quote,
  source,
  project,
  path: `history/codex/${source}.md`,
  agent: "codex",
  at: "2026-03-04T10:00:00.000Z",
});
const rule = (number) => `Always pin widget ${number} in the lock file.`;
const many = (count, project, from = 0) =>
  Array.from({ length: count }, (_, index) => said(rule(from + index), `chat-${from + index}`, project));

test("rewordings become one candidate, which comes first and says where it was said", async () => {
  const box = new Queue();
  const findings = [
    ...many(30),
    said("Always run the linter before committing.", "a"),
    said("Run the linter before committing, always.", "b"),
    said("Never run the linter before committing.", "c"),
  ];
  expect(await box.offer(findings)).toBe(maxImportedCandidates);
  expect((await box.waiting())[0]).toMatchObject({
    content: "Always run the linter before committing.",
    reason: "Said in a chat with codex on 2026-03-04 (history/codex/a.md). 2 chats say it.",
    target_path: "conventions.md",
    type: "convention",
    imported: "chat",
    source: "a",
  });
  const before = filesUnder(box.root);
  expect(await box.offer(findings)).toBe(0);
  expect(filesUnder(box.root)).toEqual(before);
});

test("a decision frees a place for what was held back", async () => {
  const box = new Queue();
  await box.offer(many(21));
  expect(canProposeFromBacklog(await box.store())).toBe(false);
  await box.run("approve", { id: (await box.waiting())[0].id }, person);
  expect(canProposeFromBacklog(await box.store())).toBe(true);
  expect(await box.offer()).toBe(1);
  await box.run("approve", { id: (await box.waiting())[0].id, decision: "skip" }, person);
  expect(canProposeFromBacklog(await box.store())).toBe(false);
});

test("what was skipped, refused or is in Knowledge is not proposed, even by a machine with no state", async () => {
  const box = new Queue({ "tools.md": "# Tools\n\nWe like tidy code. Always format with biome before pushing." });
  await box.offer([said("Never commit generated files.", "a"), said("Always squash merge requests.", "a")]);
  const [first, second] = await box.waiting();
  await box.run("approve", { id: first.id, decision: "skip" }, person);
  await box.run("approve", { id: second.id, decision: "never" }, person);
  dropFacts(await box.store(), () => true);
  const again = [
    said("Never ever commit generated files.", "b"),
    said("Always squash all merge requests.", "b"),
    said("Always format with biome before pushing.", "b"),
    said("Always log in with [REDACTED] here.", "b"),
  ];
  expect(await box.offer(again)).toBe(0);
  expect(await box.offer([said("Always squash all merge requests.", "c", "p-blog")]), "another project").toBe(1);
});

test("a project that comes later gets its share, and what gave way returns", async () => {
  const box = new Queue();
  await box.offer(many(20, "p-shop"));
  await box.offer(many(5, "p-blog", 100));
  const waiting = await box.waiting();
  expect([waiting.length, waiting.filter(({ project }) => project === "p-blog").length]).toEqual([20, 5]);
  for (const { id } of waiting) await box.run("approve", { id, decision: "skip" }, person);
  expect(await box.offer()).toBe(5);
});

test("a rule said in three projects is proposed once, for all", async () => {
  const box = new Queue();
  await box.offer(["p-a", "p-b", "p-c"].map((project) => said("Always answer in English.", project, project)));
  expect((await box.waiting()).map(({ project }) => project)).toEqual([undefined]);
});

test("a dropped finding leaves the state and the queue, and another chat that said it takes its place", async () => {
  const box = new Queue();
  await box.offer([said("Never feed the walrus.", "a"), said(rule(1), "a"), said(rule(1), "b")]);
  expect(dropFacts(await box.store(), ({ source }) => source === "a")).toBe(2);
  expect(readFileSync(stateFilePath(box.home), "latin1")).not.toContain("walrus");
  await box.offer();
  expect(await box.waiting()).toMatchObject([{ content: rule(1), source: "b" }]);
});

test("whatever is offered and decided, the cap holds and every subject is asked about once", async () => {
  const finding = fc.tuple(fc.nat(39), fc.nat(5), fc.constantFrom("p-a", "p-b"));
  const round = fc.tuple(fc.array(finding, { maxLength: 30, size: "max" }), fc.nat(6));
  const property = fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 4 }), async (rounds) => {
    const box = new Queue();
    const [offered, asked] = [new Set(), []];
    const skip = async (count) => {
      const waiting = await box.waiting();
      expect(waiting.length).toBe(Math.min(maxImportedCandidates, offered.size - asked.length));
      for (const { id, project, content } of waiting.slice(0, count)) {
        await box.run("approve", { id, decision: "skip" }, person);
        asked.push(project + content);
      }
    };
    for (const [findings, decided] of rounds) {
      for (const [number, , project] of findings) offered.add(project + rule(number));
      await box.offer(findings.map(([number, chat, project]) => said(rule(number), `chat-${chat}`, project)));
      await skip(decided);
    }
    while (asked.length < offered.size) await box.offer().then(() => skip(maxImportedCandidates));
    expect(asked.sort()).toEqual([...offered].sort());
  });
  await fc.assert(property, { seed: 7, numRuns: 6 });
});
