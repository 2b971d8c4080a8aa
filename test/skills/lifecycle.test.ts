import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { nextStates, skillStates } from "../../src/skills/states.ts";
import { codeRepository, git } from "../support/git.ts";
import { filesUnder, person } from "../support/sandbox.ts";
import { skillText, Upstream, Workstation } from "../support/skills.ts";

const first = "Write the test first.";
const move = (box, state, rest = {}, call = {}) => box.skills("lifecycle", { name: "tdd", state, ...rest }, call);

test("the usual moves are these", () => {
  expect(Object.fromEntries(skillStates.map((state) => [state, nextStates(state).join(" ")]))).toEqual({
    discovered: "tracked retired",
    tracked: "candidate scanned approved deprecated retired",
    candidate: "scanned approved retired",
    scanned: "approved candidate retired",
    approved: "active deprecated retired",
    active: "deprecated disabled candidate retired",
    deprecated: "disabled active retired",
    disabled: "active retired",
    retired: "",
  });
});

test("a skill that was put there by hand changes state step by step or by force, and each is logged", async () => {
  const box = new Workstation();
  box.edit("tdd", first);
  expect(await box.status("tdd")).toMatchObject({ state: "discovered" });
  await expect(move(box, "active")).rejects.toThrow("it can become tracked");
  await move(box, "tracked", { why: "Found it" }, { agent: "codex" });
  await move(box, "active", { force: true, why: "In use already" }, person);
  expect((await move(box, "retired")).skills[0].log).toMatchObject([
    { from: "discovered", to: "tracked", by: "dev", agent: "codex", why: "Found it" },
    { from: "tracked", to: "active", by: "dev", relayed: false, forced: true, why: "In use already" },
    { from: "active", to: "retired" },
  ]);
  expect(box.bodies("tdd")).toEqual([null, null]);
  await expect(move(box, "active", { force: true }, person)).rejects.toThrow("final");
  await expect(box.skills("rollback", { name: "tdd" })).rejects.toThrow("retired");
});

test("disabling takes it out of every folder, and activating brings back what each held", async () => {
  const { box } = await Workstation.with("tdd");
  box.edit("tdd", "My own way.", 1);
  await move(box, "disabled");
  for (const folder of box.folders("tdd"))
    expect(readdirSync(dirname(dirname(folder)), { recursive: true })).toEqual(["skills"]);
  await move(box, "active");
  expect(box.bodies("tdd")).toEqual([first, "My own way."]);
});

test("a disabled skill stays out when a version is accepted for it", async () => {
  const { box, upstream } = await Workstation.with("tdd");
  await move(box, "disabled");
  upstream.publish("tdd", "Second.");
  await box.skills("diff");
  await box.skills("accept", { names: ["tdd"] });
  expect(box.bodies("tdd")).toEqual([null, null]);
  await move(box, "active");
  expect(box.bodies("tdd")).toEqual(["Second.", "Second."]);
  await box.skills("rollback", { name: "tdd" });
  expect(box.bodies("tdd")).toEqual([first, first]);
});

test("an agent may take trust away in its own project, and never give it", async () => {
  const { box, upstream } = await Workstation.with("tdd");
  const cwd = codeRepository("app");
  const asAgent = async (...args) =>
    (await box.start(["patrol", ...args], { CLAUDECODE: "1" }, cwd).finished).json.error?.code;
  expect(await asAgent("lifecycle", "tdd", "disabled")).toBe("PERSON_REQUIRED");
  expect(await asAgent("uninstall", "tdd")).toBe("PERSON_REQUIRED");
  await box.skills("uninstall", { names: ["tdd"] });
  await box.skills("install", { names: ["tdd"], source: "kit", scope: "project" }, { cwd });
  expect(await asAgent("lifecycle", "tdd", "disabled")).toBeUndefined();
  for (const args of [
    ["lifecycle", "tdd", "active"],
    ["lifecycle", "tdd", "tracked", "--force"],
    ["lifecycle", "tdd", "retired"],
    ["install", "tdd"],
    ["accept", "tdd"],
    ["rollback", "tdd"],
    ["patch", "tdd"],
    ["sources", "add", upstream.url, "--name", "kit"],
  ])
    expect(await asAgent(...args)).toBe("PERSON_REQUIRED");
  expect(existsSync(join(cwd, ".claude/skills/tdd"))).toBe(false);
  expect((await box.skills("notify")).brief).toBe("Skills: 1 removed (tdd)");
  await expect(box.skills("install", { all: true, source: "kit", scope: "project" }, { cwd })).rejects.toThrow(
    "it is disabled",
  );
});

