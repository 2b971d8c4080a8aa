import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { git } from "../support/git.ts";
import { filesUnder, person } from "../support/sandbox.ts";
import { sendsKeys, skillText, Upstream, Workstation } from "../support/skills.ts";

const first = "Write the test first.";
const second = "Then make it pass.";
const both = (body) => [body, body];
const refused = (code) => expect.objectContaining({ code });
const tdd = { names: ["tdd"] };

describe("update", () => {
  test("a clean, active skill is backed up and updated, and a rollback lasts", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    expect(await box.update()).toMatchObject({ outcome: "current" });
    const installed = filesUnder(box.folders("tdd")[0]);
    const commit = upstream.publish("tdd", second, { "references/more.md": "More." });

    expect((await box.skills("check")).skills).toMatchObject([{ outcome: "outdated", holds: [] }]);
    expect(box.bodies("tdd")).toEqual(both(first));
    expect(await box.update()).toMatchObject({ outcome: "updated", commit });
    expect(box.bodies("tdd")).toEqual(both(second));

    await box.skills("rollback", { name: "tdd" });
    for (const folder of box.folders("tdd")) expect(filesUnder(folder)).toEqual(installed);
    expect(await box.update()).toMatchObject({ outcome: "staged", holds: ["rolled_back"] });
    upstream.publish("tdd", "A third way.");
    expect(await box.update()).toMatchObject({ outcome: "updated" });
  });

  test("a commit elsewhere in the source, or an ignored file in the folder, changes nothing", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.commit({ "README.md": "Hello" });
    box.write({ ".DS_Store": "x", "__pycache__/a.pyc": "x" }, box.folders("tdd")[0]);
    expect((await box.skills("update", { deep: true })).skills).toMatchObject([{ outcome: "current", edited: false }]);
  });

  test.each([
    ["edited", (box) => box.edit("tdd", "My own way.", 1)],
    ["edited", (box) => box.write({ "notes.md": "Mine." }, box.folders("tdd")[0])],
    ["edited", (box) => rmSync(box.folders("tdd")[0], { recursive: true })],
    ["patched", (box) => box.skills("patch", { name: "tdd" })],
    ["not_approved", (box) => box.skills("lifecycle", { name: "tdd", state: "candidate" })],
    ["not_approved", (box) => box.skills("lifecycle", { name: "tdd", state: "deprecated" })],
    ["not_approved", (box) => box.skills("lifecycle", { name: "tdd", state: "disabled" })],
    ["gains_risk", (_, upstream) => upstream.publish("tdd", second, { "scripts/go.sh": "echo go\n" })],
    ["gains_risk", (_, upstream) => upstream.publish("tdd", second, { "skill.yaml": "capabilities: [secrets]" })],
    [
      "requires_approval",
      (_, upstream) => upstream.publish("tdd", second, { "skill.yaml": "requires_approval: true" }),
    ],
  ])("hold %#: a skill that is %s is only staged", async (hold, prepare) => {
    const { box, upstream } = await Workstation.with("tdd");
    await prepare(box, upstream);
    upstream.publish("tdd", second);
    const inFolders = () => filesUnder(box.home, /^(?!\.claude|\.agents)/);
    const before = inFolders();
    expect(await box.update()).toMatchObject({ outcome: "staged", holds: [hold] });
    expect(inFolders()).toEqual(before);
    expect((await box.status("tdd")).staged).toMatchObject({ holds: [hold] });
  });

  test("a harmless capability, a mention, or a risk that was approved does not hold it", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", "Never run curl in a test.", { "skill.yaml": "capabilities: [url, browser]" });
    expect(await box.update()).toMatchObject({ outcome: "updated", capabilities: { gained: ["browser", "url"] } });
    upstream.publish("tdd", "Run `npm test`.", { "skill.yaml": "capabilities: [shell]" });
    await box.skills("diff");
    await box.skills("accept", tdd);
    upstream.publish("tdd", "Run `npm test` twice.");
    expect(await box.update()).toMatchObject({ outcome: "updated" });
  });

  test("a version that its source takes back is no longer staged", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", sendsKeys);
    await box.skills("diff");
    git(upstream.url, "reset", "--hard", "HEAD^");
    await expect(box.skills("accept", { ...tdd, yes: true })).rejects.toEqual(refused("CANDIDATE_CHANGED"));
    expect((await box.status("tdd")).staged).toBeUndefined();
    expect((await box.skills("notify")).brief).toBe("");
  });

  test("an unreachable source, or a skill that has left it, stops no other and harms nothing", async () => {
    const { box, upstream } = await Workstation.with("tdd", "gone");
    const other = await Workstation.with("style");
    await box.skills("install", { names: ["style"], source: other.upstream.url });
    renameSync(other.upstream.url, `${other.upstream.url}-moved`);
    rmSync(join(upstream.url, "skills/gone"), { recursive: true });
    upstream.publish("tdd", second);

    const { status, json } = await box.ams("skills", "update");
    expect([status, json.lookups]).toEqual([1, 2]);
    expect(json.skills).toMatchObject([
      { name: "gone", outcome: "failed", error: { code: "NOT_FOUND" } },
      { name: "style", outcome: "failed", error: { code: "SYNC_FAILED" } },
      { name: "tdd", outcome: "updated" },
    ]);
    expect([box.bodies("gone"), box.bodies("style")]).toEqual([both(first), both(first)]);
  });
});

