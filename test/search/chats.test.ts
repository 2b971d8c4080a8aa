import { expect, test } from "vitest";
import { chatFile, daysAgo, filler, summaryFile } from "../support/chat-files.ts";
import { Sandbox } from "../support/sandbox.ts";

const later = "2024-04-09T08:30:00.000Z";
const error = "Error: listen EADDRINUSE: address already in use :::3000";
const conversation = {
  "history/codex/f00dcafe.md": chatFile("f00dcafe", [
    "Move the walrus service to Postgres.",
    ...filler(9),
    { kind: "command", text: "npm start", at: later },
    { kind: "failure", text: `npm start\n${error}`, at: later },
    { kind: "answer", text: "I freed the port.", at: later },
  ]),
  "history/codex/f00dcafe.2.md": chatFile("f00dcafe", ["And the walrus backups?", "They go to the glacier."]),
  "sessions/2024/03/05/walrus.md": summaryFile("f00dcafe", "# Move the walrus service\n\nChecked with Zebedee."),
};
const source = { agent: "codex", session_id: "f00dcafe" };
const search = async (box, query, options) => (await box.run("search", { query, ...options })).results;
const sessions = async (...args) => (await search(...args)).map(({ source, path }) => source?.session_id ?? path);

test("a hit is the matching turn, with its own time and lines", async () => {
  const box = new Sandbox(conversation);
  for (const phase of [undefined, "P3"]) {
    const [hit, ...others] = await search(box, "EADDRINUSE: address already in use", { phase });
    expect([hit, others]).toMatchObject([{ source, tier: "history", heading: "Failure", date: later }, []]);
    const lines = box.read(hit.path).split("\n");
    expect([lines[hit.lines[0] - 1], lines[hit.lines[1] - 1]]).toEqual([`## Failure · ${later}`, `    ${error}`]);
  }
});

test("a chat, its parts and its summary are one result, and each can be what matches", async () => {
  const box = new Sandbox(conversation);
  expect(await search(box, "walrus")).toMatchObject([{ source, tier: "history" }]);
  expect(await box.paths("glacier")).toEqual(["history/codex/f00dcafe.2.md"]);
  expect(await search(box, "Zebedee")).toMatchObject([{ source, tier: "record" }]);
  expect((await box.run("recent")).results).toMatchObject([{ source, path: "history/codex/f00dcafe.md" }]);
  expect((await box.run("related", { target: "sessions/2024/03/05/walrus.md" })).results).toEqual([]);
  const pack = await box.run("contextPack", { task: "walrus backups" });
  expect([pack.context_pack.sections, pack.recent_sessions]).toMatchObject([
    [{ source, text: "User: And the walrus backups?\n\nAssistant: They go to the glacier." }],
    [],
  ]);
  expect(await box.paths("codex")).toEqual([]);
});

test("since and until go by the turns of a chat that was resumed", async () => {
  const box = new Sandbox(conversation);
  expect(await search(box, "walrus port", { since: "2024-04-01" })).toMatchObject([{ date: later }]);
  expect(await search(box, "Postgres", { since: "2024-04-01" })).toEqual([]);
  expect(await search(box, "EADDRINUSE", { until: "2024-04-01" })).toEqual([]);
  expect((await box.run("recent", { since: "2024-04-01" })).results).toMatchObject([{ source, date: later }]);
});

test("a chat that keeps to the subject beats one that mentions it, and a note beats either at a tie", async () => {
  const sentence = "The ledger is sharded by tenant.";
  const box = new Sandbox({
    "history/a.md": chatFile("passing", [sentence, ...filler(7)]),
    "history/b.md": chatFile("about", [sentence, ...filler(3), sentence, ...filler(3), sentence]),
  });
  expect(await sessions(box, "sharded ledger")).toEqual(["about", "passing"]);
  box.write({ "note.md": sentence });
  expect((await sessions(box, "sharded ledger"))[0]).toBe("note.md");
});

