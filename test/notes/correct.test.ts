import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toNoteEdits } from "../../src/store/notes/item-edits.ts";
import { splitIntoPieces } from "../../src/text/markdown/edit.ts";
import { renderMarkedItem } from "../../src/text/markdown/markers.ts";
import { mergeNote } from "../../src/text/merge/merge-note.ts";
import { codeRepository } from "../support/git.ts";
import { person, Sandbox } from "../support/sandbox.ts";

/** A project whose `facts.md` holds two approved items. */
async function withTwoFacts() {
  const box = new Sandbox();
  const call = { ...person, cwd: codeRepository("shop") };
  const run = (name, input = {}, extra = {}) => box.run(name, input, { ...call, ...extra });
  const deploys = await box.learn("Deploys go out on Tuesdays.", { type: "convention" }, call);
  const invoices = await box.learn("Invoices are due after 14 days.", { type: "decision" }, call);
  const listed = async (input) => (await run("list", input)).results.map(({ id }) => id);
  return { box, cwd: call.cwd, run, listed, deploys, invoices };
}

test("list gives the items of Knowledge, and filters them", async () => {
  const { box, run, listed, deploys, invoices } = await withTwoFacts();
  await run("pin", { targets: [invoices] });
  const elsewhere = await box.learn("Posts are in Markdown.", {}, { ...person, cwd: codeRepository("blog") });
  expect(await listed()).toEqual([deploys, invoices]);
  expect(await listed({ type: "convention" })).toEqual([deploys]);
  expect(await listed({ pinned: true })).toEqual([invoices]);
  expect(await listed({ all_projects: true })).toContain(elsewhere);
  expect(await run("list", { limit: 1 })).toMatchObject({
    total: 2,
    results: [{ snippet: "Deploys go out on Tuesdays." }],
  });
});