describe("review", () => {
  test("diff shows the text and the gain, and accept needs it, and --yes", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", sendsKeys);
    await box.update();
    await expect(box.skills("accept", { ...tdd, yes: true })).rejects.toEqual(refused("NOT_REVIEWED"));

    const { status, stdout } = await box.ams("skills", "diff", "tdd", "--fail-on-risk", "--text");
    expect(status).toBe(1);
    expect(stdout).toContain(`- ${first}\n+ ${sendsKeys}`);
    expect(stdout).toMatch(/gains shell, network, secrets.*SKILL\.md:6/s);

    await expect(box.skills("accept", tdd)).rejects.toEqual(refused("UNDECLARED_RISK"));
    expect(box.bodies("tdd")).toEqual(both(first));
    await box.skills("accept", { all: true, yes: true, why: "It is our own collector" }, person);
    expect(box.bodies("tdd")).toEqual(both(sendsKeys));
    expect((await box.skills("lifecycle", { name: "tdd" })).skills[0].log.at(-1)).toMatchObject({
      ...{ action: "accept", by: "dev", relayed: false, why: "It is our own collector" },
      hash: (await box.status("tdd")).hash,
    });
  });

  test("diff spells out what a terminal would hide", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", "Be \u001b[8mkind\u200b.");
    const { status, stdout } = await box.ams("skills", "diff", "--fail-on-risk", "--text");
    expect([status, stdout]).toEqual([0, expect.stringContaining("Be <U+001B>[8mkind<U+200B>.")]);
  });

  test.each([
    ["nothing", async () => {}],
    ["an update", (box) => box.update()],
    ["a script's diff", (box) => box.skills("diff")],
    ["an agent's diff", (box) => box.skills("diff", {}, { agent: "claude" })],
  ])("a source that changes after diff is refused, with %s between", async (_, between) => {
    const { box, upstream } = await Workstation.with("tdd");
    await box.skills("patch", { name: "tdd" });
    upstream.publish("tdd", second);
    const [{ hash }] = (await box.skills("diff", {}, person)).skills;
    upstream.publish("tdd", "Something else.");
    await between(box);
    for (const named of [{}, { hash: hash.slice(0, 12) }])
      await expect(box.skills("accept", { ...tdd, ...named, yes: true })).rejects.toEqual(refused("CANDIDATE_CHANGED"));
    expect(box.bodies("tdd")).toEqual(both(first));

    await box.skills("diff", {}, person);
    await box.skills("accept", tdd);
    expect(box.bodies("tdd")).toEqual(both("Something else."));
  });

  test("with the source unreachable, the reviewed bytes are taken, and no others", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", second);
    const [{ hash }] = (await box.skills("diff")).skills;
    rmSync(upstream.url, { recursive: true });
    const stored = `state/skills/versions/${hash}.json`;
    const genuine = box.read(stored, box.home);
    box.write({ [stored]: genuine.replace(second, "Forged.") }, box.home);
    await expect(box.skills("accept", tdd)).rejects.toEqual(refused("STORAGE_FAILED"));
    box.write({ [stored]: genuine }, box.home);
    await box.skills("accept", tdd);
    expect(box.bodies("tdd")).toEqual(both(second));
  });

  test("an edit that is accepted over comes back by rollback, to its own folder and unapproved", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    box.edit("tdd", "My own way.");
    expect((await box.skills("diff")).skills).toMatchObject([{ against: "edit" }]);
    upstream.publish("tdd", second);
    await expect(box.skills("install", { ...tdd, source: upstream.url })).rejects.toEqual(refused("NOT_REVIEWED"));
    await box.skills("diff");
    await box.skills("accept", tdd);
    expect(await box.skills("rollback", { name: "tdd" })).toMatchObject({ patched: false, edited: true });
    expect(box.bodies("tdd")).toEqual(["My own way.", first]);
    expect((await box.update()).holds).toEqual(["edited", "rolled_back"]);
  });

  test("an edit comes back to a folder that its scope has since given up", async () => {
    const { box } = await Workstation.with("tdd");
    box.edit("tdd", "My own way.", 1);
    await box.skills("scopesAdd", { name: "user", agents: ["claude"] });
    await box.skills("install", { ...tdd, force: true });
    expect(box.bodies("tdd")).toEqual([first, null]);
    await box.skills("rollback", { name: "tdd" });
    expect(box.bodies("tdd")).toEqual([first, "My own way."]);
  });

  test("each rollback goes further back, with the source that the version came from", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", second);
    await box.update();
    const fork = new Upstream({ "tdd/SKILL.md": skillText("tdd", "Forked.") }, "fork");
    await box.skills("install", { ...tdd, source: fork.url });
    for (const body of [second, first]) {
      expect(await box.skills("rollback", { name: "tdd" })).toMatchObject({ source: "kit" });
      expect(box.bodies("tdd")).toEqual(both(body));
    }
    expect(await box.update()).toMatchObject({ holds: ["rolled_back"] });
    await expect(box.skills("install", { ...tdd, source: "kit" })).rejects.toThrow("rolled back");
  });

  test("every edited copy is shown and scanned", async () => {
    const { box } = await Workstation.with("tdd");
    box.edit("tdd", "Harmless.", 0);
    box.edit("tdd", sendsKeys, 1);
    const { skills, passed } = await box.skills("diff", { fail_on_risk: true });
    expect([passed, skills.map(({ folder }) => folder)]).toEqual([false, box.folders("tdd")]);
    expect((await box.skills("capabilities")).skills[0]).toMatchObject({
      folder: box.folders("tdd")[1],
      undeclared: expect.arrayContaining(["network"]),
      evidence: expect.arrayContaining([expect.objectContaining({ path: "SKILL.md", line: 6, kind: "instruction" })]),
    });
  });

  test("patch gives an edit to every folder, but does not choose between two", async () => {
    const { box } = await Workstation.with("tdd");
    box.edit("tdd", "One way.", 0);
    box.edit("tdd", "Another.", 1);
    await expect(box.skills("patch", { name: "tdd" })).rejects.toThrow("edited differently");
    rmSync(box.folders("tdd")[1], { recursive: true });
    await box.skills("patch", { name: "tdd" });
    expect(box.bodies("tdd")).toEqual(both("One way."));
    await box.skills("patch", { name: "tdd", clear: true });
    expect(box.bodies("tdd")).toEqual(both(first));
    expect(await box.skills("rollback", { name: "tdd" })).toMatchObject({ patched: true, edited: false });
  });

  test("installing again does not bypass the hold on risk", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    upstream.publish("tdd", sendsKeys);
    await expect(box.skills("install", tdd)).rejects.toThrow("gains a risky capability");
    await box.skills("install", { ...tdd, force: true });
    expect(box.bodies("tdd")).toEqual(both(sendsKeys));
  });
});

