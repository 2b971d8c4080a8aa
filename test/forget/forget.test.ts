import fc from "fast-check";
import { expect, test } from "vitest";
import { containsDigestedPhrase, digestPhrase, Phrase } from "../../src/text/analysis/phrase.ts";
import { decisionRecord, Project } from "../importing/project.ts";
import { codeRepository, git } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

async function importAgain(box, cwd) {
  await box.run("historyReset", {}, { cwd });
  return box.run("historyImport", {}, { cwd });
}

test("a forgotten chat takes its summary, subagents and candidates with it, and stays forgotten", async () => {
  const box = new Sandbox({ "a.md": "A note." });
  const cwd = codeRepository("shop");
  const chat = new LiveChat(box, cwd).ask("From now on always use clams for the walrus tests.");
  new LiveChat(box, cwd, { id: "a1", parent: chat }).ask("Look for the walrus.");
  new LiveChat(box, cwd).ask("Count the narwhals.");
  expect((await box.start(["history", "import"], {}, cwd).finished).json).toMatchObject({ imported: 3, candidates: 1 });
  const [{ id: target }] = (await box.run("search", { query: "clams" })).results;
  expect(await box.run("forget", { target, dry_run: true })).toMatchObject({ applied: false });

  const { changes, commits } = await box.run("forget", { target });
  expect(changes.map(({ kind }) => kind).sort()).toEqual(["candidate", "chat", "chat", "record"]);
  expect(commits).toMatchObject([{ paths: [expect.stringContaining(`claude-${chat.id}.md`)] }]);
  expect(git(box.root, "log")).toContain("Import 3 chats");
  expect(await box.run("historyStatus", {}, { cwd })).toMatchObject({ conversations: 1, forgotten: 2 });
  chat.answer("The walrus is fed.");
  new LiveChat(box, cwd, { id: "a2", parent: chat }).ask("Look for the walrus again.");
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({ conversations: 1, imported: 0, updated: 0 });
  expect(await importAgain(box, cwd)).toMatchObject({ conversations: 1, imported: 0, candidates: 0 });
  expect([await box.paths("walrus"), (await box.run("review")).candidates]).toEqual([[], []]);
  await expect(box.run("forget", { target: "a.md" })).rejects.toThrow("not a chat");
  await expect(box.run("forget", {})).rejects.toThrow("either");
});

