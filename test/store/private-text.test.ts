import { expect, test } from "vitest";
import { codeRepository } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

const withPrivateText = (text) => `${text} <private>narwhal</private>`;
const filesWithPrivateText = (box) =>
  Object.entries(filesUnder(box.home)).flatMap(([path, text]) => (/narwhal/.test(path + text) ? path : []));

test("private text reaches no file of the home, by any route", async () => {
  const box = new Sandbox({ "a.md": "# Walrus\n\nIt naps." });
  const cwd = codeRepository("shop");
  const run = (name, input) => box.run(name, input, { cwd, ...person });
  const { path, candidates } = await run("addSession", {
    task: withPrivateText("Feed the walrus"),
    summary: "<PRIVATE>narwhal",
    completed: [withPrivateText("Fed it"), '<pri\u200bvate why="rival">narwhal</private>'],
    decisions: [withPrivateText("Clams are bought weekly."), withPrivateText("")],
    suggested_candidates: [{ content: withPrivateText(""), reason: "Said so" }],
  });
  expect(box.read(path)).toMatch(/# Feed the walrus\n[\s\S]*## Completed\n\n- Fed it *\n\n## Decisions/);
  expect(candidates.map(({ content }) => content.trim())).toEqual(["Clams are bought weekly."]);
  await run("approve", { id: candidates[0].id, content: withPrivateText("Clams are bought daily.") });
  await run("remember", { text: withPrivateText("The pool is drained on Fridays.") });
  await run("write", { path: "pool.md", body: withPrivateText("# Pool\n\nIt is deep.") });
  await run("beginTask", { task: withPrivateText("walrus") });
  await run("contextPack", { task: withPrivateText("") });
  await run("search", { query: withPrivateText("walrus"), phase: "P1", task_id: withPrivateText("task") });
  await run("feedback", { target: "a.md", signal: "stale", reason: withPrivateText("It woke") });
  await run("handoff", { action: "create", goal: withPrivateText("Feed it again") });
  expect(box.read("pool.md")).toContain("It is deep.");
  expect(filesWithPrivateText(box)).toEqual([]);
});

test("a fact that is all private is refused, and an error does not quote private text", async () => {
  const box = new Sandbox();
  await expect(box.run("remember", { text: withPrivateText("") })).rejects.toThrow("text: is all private");
  expect((await box.ams("read", withPrivateText("gone"))).stdout).not.toContain("narwhal");
});

test("private text of a hand-written note stays in the note, and is in no index or answer", async () => {
  const note = "# Walrus\n\n<private>\nnarwhal\n</private>\n\nMark such text as `<private>…</private>`.\n";
  const box = new Sandbox({ "a.md": note });
  expect(await box.paths("narwhal")).toEqual([]);
  expect(JSON.stringify(await box.run("read", { target: "a.md" }))).toMatch(/^(?!.*narwhal).*<private>…/);
  expect(filesWithPrivateText(box)).toEqual([expect.stringMatching(/a\.md$/)]);
  expect(box.read("a.md")).toBe(note);
});