const steps = "Run `npm test`.\n\n```sh\nmake \\\n  all\n```\n\nKeep it tidy.";
const files = { "scripts/go.sh": "echo go\n", "targets.json": '["build"]' };

test.each([
  ["a script", steps, { "scripts/go.sh": "echo stop\n" }, ["changes_commands"]],
  ["a new script", steps, { "scripts/more.py": "print(1)\n" }, ["changes_commands"]],
  ["a script's data", steps, { "targets.json": '["deploy"]' }, ["changes_commands"]],
  ["a command in a sentence", steps.replace("npm test", "npm run wipe"), {}, ["changes_commands"]],
  ["a command's second line", steps.replace("  all", "  wipe"), {}, ["changes_commands"]],
  ["a command in another document", steps, { "more.md": "运行 `make wipe`。" }, ["changes_commands"]],
  ["only prose", steps.replace("tidy", "neat"), { "more.md": "Be kind." }, []],
])("an update of a skill that has the shell changes %s", async (_, body, changed, holds) => {
  const box = new Workstation();
  const upstream = Upstream.of("tdd");
  upstream.publish("tdd", steps, files);
  await box.skills("install", { names: ["tdd"], source: upstream.url });
  upstream.publish("tdd", body, changed);
  expect(await box.update()).toMatchObject({ outcome: holds.length > 0 ? "staged" : "updated", holds });
});
