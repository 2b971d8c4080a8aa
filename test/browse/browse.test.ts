import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

const dated = (date, text, more = "") => `---\ndate: ${date}\n${more}---\n${text}`;
const box = new Sandbox({
  "architecture.md": dated("2026-01-01", "# Architecture\n\n[Auth](decisions/auth.md), [[nowhere]] and [[setup]]."),
  "setup.md": dated("2026-01-02", "Top."),
  "decisions/auth.md": dated(
    "2026-03-01",
    "# Sign-in\n\nSee [[setup]].",
    "supersedes: ./cookies.md\ntags: [security]\n",
  ),
  "decisions/setup.md": dated("2026-01-03", "Nearer."),
  "decisions/cookies.md": dated("2026-02-01", "Old."),
  "tls.md": dated("2026-01-04", "Certificates.", "tags: [security]\n"),
  "sessions/2026/04/01/work.md": "Did things.",
});
const paths = ({ results }) => results.map(({ path }) => path);
const edges = ({ nodes, edges }) => {
  const pathOf = (id) => nodes.find((node) => node.id === id).path;
  return edges.map(({ from, to, kind }) => `${pathOf(from)} ${kind} ${pathOf(to)}`);
};

test("recent lists the newest first, of one type if asked", async () => {
  expect(paths(await box.run("recent", { limit: 2 }))).toEqual(["sessions/2026/04/01/work.md", "decisions/auth.md"]);
  expect(paths(await box.run("recent", { type: "decision" }))).toEqual([
    "decisions/auth.md",
    "decisions/cookies.md",
    "decisions/setup.md",
  ]);
  expect((await box.run("recent", { type: "pitfall" })).why_empty.reason).toBe("filtered_out");
});

test("graph follows links both ways to the depth asked, and a wiki-link to the nearest of its name", async () => {
  const first = ["architecture.md link decisions/auth.md", "architecture.md link setup.md"];
  expect(edges(await box.run("graph", { target: "architecture.md" }))).toEqual(first);
  expect(edges(await box.run("graph", { target: "architecture.md", depth: 2 }))).toEqual([
    ...first,
    "decisions/auth.md supersedes decisions/cookies.md",
    "decisions/auth.md link decisions/setup.md",
  ]);
  expect(edges(await box.run("graph", { target: "setup.md" }))).toEqual(["architecture.md link setup.md"]);
});

test("related lists links before shared tags, given a path, an id or a title", async () => {
  const byPath = await box.run("related", { target: "decisions/auth.md" });
  expect(paths(byPath)).toEqual(["architecture.md", "decisions/setup.md", "decisions/cookies.md", "tls.md"]);
  const [{ id }] = (await box.run("graph", { target: "decisions/auth.md" })).nodes;
  for (const target of [id, "Sign-in", "./decisions/auth.md", `${box.notes}/decisions/auth.md`])
    expect(await box.run("related", { target })).toEqual(byPath);
  await expect(box.run("related", { target: "nope.md" })).rejects.toMatchObject({ code: "NOT_FOUND" });
});