test("--match previews, then leaves the text in no file or database, and names the commits that have it", async () => {
  const box = new Sandbox({ "own.md": "Keep this.\r\nAbout Project\r\nZanzibar.\r\nAnd this.\r\n" });
  const cwd = codeRepository("shop");
  box.write({ "shared/memory/team.md": "Project Zanzibar is shared." }, box.root);
  const chat = new LiveChat(box, cwd)
    .ask("From now on always call it project zanzibar in the docs.")
    .answer("Understood, the walrus agrees.");
  new LiveChat(box, cwd).ask("PROJECT ZANZIBAR");
  await box.run("historyImport", {}, { cwd });
  await box.learn("Project Zanzibar ships in May.");
  await box.learn("Narwhals ship in June.");
  await box.run("addSession", { task: "Plan", completed: ["Named project zanzibar", "Counted otters"] });
  await box.run("beginTask", { task: "project zanzibar" });
  await box.run("sync");
  const head = git(box.root, "rev-parse", "HEAD");

  const before = filesUnder(box.root);
  const preview = await box.run("forget", { match: "project zanzibar" });
  expect(filesUnder(box.root)).toEqual(before);
  expect(preview).toMatchObject({ applied: false, left: ["shared/memory/team.md"] });
  expect(new Set(preview.changes.map(({ kind }) => kind))).toEqual(
    new Set(["chat", "record", "note", "candidate", "usage"]),
  );

  box.remove("../../../shared/memory/team.md");
  const { json } = await box.ams("forget", "--match", "project zanzibar", "--yes");
  expect(json.changes).toEqual(preview.changes);
  expect(await importAgain(box, cwd)).toMatchObject({ new_turns: 0, candidates: 0 });
  const filesWithText = Object.entries(filesUnder(box.home, /^\.claude|\.git\//)).filter((file) =>
    /zanzibar/i.test(file.join()),
  );
  expect(filesWithText.map(([path]) => path)).toEqual([]);
  expect(box.read("own.md")).toBe("Keep this.\r\nAnd this.\r\n");
  for (const word of ["walrus", "narwhals", "otters"]) expect(await box.paths(word), word).not.toEqual([]);

  const { changes, commits } = await box.run("forget", { match: "project zanzibar" });
  expect(changes).toEqual([]);
  expect(commits.map(({ rev }) => rev).sort()).toEqual(git(box.root, "rev-list", head).split("\n").sort());
  expect(git(box.root, "log", "--format=%B")).not.toMatch(/zanzibar/i);
  chat.ask("What about the manatee?");
  expect(await box.run("historyImport", {}, { cwd })).toMatchObject({ new_turns: 1 });
});

test("a forgotten document or git log takes its candidates with it, and stays forgotten", async () => {
  const record = (decision) => ({ "docs/adr/1.md": decisionRecord("Billing database", decision) });
  const project = new Project({
    ...record("We will keep invoices in Postgres."),
    "AGENTS.md": "- Never feed the ducks.",
  });
  project.commit("-m", "Switch from clams to krill", "-m", "The walrus would not eat the clams any longer.");
  const { history, batch } = await project.run("bootstrap");
  expect(batch).toHaveLength(3);
  for (const target of [(await project.search("Postgres"))[0].id, history])
    expect((await project.run("forget", { target })).changes.map(({ kind }) => kind)).toEqual(["candidate", "record"]);

  project.write(record("We will keep invoices in Postgres, and nowhere else."));
  await project.run("bootstrap");
  expect(await project.queue()).toMatchObject([{ content: "Never feed the ducks." }]);
  expect(project.stored).not.toMatch(/Postgres|walrus/);
});

test("forgotten text does not come back with a changed document, or a second bootstrap", async () => {
  const guide = "# Project Zanzibar\n\nWe call it **project**\nZanzibar.\n\nOtters are welcome.\n";
  const project = new Project({
    "guide.md": guide,
    "project zanzibar.md": "# Plans\n\nLaunch in May.",
    "AGENTS.md": "- Never mention Project Zanzibar in public.\n- Never feed the ducks.\n",
  });
  project.commit("-m", "Name project zanzibar");
  project.commit("-m", "Count the narwhals");
  await project.run("bootstrap");
  await project.run("forget", { match: "project zanzibar", yes: true });
  project.write({ "guide.md": `${guide}\nSo are seals.\n`, "project zanzibar.md": "# Plans\n\nLaunch in June." });
  project.write({ "main.ts": "" });
  project.commit("-m", "Count the seals");
  await project.run("bootstrap");
  expect(project.stored).not.toMatch(/zanzibar/i);
  for (const kept of ["Otters are welcome", "So are seals", "Count the seals", "Never feed the ducks"])
    expect(project.stored).toContain(kept);
});

test("a phrase's digest matches the same texts as the phrase", () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom("a", "A", "b", " ", "\n", "海"), minLength });
  const property = fc.property(
    text(0),
    text(1).filter((value) => value.trim() !== ""),
    text(0),
    fc.boolean(),
    (before, phrase, after, isInserted) => {
      const whole = before + (isInserted ? phrase : "") + after;
      expect(containsDigestedPhrase(whole, digestPhrase(phrase))).toBe(new Phrase(phrase).isIn(whole));
    },
  );
  fc.assert(property);
});

test.each(["claude", "2026-03-10", "user"])(
  "forgetting %j, which is only in a chat's structural lines, leaves the chat intact",
  async (match) => {
    const box = new Sandbox();
    const cwd = codeRepository("shop");
    const chat = new LiveChat(box, cwd).ask("Count the narwhals.");
    await box.run("historyImport", {}, { cwd });
    expect((await box.run("forget", { match, yes: true })).changes).toEqual([]);
    chat.answer("There are seven.");
    expect(await box.run("historyImport", {}, { cwd })).toMatchObject({ updated: 1, turns: 2 });
  },
);

test("where only a person decides, an agent cannot forget Knowledge", async () => {
  const box = new Sandbox({ "a.md": "Walruses eat clams." });
  await box.run("repoPolicy", { relayed: "refuse" });
  await expect(box.run("forget", { match: "walruses", yes: true })).rejects.toMatchObject({ code: "PERSON_REQUIRED" });
  expect(box.read("a.md")).toBe("Walruses eat clams.");
});

test("a phrase is matched literally, and removing its lines keeps the others whole", () => {
  const text = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 30 });
  fc.assert(
    fc.property(
      text("ab.*(\\ \n"),
      text("aB.*(\\ ").filter((value) => value.trim()),
      (note, typed) => {
        const phrase = new Phrase(typed.slice(0, 4).trim() || typed);
        const kept = phrase.removeMatchingLines(note);
        expect(phrase.isIn(kept)).toBe(false);
        expect(kept === note).toBe(!phrase.isIn(note));
        for (const line of kept.split("\n").filter(Boolean)) expect(note.split("\n")).toContain(line);
      },
    ),
  );
});