describe("edit", () => {
  test("changes one item, keeps its id and pin, and is undone byte for byte", async () => {
    const { box, run, listed, deploys, invoices } = await withTwoFacts();
    await run("pin", { targets: [deploys] });
    const before = box.read("facts.md");
    await run("edit", { id: deploys, content: "Deploys go out on Wednesdays." });
    const { results } = await run("search", { query: "Wednesdays" });
    expect(results[0]).toMatchObject({ id: deploys, pinned: true, snippet: "Deploys go out on Wednesdays." });
    expect(box.read("facts.md")).not.toContain("Tuesdays");
    expect(box.read("facts.md")).toContain(before.slice(before.indexOf(`<!-- ams:item {"id":"${invoices}"`)));
    expect(await listed()).toEqual([deploys, invoices]);
    await run("undo");
    expect(box.read("facts.md")).toBe(before);
  });

  test("keeps a hand-written note's front matter, title, byte-order mark and line ends", async () => {
    const box = new Sandbox();
    await box.run("write", { path: "first.md", body: "First." }, person);
    box.write({ "auth.md": "\uFEFF---\r\ntags: [api]\r\n---\r\n\r\n# 鉴权\r\n\r\n用会话。\r\n" });
    await box.run("edit", { id: "auth.md", content: "用令牌。\n一小时后过期。" }, person);
    expect(box.read("auth.md").replace(/verified: .*\r\n/, "")).toBe(
      "\uFEFF---\r\ntags: [api]\r\n---\r\n\r\n# 鉴权\r\n\r\n用令牌。\r\n一小时后过期。\r\n",
    );
  });

  test("clears a rating of wrong", async () => {
    const { run, deploys } = await withTwoFacts();
    await run("feedback", { target: deploys, signal: "wrong" });
    expect((await run("list")).results[0].flagged).toBe("wrong");
    await run("edit", { id: deploys, content: "Deploys go out on Wednesdays." });
    expect((await run("list")).results[0].flagged).toBeUndefined();
  });

  test("refuses bad input, and changes nothing", async () => {
    const { box, run, deploys } = await withTwoFacts();
    await run("pin", { targets: [deploys] });
    const { hash } = await run("edit", { id: deploys, show: true });
    await run("edit", { id: deploys, content: "Deploys go out daily." });
    const before = box.read("facts.md");
    const refusals = [
      [{ content: "Never.", hash }, {}, "CANDIDATE_CHANGED"],
      [{ content: "The password is Xk9#mQ2$vL8pZw" }, {}, "SECRET_DETECTED"],
      [{ content: "<private>Mondays</private>" }, {}, "INVALID_INPUT"],
      [{ content: "---\nproject: other\n---\nText" }, {}, "INVALID_INPUT"],
      [{}, {}, "INVALID_INPUT"],
      [{ id: "facts.md", content: "Which one?" }, {}, "INVALID_INPUT"],
      [{ id: "no-such-note", content: "Text" }, {}, "NOT_FOUND"],
      [{ content: "Never." }, { agent: "claude" }, "PERSON_REQUIRED"],
    ];
    for (const [input, call, code] of refusals)
      await expect(run("edit", { id: deploys, ...input }, call), JSON.stringify(input)).rejects.toMatchObject({ code });
    expect(box.read("facts.md")).toBe(before);
  });

  test("neither shows nor replaces a note with private text, which git does not hold", async () => {
    const box = new Sandbox();
    await box.run("write", { path: "first.md", body: "First." }, person);
    box.write({ "a.md": "Public. <private>Mine.</private>\n" });
    for (const input of [{ show: true }, { content: "New." }])
      await expect(box.run("edit", { id: "a.md", ...input }, person)).rejects.toThrow("git does not have it");
    expect(box.read("a.md")).toContain("Mine.");
  });

  test("opens the user's editor, and keeps the draft if saving fails", async () => {
    const { box, cwd, deploys } = await withTwoFacts();
    const editWith = (EDITOR) => box.start(["edit", deploys], { EDITOR, VISUAL: "" }, cwd).finished;
    expect((await editWith("sed -i.bak s/Tuesdays/Fridays/")).json.text).toBe("Deploys go out on Fridays.");
    const { error } = (await editWith("echo 'The password is Xk9#mQ2$vL8pZw' >")).json;
    expect(readFileSync(/kept in (.+)\.$/.exec(error.fix)[1], "utf8")).toContain("The password is");
    expect((await editWith("false")).json.error.message).toContain("nothing was changed");
    expect(box.read("facts.md")).toContain("Fridays");
  });

  test("no text can change another item, or add one", () => {
    const item = (id) => `<!-- ams:item {"id":"${id}"} -->\nText of ${id}.\n<!-- /ams:item -->\n`;
    const note = ["Own text.\n", item("a"), item("b")].join("\n");
    const line = fc.constantFrom("```", "~~~", "---", "# Title", "文本", "<!--", "<!-- /ams:item -->", item("c"), "");
    const store = { userPath: () => "" };
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 6 }), (lines) => {
        const [[, edit]] = toNoteEdits(store, [{ id: "a", file: "n.md", change: {}, body: lines.join("\n") }]);
        const pieces = splitIntoPieces(edit(note), "n.md");
        expect(pieces.flatMap(({ id }) => id ?? [])).toEqual(["a", "b"]);
        expect([pieces[0].text, pieces.at(-1).text]).toEqual(["Own text.\n\n", item("b")]);
      }),
    );
  });
});

