import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recall } from "../../src/hooks/recall.ts";
import { withReadContext } from "../../src/transactions/read-context.ts";
import { chatFile } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";

const question = "ECONNREFUSED broker:5672 while running the walrus tests";

async function createIndexedChats(count = 1) {
  const chats = Array.from({ length: count }, (_, n) => [
    `history/codex/${n % 7}/${n}.md`,
    chatFile(`c${n}`, [question]),
  ]);
  const box = new Sandbox({ ...Object.fromEntries(chats), "history/claude/kept.md": chatFile("kept", ["A walrus"]) });
  await box.run("index");
  return box;
}

// With `current`, a read scans no folder, as in the daemon.
const readers = [undefined, "current"].flatMap((indexState) =>
  [
    ["search", { query: question }],
    ["contextPack", { task: question }],
    ["recent", {}],
    ["timeline", {}],
  ].map(([name, input]) => ({ name, input, indexState })),
);

test.each(readers)(
  "a deleted chat is not in $name, with indexState $indexState",
  async ({ name, input, indexState }) => {
    const box = await createIndexedChats();
    const answer = async () => JSON.stringify(await box.run(name, input, { indexState }));
    expect(await answer()).toContain("0/0.md");
    box.remove("history/codex/0/0.md");
    expect(await answer()).not.toContain("0/0.md");
  },
);

test("a hook does not quote a deleted chat", async () => {
  const box = await createIndexedChats();
  const recalled = () =>
    withReadContext(box.context(), (readContext) => recall(readContext, { moment: "failure", text: question }));
  expect(await recalled()).toHaveLength(1);
  box.remove("history/codex/0/0.md");
  expect(await recalled()).toEqual([]);
});

test("a folder of deleted chats does not push out the chat that is left", async () => {
  const box = await createIndexedChats(40);
  box.remove("history/codex");
  expect(await box.paths(question, { limit: 1 })).toEqual(["history/claude/kept.md"]);
  expect(await box.run("index")).toMatchObject({ removed: 0, documents: 1 });
});

test("words cut out by hand are not quoted, a renamed chat is found, and other files are not looked at", async () => {
  const box = await createIndexedChats(3);
  box.write({ "history/codex/0/0.md": chatFile("c0", ["ECONNREFUSED somewhere"]) });
  renameSync(join(box.notes, "history/codex/1/1.md"), join(box.notes, "history/codex/1/moved.md"));
  box.remove("history/claude/kept.md");
  expect(await box.paths("broker")).toEqual(["history/codex/1/moved.md", "history/codex/2/2.md"]);
  expect(await box.run("index")).toMatchObject({ removed: 1, updated: 0, added: 0 });
});
