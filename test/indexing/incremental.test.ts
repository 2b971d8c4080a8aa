import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Random } from "../../bench/generators/random.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { OpenIndexes } from "../../src/indexing/open-indexes.ts";
import { updateIndex } from "../../src/indexing/update.ts";
import { renderMarkedItem } from "../../src/text/markdown/markers.ts";
import { Sandbox } from "../support/sandbox.ts";

const words =
  "cache queue retry token invoice deploy schema worker timeout 鉴权 接口 migration webhook getUserById ledger".split(
    " ",
  );
const folders = ["", "decisions/", "sessions/2026/07/14/", "history/codex/"];

/** Uses few words, so that scores tie and texts repeat. That is where an index's history would show. */
function randomNote(random) {
  const sentence = () => Array.from({ length: 2 + random.below(4) }, () => random.pick(words)).join(" ");
  const field = random.pick([
    "",
    "status: deprecated\n",
    `supersedes: n${random.below(900)}\n`,
    "tags: [red]\n",
    "",
    "",
  ]);
  const section = () =>
    random.pick([`## ${random.pick(words)}\n${sentence()}`, `${sentence()} [[n${random.below(900)}]]`]);
  return `---\ntitle: ${random.pick(words)}\n${field}---\n${Array.from({ length: 1 + random.below(2) }, section).join("\n\n")}\n`;
}

/** `cores` lifts the cap, so that eight threads really run on any machine. */
async function index(box, workers, options = {}) {
  const context = box.context();
  const file = openIndex(context.scope);
  return updateIndex(file, context, { workers, cores: workers, ...options }, {}).finally(() => file.close());
}

async function collectAnswers(box, paths, call = {}) {
  const all = [await box.run("recent", { limit: 1000 })];
  for (const query of ["cache retry", "webhok timeout", "鉴权接口", "user id", "slow database upgrade", "ledger"]) {
    for (const options of [{}, { mode: "keyword" }, { tag: "red" }])
      all.push(await box.run("search", { query, limit: 30, explain: true, ...options }, call));
  }
  for (const target of paths.slice(0, 10))
    all.push(await box.run("related", { target }), await box.run("graph", { target, depth: 2 }));
  return all;
}

test.each([
  { seed: 1, workers: 1, rebuildWorkers: 8 },
  { seed: 2, workers: 8, rebuildWorkers: 1 },
])(
  "an index that is updated by $workers worker(s) answers as one rebuilt by $rebuildWorkers",
  async ({ seed, workers, rebuildWorkers }) => {
    const random = new Random(seed);
    const box = Sandbox.withModel({});
    const texts = new Map();
    let serial = 0;
    const newPath = () => `${random.pick(folders)}n${serial++}.md`;
    const write = (path, text) => {
      texts.set(path, text);
      box.write({ [path]: text });
    };
    const edits = [
      () => write(newPath(), randomNote(random)),
      (path) => write(path, randomNote(random)),
      (path) => write(path, `${texts.get(path)}\n## Later\n${random.pick(words)}\n`),
      (path) => write(path, texts.get(path)),
      (path) => texts.delete(path) && box.remove(path),
      (path, moved = newPath()) => {
        mkdirSync(dirname(join(box.notes, moved)), { recursive: true });
        renameSync(join(box.notes, path), join(box.notes, moved));
        texts.set(moved, texts.get(path)).delete(path);
      },
    ];

    while (texts.size < 800) edits[0]();
    await index(box, workers);
    for (let round = 0; round < 4; round++) {
      for (let edit = 0; edit < 60; edit++) random.pick(edits)(random.pick([...texts.keys()]));
      await index(box, workers, { embed: round % 2 === 1 });
    }
    const incrementalAnswers = await collectAnswers(box, [...texts.keys()]);
    expect(incrementalAnswers[1].diagnostics.streams.every(({ hits }) => hits > 0)).toBe(true);

    // Without the cache, so that the vectors too are made again, by other threads in another order.
    box.remove("../../../../../cache");
    const rebuilt = await index(box, rebuildWorkers, { rebuild: true });
    expect(rebuilt).toMatchObject({ added: texts.size, threads: rebuildWorkers, pending_vectors: 0 });
    expect(await collectAnswers(box, [...texts.keys()])).toEqual(incrementalAnswers);
  },
);

test("a reader that stays open answers as a new one does, whatever ids are handed out again", async () => {
  const random = new Random(3);
  const box = Sandbox.withModel({});
  const indexes = new OpenIndexes();
  onTestFinished(() => indexes.close());
  const paths = Array.from({ length: 60 }, (_, serial) => `${random.pick(folders)}n${serial}.md`);
  const write = (path) => box.write({ [path]: randomNote(random) });
  paths.forEach(write);
  for (let round = 0; round < 6; round++) {
    // The newest rows go, and then others take their ids.
    write("last.md");
    await index(box, 1);
    await collectAnswers(box, [], { indexes });
    box.remove("last.md");
    await index(box, 1, { embed: false });
    for (let edit = 0; edit < 3; edit++) write(random.pick(paths));
    await index(box, 1, { embed: round % 2 === 0 });
    expect(await collectAnswers(box, [], { indexes })).toEqual(await collectAnswers(box, []));
  }
});

test.each([1, 2])("a file of items that is re-read item by item answers as a rebuilt one, seed %i", async (seed) => {
  const random = new Random(seed);
  const box = new Sandbox();
  let frontMatter = "";
  let prose = "";
  let serial = 0;
  const items = [];
  const newItem = () =>
    renderMarkedItem(
      { id: `i${serial++}`, supersedes: random.pick([undefined, `i${random.below(serial)}`]) },
      `${random.pick(words)} ${random.pick(words)}`,
    );
  const edits = [
    () => items.push(newItem()),
    () => items.push(newItem(), newItem()),
    () => items.splice(random.below(items.length), 1),
    () => items.splice(random.below(items.length), 1, newItem()),
    () => (frontMatter = random.pick(["", "---\ntags: [red]\n---\n", "---\ntags: [blue]\n---\n"])),
    () => (prose = random.pick(["\n\n", "# Rules\n\n", "cache ledger\n\n"])),
  ];
  for (let edit = 0; edit < 40; edit++) {
    random.pick(edits)();
    box.write({ "a.md": frontMatter + prose + items.join("\n") });
    const incrementalAnswers = await collectAnswers(box, frontMatter + prose + items.join("") ? ["a.md"] : []);
    if (edit % 10 < 9) continue;
    const { tokens } = await index(box, 1);
    expect([(await index(box, 1, { rebuild: true })).tokens, await collectAnswers(box, ["a.md"])]).toEqual([
      tokens,
      incrementalAnswers,
    ]);
  }
});
