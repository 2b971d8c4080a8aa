import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { authorityRules } from "../../src/operations/authority.ts";
import { mayWrite } from "../../src/operations/operation.ts";
import { operations } from "../../src/registry/operations.ts";
import { codeRepository } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

const refusal = { code: "PERSON_REQUIRED", fix: expect.stringMatching(/`ams .+` .*terminal/) };

/** Two projects, and an agent in the first. */
async function twoProjects() {
  const box = new Sandbox();
  const [a, b] = ["shop", "blog"].map((name) => ({ cwd: codeRepository(name) }));
  for (const call of [a, b]) await box.run("projectInit", { instructions: false }, call);
  const knowledge = () => filesUnder(box.root, /(^|\/)(\.git|candidates|sessions)\//);
  async function expectRefused(name, input, call = { ...a, agent: "claude" }) {
    const before = [knowledge(), box.read("config.json", box.home)];
    await expect(box.run(name, input, call), `${name} ${JSON.stringify(input)}`).rejects.toMatchObject(refusal);
    expect([knowledge(), box.read("config.json", box.home)]).toEqual(before);
  }
  const remember = async (text, fields = {}, call = a) => (await box.run("remember", { text, ...fields }, call)).id;
  const learn = async (text, fields, call = a) =>
    (await box.run("approve", { id: await remember(text, fields, call) }, call)).id;
  return { box, a, b, agent: { ...a, agent: "claude" }, expectRefused, remember, learn };
}

test("every operation that writes says whether an agent may perform it", () => {
  const writing = Object.values(operations).filter(mayWrite);
  expect(Object.keys(authorityRules).sort()).toEqual(writing.map(({ name }) => name).sort());
});

test("an agent changes no policy, and may still look at each", async () => {
  const { box, agent, expectRefused } = await twoProjects();
  await box.run("repoAdd", { name: "team", dir: join(box.home, "team") });
  const calls = [
    ["repoPolicy", { shared: "direct" }],
    ["repoPolicy", { relayed: "refuse" }],
    ...["repoUse", "repoAttach", "repoDetach"].map((name) => [name, { name: "team" }]),
    ["repoRename", { name: "team", new_name: "crew" }],
    ["repoImport", { name: "crew", url: join(box.home, "team") }],
    ["repoAdd", { name: "crew", dir: join(box.home, "crew"), github: true }],
    ...[{ remote: join(box.home, "team") }, { adopt: true }, { keep: "mine" }].map((input) => ["sync", input]),
    ["userUse", { name: "rudy" }],
    ["tokenCreate", {}],
    ["tokenRevoke", { id: "any" }],
    ["modelsUse", { model: "english" }],
    ["projectEnable", {}],
    ["projectDisable", {}],
    ["projectInit", { name: "blog" }],
    ["projectRename", { project: "mall" }],
    ["projectMerge", { project: "blog" }],
    ["projectPurge", { project: "blog", yes: true }],
    ["backupRestore", { file: join(box.home, "none.tar.gz"), yes: true }],
    ["forget", { match: "walrus", yes: true }],
    ["recalls", { off: true }],
    ["skillsSourcesAdd", { url: join(box.home, "team") }],
    ["skillsScopesAdd", { name: "everywhere", agents: ["claude"] }],
    ["skillsProfileSave", { name: "ours", shared: true }],
    ["uninstall", {}],
  ];
  for (const [name, input] of calls) await expectRefused(name, input);
  await expectRefused("projectInit", {}, { ...agent, repository: "team" });
  await expectRefused("write", { path: "a.md", body: "Walrus." }, { ...agent, user: "rudy" });
  await expectRefused("repoPolicy", { shared: "direct", agent: "claude" }, person);

  for (const [name, input] of [["repoPolicy"], ["sync"], ["recalls"], ["projectInit"], ["forget", { match: "walrus" }]])
    await box.run(name, input, agent);
  expect(await box.run("repoPolicy", { shared: "direct" }), "a script").toMatchObject({ shared: "direct" });
  const shared = { path: "shared/memory/a.md", body: "Walrus." };
  expect(await box.run("write", shared, agent)).toMatchObject({ status: "pending_review" });
  expect(await box.run("write", shared)).toMatchObject({ status: "created" });
});

test("every kind of agent relays an ordinary decision, and only a person or a script approves more", async () => {
  const { box, a, b, expectRefused, remember, learn } = await twoProjects();
  box.write({ "rules.md": "---\npinned: true\nproject: shop\n---\nWalruses come first.\n" });
  const everywhere = await learn("Use tabs.", { global: true });
  const pinned = await learn("Be brief.", { pinned: true });
  const restricted = [
    await remember("Seals sleep at sea.", { target_path: "./shared/memory/a" }),
    await remember("Clams dig deep.", { pinned: true }),
    await remember("Otters hold hands.", { global: true }),
    await remember("Whales sing loudly.", { target_path: "rules.md" }),
    await remember("Use spaces.", { supersedes: everywhere }),
    await remember("Explain at length.", { supersedes: pinned }),
    await remember("Posts are drafts.", {}, b),
    await remember("Made outside any project.", {}, {}),
    await box.suggest("Drop the table.", { risk: "high" }, a),
    (await box.run("promote", { target: await learn("Crabs walk sideways.") }, a)).id,
  ];
  const agents = [{ channel: "mcp" }, { channel: "rest", agent: "codex" }, { ...person, agent: "claude" }];
  for (const [index, id] of restricted.entries()) {
    await expectRefused("approve", { id, decision: "approve" }, { ...a, ...agents[index % 3] });
    await expectRefused("approve", { id, decision: "approve", agent: "codex" }, { ...a, ...person });
  }
  await expectRefused("approve", { id: restricted[7], decision: "approve" }, { channel: "mcp" });
  await expectRefused("approve", { id: restricted[2], decision: "never" });
  await expectRefused("approve", { id: await remember("Indent with blanks."), supersedes: everywhere });
  for (const [index, agent] of agents.entries()) {
    const id = await remember(`Shelf ${index} holds herring.`);
    expect(await box.run("approve", { id, decision: "approve" }, { ...a, ...agent })).toMatchObject({ relayed: true });
  }
  await box.run("approve", { id: restricted.pop(), decision: "skip" }, { ...a, channel: "mcp" });
  for (const [index, id] of restricted.entries())
    await box.run("approve", { id, decision: "approve" }, { ...a, ...[{}, person, { channel: "rest" }][index % 3] });
});

test("in a memory with no project, an agent's candidate is ordinary unless it asks for every project", async () => {
  const box = new Sandbox();
  const agent = { channel: "mcp" };
  await box.run("approve", { id: await box.suggest("Seals sleep at sea."), decision: "approve" }, agent);
  const { id, confirmation_request } = await box.run("remember", { text: "Use tabs.", global: true }, agent);
  expect(confirmation_request.message).toContain(`cannot approve ${id}`);
  await expect(box.run("approve", { id, decision: "approve" }, agent)).rejects.toMatchObject(refusal);
});

test("while the memory has one project, an agent outside it relays an approval, which no later project is told", async () => {
  const box = new Sandbox();
  const agent = { channel: "mcp" };
  const [a, b] = ["shop", "blog"].map((name) => ({ cwd: codeRepository(name) }));
  await box.run("projectInit", { instructions: false }, a);
  const { id, confirmation_request } = await box.run("remember", { text: "Seals sleep at sea." }, agent);
  expect(confirmation_request.message).not.toContain("cannot approve");
  await box.run("approve", { id, decision: "approve" }, agent);
  const restricted = await box.run("remember", { text: "Use tabs.", global: true }, agent);
  await expect(box.run("approve", { id: restricted.id, decision: "approve" }, agent)).rejects.toMatchObject(refusal);
  await box.run("projectInit", { instructions: false }, b);
  const found = async (call) => (await box.paths("seals", {}, call)).length;
  expect([await found(agent), await found(a), await found(b)]).toEqual([1, 1, 0]);
});

test("no other command lets an agent change such an item", async () => {
  const { box, a, b, agent, expectRefused, learn } = await twoProjects();
  const restricted = [
    await learn("Use tabs.", { global: true }),
    await learn("Be brief.", { pinned: true }),
    await learn("Seals sleep at sea.", { target_path: "shared/memory/a.md" }),
    await box.learn("Drop the table.", { risk: "high" }, a),
  ];
  for (const id of restricted) {
    await expectRefused("reopen", { id });
    await expectRefused("verify", { targets: [id] });
  }
  await expectRefused("unpin", { targets: [restricted[1]] });
  await expectRefused("postpone", { targets: [restricted[0]] });
  for (const input of [
    { global: true },
    { pinned: true },
    ...["pinned: yes", 'project: "*"', "project: blog", "project: nowhere", `supersedes: ${restricted[0]}`].map(
      (field) => ({
        body: `---\n${field}\n---\nWalrus.`,
      }),
    ),
  ])
    await expectRefused("write", { path: "new.md", body: "Walrus.", ...input });

  box.write({ "plan.md": "---\nproject: Q3 Revamp\n---\nFirst." });
  await expectRefused("write", { path: "plan.md", body: "Second." });
  expect(await box.run("write", { path: "plan.md", body: "Second." }, a)).toMatchObject({ status: "updated" });

  await box.run("write", { path: "all.md", body: "First.", global: true }, a);
  await box.run("write", { path: "all.md", body: "Second." }, a);
  await expectRefused("write", { path: "all.md", body: "Third." });
  await expectRefused("restore", {
    path: "all.md",
    at: (await box.run("log", { path: "all.md" })).versions.at(-1).rev,
  });

  // The note is everyone's, but the item in it is not.
  const ordinary = await learn("Crabs walk sideways.", { target_path: "all.md" }, agent);
  await expectRefused("pin", { targets: [ordinary] });
  await box.run("verify", { targets: [ordinary] }, agent);
  await box.run("undo", {}, agent);
  await box.run("reopen", { id: ordinary }, agent);
  await box.run("write", { path: "own.md", body: "Walrus." }, agent);
  await box.run("unpin", { targets: [restricted[1]] }, a);
  await expectRefused("undo", {});

  box.write({ "old.md": "---\nexpires_at: 2020-01-01\n---\nClams dig.", "noise.md": "OK, thanks!" });
  box.write({ "one.md": "Otters hold hands in rivers.", "two.md": "Otters hold hands in rivers." });
  await box.run("curate", {}, agent);
  for (const name of ["forgetSweep", "denoise", "dedup"]) await expectRefused(name, { apply: true });
  const session = await box.run("addSession", { task: "Draft a post" }, b);
  await expectRefused("forget", { target: session.id });
});

describe("one project's decision", () => {
  test.each([{}, { global: true }])("never on %j is not another's", async (fields) => {
    const { box, a, b, remember } = await twoProjects();
    const waiting = await remember("For indentation we use tabs", {}, b);
    await box.run("approve", { id: await remember("Use tabs for indentation.", fields), decision: "never" }, a);
    expect((await box.run("review", {}, b)).candidates).toMatchObject([{ id: waiting }]);
    expect(await remember("Use tabs for indentation.", {}, b)).not.toBeNull();
    expect([await remember("Use tabs for indentation!"), await remember("Use tabs for indentation", fields)]).toEqual([
      null,
      null,
    ]);
  });

  test("to supersede a cross-project rule is not another's", async () => {
    const { box, a, b, learn } = await twoProjects();
    const old = await learn("We use npm for packages.", { global: true });
    const found = async (call) => (await box.run("search", { query: "packages" }, call)).results;
    await learn("We use pnpm for packages.", { supersedes: old });
    expect((await found(a)).find(({ id }) => id === old)).toMatchObject({ status: "superseded" });
    expect((await found(b)).map(({ id, status }) => [id, status])).toEqual([[old, undefined]]);
    const { candidates } = await box.run("remember", { text: "We use yarn for packages." }, b);
    expect(candidates[0].similar).toMatchObject([{ id: old, relation: "may_conflict" }]);
  });
});

test("sharing from beside an attached team fails, and says the way that works", async () => {
  const { box, a, learn } = await twoProjects();
  const target = await learn("Seals sleep at sea.");
  const earlier = await box.run("promote", { target, to: "shared" }, a);
  await box.run("repoAdd", { name: "team", dir: join(box.home, "team") });
  await box.run("repoAttach", { name: "team" }, a);
  const proposal = { text: "Clams dig deep.", target_path: "shared/memory/facts.md" };
  for (const [name, input] of [
    ["promote", { target, to: "shared" }],
    ["approve", { id: earlier.id }],
    ["remember", proposal],
    ["write", { path: proposal.target_path, body: proposal.text }],
    ["proposeUpdate", { title: "Clams", proposed_changes: proposal.text, target_paths: [proposal.target_path] }],
  ])
    await expect(box.run(name, input, a), name).rejects.toMatchObject({
      code: "READ_ONLY",
      fix: expect.stringContaining("--repo team"),
    });
  await learn(proposal.text, { target_path: proposal.target_path }, { ...a, repository: "team" });
  expect(await box.paths("clams", {}, a)).toEqual([proposal.target_path]);
});