test("a date in the query boosts its period, age alone does not, and a date alone lists its chats", async () => {
  const deploy = (id, date) => ({
    [`history/${id}.md`]: chatFile(id, ["The deploy broke.", "Rolled back."], { date }),
  });
  const box = new Sandbox({
    ...deploy("a-old", "2021-09-10T12:00:00.000Z"),
    ...deploy("b-march", "2022-03-10T12:00:00.000Z"),
    ...deploy("c-week", daysAgo(7)),
    "history/d.md": chatFile("d-yesterday", ["Rename the flag."], { date: daysAgo(1) }),
    "history/e.md": chatFile("e-says-so", ["It worked yesterday."], { date: "2021-01-10T12:00:00.000Z" }),
  });
  expect(await sessions(box, "deploy")).toEqual(["a-old", "b-march", "c-week"]);
  expect(await sessions(box, "deploy in March 2022")).toEqual(["b-march", "a-old", "c-week"]);
  for (const query of ["deploy last week", "上周 deploy"])
    for (const phase of [undefined, "P1"]) expect((await sessions(box, query, { phase }))[0], query).toBe("c-week");
  expect(await sessions(box, "deploy in 2019")).toHaveLength(3);
  for (const query of ["yesterday", "what did we work on yesterday?", "昨天做了什么"])
    expect((await search(box, query, { phase: "P0" }))[0]).toMatchObject({ path: "history/d.md", found_by: "date" });
});

test("a chat that grew answers as in a rebuilt index, and only its end is embedded again", async () => {
  const turns = ["Which queue do we use?", "Kafka, for the order events.", ...filler(12)];
  const box = Sandbox.withModel({ ...conversation, "history/q.md": chatFile("q", turns) });
  await box.run("index");
  box.write({ "history/q.md": chatFile("q", [...turns, "And the walrus?", "It reads Kafka too."]) });
  expect((await box.run("index")).embedded).toBe(1);
  const answers = async () => [await search(box, "walrus message broker"), await search(box, "in March 2024")];
  const grown = await answers();
  await box.run("index", { rebuild: true });
  expect(await answers()).toEqual(grown);
});

test("the reranker finds the answer in a chat", async () => {
  const box = Sandbox.withModel({
    "history/a.md": chatFile("a", ["Backups, backups: someone asked how long backups kept us waiting."]),
    "history/b.md": chatFile("b", [...filler(4), "And the backups?", "Each is kept for 35 days, and then deleted."]),
  });
  const input = { query: "How long are backups kept?", mode: "keyword", rerank: true, explain: true };
  const { diagnostics } = await box.run("search", input);
  expect(diagnostics.results.find(({ lifts }) => lifts.reranker === 1).path).toBe("history/b.md");
});

test("History past embedDays is found by keyword, is not pending, and is embedded once the limit is raised", async () => {
  const box = Sandbox.withModel({ "history/old.md": chatFile("old", ["My dog barks."], { date: daysAgo(100) }) });
  box.configure({ history: { embedDays: 30 } });
  for (const [embedded, files] of [
    [0, {}],
    [2, { "history/new.md": chatFile("new", ["Pay the tax."], { date: daysAgo(3) }), "2001-01-01-note.md": "Tea." }],
  ]) {
    box.write(files);
    expect(await box.run("index")).toMatchObject({ embedded, pending_vectors: 0 });
    const { results, notices } = await box.run("search", { query: "dog barks" });
    expect([results[0].path, notices]).toEqual(["history/old.md", undefined]);
  }
  expect(await box.paths("puppy", { mode: "vector" })).not.toContain("history/old.md");
  box.configure({ history: { embedDays: 365 } });
  expect(await box.run("index")).toMatchObject({ embedded: 1, pending_vectors: 0 });
  expect((await box.paths("puppy", { mode: "vector" }))[0]).toBe("history/old.md");
});

test("summaries do not push other chats out of the results", async () => {
  const box = new Sandbox();
  for (let chat = 0; chat < 150; chat++) {
    const sentence = `Feed the walrus ${"clams ".repeat(chat)}`;
    box.write({
      [`history/c${chat}.md`]: chatFile(`c${chat}`, [sentence]),
      [`sessions/2024/03/05/c${chat}.md`]: summaryFile(`c${chat}`, sentence),
    });
  }
  expect(await search(box, "walrus", { mode: "keyword", limit: 100 })).toHaveLength(100);
});

test("a substring is shown in its own turn, and dates go by the turns that have it", async () => {
  const box = new Sandbox({
    "history/a.md": chatFile("a", [
      "Set xqzkeyabc and xqzoldabc.",
      ...filler(9),
      { kind: "prompt", text: "And now?", at: later },
      { kind: "answer", text: "I dropped xqzkeyabc.", at: later },
    ]),
  });
  const since = "2024-04-01";
  expect(await search(box, "zkeyab", { since })).toMatchObject([{ snippet: "I dropped xqzkeyabc.", date: later }]);
  const { why_empty } = await box.run("search", { query: "zoldab", since });
  expect(why_empty.filters).toEqual([{ filter: "since", value: since, removed: 1 }]);
});