test("a copy that appears in another folder belongs to the same skill, even a retired one", async () => {
  const box = new Workstation();
  box.edit("tdd", first, 0);
  await move(box, "retired");
  box.edit("tdd", "Back again.", 1);
  await box.skills("run");
  expect(await box.status("tdd")).toMatchObject({ state: "retired", edited: true });
  await move(box, "retired");
  expect(box.bodies("tdd")).toEqual([null, null]);
});

test("what an install displaced comes back as it was, and only tracked", async () => {
  const box = new Workstation();
  box.edit("tdd", "Mine.", 0);
  await box.skills("install", { names: ["tdd"], source: Upstream.of("tdd").url });
  expect(await box.skills("rollback", { name: "tdd" })).toMatchObject({ state: "tracked", source: undefined });
  expect(box.bodies("tdd")).toEqual(["Mine.", null]);
});

test("a damaged record stops no other skill, and losing it loses no edit", async () => {
  const { box } = await Workstation.with("tdd", "style");
  box.edit("style", "My only copy.");
  await box.skills("lifecycle", { name: "style", state: "disabled" });
  box.write({ "state/skills/records/style@user.json": "{" }, box.home);
  expect(await box.ams("skills", "lifecycle", "tdd", "disabled")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("style@user.json"),
  });
  rmSync(join(box.home, "state/skills/records/style@user.json"));
  await box.skills("check");
  expect(Object.values(filesUnder(join(box.home, "state/skills/versions"))).join()).toContain("My only copy.");
});

test("where relayed decisions are refused, a script is not a person either", async () => {
  const box = new Workstation();
  await box.run("repoPolicy", { relayed: "refuse" }, person);
  await expect(box.skills("install", { names: ["ams"] })).rejects.toThrow("no terminal");
  expect((await box.onTerminal(["skills", "install", "ams"])).screen).toMatch(/ams \w+ is active/);
  expect(await box.status("ams")).toMatchObject({ state: "active" });
});

test("uninstalling can be rolled back", async () => {
  const { box } = await Workstation.with("tdd");
  await box.skills("uninstall", { names: ["tdd"], dry_run: true });
  expect(box.bodies("tdd")).toEqual([first, first]);
  await box.skills("uninstall", { names: ["tdd"] });
  expect([box.bodies("tdd"), (await box.skills("status")).skills]).toEqual([[null, null], []]);
  await box.skills("rollback", { name: "tdd" });
  expect(box.bodies("tdd")).toEqual([first, first]);
});

test("another installer's link is removed and its clone kept", async () => {
  const box = new Workstation();
  const [linked, real] = box.folders("tdd");
  box.edit("tdd", first, 1);
  git(real, "init");
  mkdirSync(dirname(linked), { recursive: true });
  symlinkSync(real, linked);
  const { stderr } = await box.ams("skills", "uninstall", "tdd");
  expect([linked, real].flatMap((folder) => readdirSync(dirname(folder)))).toEqual([]);
  const kept = /moved to (\S+\.agents\S+)\./.exec(stderr)[1];
  expect(existsSync(join(kept, ".git/HEAD"))).toBe(true);
});

test("adopt finds a source by content or by three names, and overwrites nothing", async () => {
  const box = new Workstation();
  const upstream = Upstream.of("a", "b", "c");
  const small = new Upstream({ "d/SKILL.md": skillText("d") }, "small");
  for (const { url } of [upstream, small]) await box.skills("sourcesAdd", { url });
  box.edit("a", first);
  for (const name of ["b", "c", "d"]) box.edit(name, "Mine.");
  const { adopted } = await box.skills("adopt");
  expect(
    adopted.map(({ name, state, source, patched, staged }) => [name, state, source, patched, Boolean(staged)]),
  ).toEqual([
    ["a", "tracked", "kit", false, false],
    ["b", "tracked", "kit", true, true],
    ["c", "tracked", "kit", true, true],
    ["d", "tracked", undefined, false, false],
  ]);
  expect((await box.skills("adopt", { names: ["d"], source: "small" })).adopted).toMatchObject([{ source: "small" }]);

  for (const name of ["a", "b"]) upstream.publish(name, "Second.");
  for (const name of ["a", "b"]) await box.skills("lifecycle", { name, state: "approved" });
  await box.skills("run");
  expect(["a", "b"].map((name) => box.bodies(name))).toEqual([
    ["Second.", null],
    ["Mine.", null],
  ]);
});

test("a rollback does not make active what nobody approved", async () => {
  const box = new Workstation();
  box.edit("tdd", "Found lying about.");
  await move(box, "tracked");
  await box.skills("install", { names: ["tdd"], source: Upstream.of("tdd").url, force: true });
  await box.skills("rollback", { name: "tdd" });
  expect([box.bodies("tdd")[0], (await box.status("tdd")).state]).toEqual(["Found lying about.", "tracked"]);
});
