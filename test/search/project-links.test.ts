import { expect, test } from "vitest";
import { codeRepository } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const note = (project, title, text, fields = "") =>
  `---\n${project ? `project: ${project}\n` : ""}${fields}---\n# ${title}\n\n${text}\n`;
const pathsOf = (items) => items.map(({ path }) => path).sort();

/** Projects `shop` and `blog`. `notes` refer to them by name, and the two notes titled Deploy by id. */
async function twoProjects(notes) {
  const box = new Sandbox();
  const [shop, blog] = ["shop", "blog"].map((name) => ({ cwd: codeRepository(name) }));
  for (const [call, name] of [
    [shop, "shop"],
    [blog, "blog"],
  ]) {
    await box.run("projectInit", { instructions: false, name }, call);
    await box.run("write", { path: `${name}-deploy.md`, body: `# Deploy\n\nShip the ${name}.` }, call);
  }
  box.write(notes);
  return { box, shop, blog };
}

test("a link whose name two projects have leads to the note of its own project, or of the reader's", async () => {
  const { box, shop, blog } = await twoProjects({
    "till.md": note("shop", "Till", "Okapi receipts. See [[Deploy]]."),
    "feed.md": note("blog", "Feed", "See [[Deploy]]."),
    "guide.md": note("", "Guide", "See [[Deploy]]."),
  });
  const followed = async (from, call) => (await box.run("view", { target: "[[Deploy]]", from }, call)).path;
  for (const call of [shop, blog, {}]) {
    expect(await followed("till.md", call)).toBe("shop-deploy.md");
    expect(await followed("feed.md", call)).toBe("blog-deploy.md");
  }
  expect([await followed("guide.md", shop), await followed("guide.md", blog)]).toEqual([
    "shop-deploy.md",
    "blog-deploy.md",
  ]);

  const { path, backlinks } = await box.run("view", { target: "Deploy" }, shop);
  expect([path, ...pathsOf(backlinks)]).toEqual(["shop-deploy.md", "guide.md", "till.md"]);
  const ofShop = ["guide.md", "shop-deploy.md", "till.md"];
  expect(pathsOf((await box.run("graph", { target: "Deploy", depth: 5 }, shop)).nodes)).toEqual(ofShop);
  expect(pathsOf((await box.run("linkMap", {}, shop)).nodes)).toEqual(ofShop);
  expect((await box.run("related", { target: "till.md" }, shop)).results[0].path).toBe("shop-deploy.md");
  expect(await box.paths("okapi", {}, shop)).toEqual(["till.md", "shop-deploy.md"]);
});

test("another project's notes are neither followed by name, nor backlinks, nor in a graph unless asked for", async () => {
  const { box, shop } = await twoProjects({
    "till.md": note("shop", "Till", "See [[Feed]], [the feed](feed.md) and [[Guide]]."),
    "feed.md": note("blog", "Feed", "See [[Guide]]."),
    "guide.md": note("", "Guide", "For all."),
  });
  await expect(box.run("view", { target: "[[Feed]]", from: "till.md" }, shop)).rejects.toThrow("of this project");
  expect((await box.run("view", { target: "feed.md", from: "till.md" }, shop)).path).toBe("feed.md");
  expect(pathsOf((await box.run("view", { target: "guide.md" }, shop)).backlinks)).toEqual(["till.md"]);
  const around = async (input) => pathsOf((await box.run("graph", { target: "guide.md", ...input }, shop)).nodes);
  expect(await around({ depth: 3 })).toEqual(["guide.md", "till.md"]);
  expect(await around({ all_projects: true })).toEqual(["feed.md", "guide.md", "till.md"]);
});

test("a project's note supersedes nothing for another project", async () => {
  const { box, shop, blog } = await twoProjects({
    "release.md": note("shop", "Release", "Ship by tag.", "supersedes: [Deploy, Feed, Guide]\n"),
    "feed.md": note("blog", "Feed", "Ship the feed."),
    "guide.md": note("", "Guide", "Ship on Mondays."),
  });
  const superseded = async (call) =>
    pathsOf((await box.run("search", { query: "ship" }, call)).results.filter(({ status }) => status));
  expect(await superseded(shop)).toEqual(["guide.md", "shop-deploy.md"]);
  expect(await superseded(blog)).toEqual([]);
  expect(await superseded({})).toEqual(["shop-deploy.md"]);
});
