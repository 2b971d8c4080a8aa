import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readMeta } from "../../src/indexing/db/index-file.ts";
import { OpenIndexes } from "../../src/indexing/open-indexes.ts";
import { refreshFiles } from "../../src/indexing/refresh.ts";
import { Snapshot, withSnapshot } from "../../src/search/reader/snapshot.ts";
import { withReadContext } from "../../src/transactions/read-context.ts";
import { chatFile, filler } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";

/** A memory whose index stays open, as the daemon's does. */
function openMemory() {
  const box = new Sandbox({ "first.md": "Walruses haul out." });
  const indexes = new OpenIndexes();
  onTestFinished(() => indexes.close());
  const use = (work) => withReadContext(box.context({ indexes, indexState: "current" }), work);
  const save = (path, text) =>
    use(async ({ db, scope }) => {
      if (text === undefined) box.remove(path);
      else box.write({ [path]: text });
      await refreshFiles(db, scope, [`users/dev/memory/${path}`]);
      return withSnapshot(db, (snapshot) => snapshot);
    });
  return { box, indexes, use, save };
}

const tablesOf = (snapshot) => Object.values(snapshot).filter(ArrayBuffer.isView);
const cellsOf = (snapshot) => tablesOf(snapshot).reduce((total, { length }) => total + length, 0);

test("a chat that is indexed turn by turn writes each chunk twice at most, and costs a search only its live chunks", async () => {
  const { use, save } = openMemory();
  const turns = filler(200);
  const upTo = (count) => save("history/codex/long.md", chatFile("long", turns.slice(0, count)));
  for (let count = 1; count < turns.length; count++) await upTo(count);
  const snapshot = await upTo(turns.length);
  expect(snapshot.chunkCount).toBe(101);
  expect(await use(({ db }) => readMeta(db, "lastChunk"))).toBe(201);
  expect(cellsOf(snapshot)).toBe(3 * (101 + 1) + 2 * (2 + 1));
});

test("notes that are edited, renamed and deleted leave a search's tables as long as they were", async () => {
  const { save } = openMemory();
  const note = (round) => `# Tides\n\nRound ${round}.\n\n## Ebb\n\nIt goes out.`;
  const before = cellsOf(await save("0.md", note(0)));
  for (let round = 1; round <= 50; round++) {
    await save(`${round - 1}.md`, undefined);
    await save(`${round}.md`, note(round));
    expect(cellsOf(await save(`${round}.md`, note(-round)))).toBe(before);
  }
});

test("chats that grow, shrink and change among one another answer as a rebuilt index does", async () => {
  const words = fc.array(fc.constantFrom("walrus", "tide", "kelp", "鉴权", "harbour"), { minLength: 1, maxLength: 60 });
  const step = fc.record({
    chat: fc.constantFrom("a", "b", "c"),
    action: fc.constantFrom("add", "add", "add", "add", "cut", "reword", "retitle", "tag"),
    text: words.map((list) => list.join(" ")),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
      const { box, indexes, save } = openMemory();
      const chats = Object.fromEntries([..."abc"].map((name) => [name, { turns: ["hello"], title: "A", tags: "red" }]));
      for (const { chat, action, text } of steps) {
        const { turns } = chats[chat];
        if (action === "add") turns.push(text);
        else if (action === "cut") turns.splice(Math.max(1, turns.length - 2));
        else if (action === "reword") turns[turns.length >>> 1] = text;
        else chats[chat][action === "tag" ? "tags" : "title"] = text.split(" ")[0];
        const { title, tags } = chats[chat];
        const snapshot = await save(`history/codex/${chat}.md`, chatFile(chat, turns, { title, tags }));
        expect(tablesOf(snapshot)).toEqual(tablesOf(new Snapshot(snapshot.db, 0)));
      }
      const answers = async () => {
        const all = [];
        for (const query of ["walrus tide", "kelp", "鉴权 harbour", "arbou", "red"])
          all.push(await box.run("search", { query, explain: true, since: "2024-01-01" }, { indexes }));
        return all;
      };
      const incremental = await answers();
      await box.run("index", { rebuild: true });
      expect(await answers()).toEqual(incremental);
    }),
    { numRuns: 3 },
  );
});