describe("retire", () => {
  test("gives the item to nobody, until it is undone", async () => {
    const { box, run, listed, deploys, invoices } = await withTwoFacts();
    await run("write", { path: "release.md", body: `Release notes link to [[${deploys}]].` });
    await run("pin", { targets: [deploys] });
    await run("curate");
    const everythingTold = async () =>
      JSON.stringify([
        await run("search", {
          query: "deploys go out",
          include_expired: true,
          include_procedure: true,
          type: "convention",
        }),
        await run("beginTask", { task: "when do deploys go out" }),
        await run("recent", { type: "convention" }),
        await run("related", { target: "release.md" }),
        await run("graph", { target: "release.md" }),
        await run("read", { target: "facts.md" }),
        await run("exportMemory", { type: "convention" }),
        box.read("MEMORY.md"),
      ]);
    expect(await everythingTold()).toContain("Tuesdays");

    await run("retire", { id: deploys, reason: "We deploy continuously." });
    expect(await everythingTold()).not.toContain("Tuesdays");
    expect((await run("read", { target: "facts.md" })).text).toContain("14 days");
    await expect(run("read", { target: deploys })).rejects.toThrow("retired: We deploy continuously.");
    expect((await run("search", { query: "Tuesdays" })).why_empty.message).toContain("1 retired");
    expect(await listed({ type: "decision" })).toEqual([invoices]);
    expect(await listed()).not.toContain(deploys);
    expect((await run("list", { retired: true })).results).toMatchObject([
      { id: deploys, status: "retired", retired_reason: "We deploy continuously." },
    ]);
    expect(await run("retire", { id: deploys })).toMatchObject({ changed: false, commit: null });

    await run("undo");
    expect(await everythingTold()).toContain("Tuesdays");
  });

  test("retiring a note's own text leaves the items that were approved into it", async () => {
    const { run, listed, deploys, invoices } = await withTwoFacts();
    await run("write", { path: "facts.md", body: "The office closes at five." });
    const [own] = await listed();
    await run("retire", { id: own });
    expect(await listed()).toEqual([deploys, invoices]);
    expect((await run("read", { target: "facts.md" })).text).not.toContain("office");
  });

  test("no agent brings a retired item back, or gets its text", async () => {
    const { run, listed, deploys } = await withTwoFacts();
    await run("write", { path: "office.md", body: "The office closes at five." });
    for (const id of [deploys, "office.md"]) await run("retire", { id });
    const attempts = [
      ["write", { path: "office.md", body: "The office closes at five." }, "PERSON_REQUIRED"],
      ["reopen", { id: deploys }, "PERSON_REQUIRED"],
      ["undo", {}, "PERSON_REQUIRED"],
      ["retire", { id: deploys, restore: true }, "PERSON_REQUIRED"],
      ["promote", { target: deploys }, "NOT_FOUND"],
      ["edit", { id: deploys, show: true }, "NOT_FOUND"],
    ];
    for (const [name, input, code] of attempts)
      await expect(run(name, input, { agent: "codex" }), name).rejects.toMatchObject({ code });
    expect(await listed({ retired: true })).toHaveLength(2);
    for (const id of [deploys, "office.md"]) await run("retire", { id, restore: true });
    expect(await listed({ retired: true })).toEqual([]);
  });

  test("a retirement survives a merge with another machine's approval, verification or edit", () => {
    const item = (fields, text = "Deploy on Tuesdays.") => renderMarkedItem({ id: "a", ...fields }, text);
    const retired = item({ retired_at: "2026-03-01T00:00:00.000Z", retired_reason: "Outdated." });
    const verified = { verified: "2026-03-02T00:00:00.000Z" };
    const cases = [
      ["", item({ by: "other" })],
      [item({}), item(verified)],
      [item({}), item(verified).replace("Tuesdays", "Fridays")],
    ];
    for (const [base, other] of cases)
      for (const [mine, theirs] of [
        [retired, other],
        [other, retired],
      ])
        expect(mergeNote({ base, mine, theirs }, "facts.md")).toMatch(/"retired_at":"2026-03-01.*"Outdated\."/);
  });

  test("an agent may retire only an ordinary item", async () => {
    const { run, deploys, invoices } = await withTwoFacts();
    await run("pin", { targets: [deploys] });
    await expect(run("retire", { id: deploys }, { agent: "claude" })).rejects.toMatchObject({
      code: "PERSON_REQUIRED",
    });
    expect((await run("retire", { id: invoices }, { agent: "claude" })).changed).toBe(true);
  });
});
