import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SkillUpdateScheduler } from "../../src/daemon-server/background/schedulers.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { toSafeFiles } from "../../src/skills/files.ts";
import { readSkills, saveSkill } from "../../src/skills/store/records.ts";
import { eventually } from "../support/daemon.ts";
import { git, newFolder } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { skillText, Upstream, Workstation } from "../support/skills.ts";

const outside = expect.objectContaining({ code: "PATH_OUTSIDE_MEMORY" });

function link(upstream, links) {
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(upstream.url, "skills/tdd", path));
  upstream.commit();
}

test.each([
  { key: "/etc/hostname" },
  { key: "../../README.md" },
  { key: "../other/SKILL.md" },
  { here: ".", key: "here/.." },
  { a: "b", b: "a" },
  { loop: "." },
])("the links %j are refused, by install and by update", async (links) => {
  const { box, upstream } = await Workstation.with("tdd", "other");
  const before = filesUnder(box.folders("tdd")[0]);
  link(upstream, links);
  expect((await box.skills("update", { names: ["tdd"] })).skills).toMatchObject([
    { outcome: "failed", error: outside },
  ]);
  expect(filesUnder(box.folders("tdd")[0])).toEqual(before);
  const fresh = new Workstation();
  await expect(fresh.skills("install", { names: ["other", "tdd"], source: upstream.url })).rejects.toEqual(outside);
  expect(existsSync(join(fresh.home, ".claude"))).toBe(false);
});

test("a link inside the skill becomes a copy", async () => {
  const box = new Workstation();
  const upstream = Upstream.of("tdd");
  upstream.commit({ "skills/tdd/references/a.md": "A" });
  link(upstream, { "README.md": "SKILL.md", docs: "references" });
  await box.skills("install", { names: ["tdd"], source: upstream.url });
  const [folder] = box.folders("tdd");
  expect(filesUnder(folder)).toMatchObject({ "README.md": skillText("tdd"), "docs/a.md": "A" });
  expect(lstatSync(join(folder, "docs")).isDirectory()).toBe(true);
});

test("a name that is a path is refused, whoever gives it", async () => {
  const box = new Workstation();
  const source = new Upstream({ "skills/tdd/SKILL.md": skillText("../../escaped") }).url;
  for (const name of ["../tdd", "a/b", "..", "a\\b", "tdd"])
    await expect(box.skills("install", { names: [name], source })).rejects.toEqual(outside);
  const root = new Upstream({ "SKILL.md": skillText("../escaped") }).url;
  await expect(box.skills("install", { all: true, source: root })).rejects.toEqual(outside);
  await expect(box.skills("uninstall", { names: [".."] })).rejects.toEqual(outside);
  expect(existsSync(join(box.home, ".claude"))).toBe(false);
});

test.each(["..", ".git", "a\\..\\..\\b"])("a tree with the entry %s is refused", async (name) => {
  const upstream = Upstream.of("tdd");
  const treeOf = (lines) =>
    execFileSync("git", ["-C", upstream.url, "mktree", "-z"], { input: `${lines.join("\0")}\0` })
      .toString()
      .trim();
  const main = `100644 blob ${git(upstream.url, "rev-parse", "HEAD:skills/tdd/SKILL.md")}\tSKILL.md`;
  const root = treeOf([`040000 tree ${treeOf([main, `040000 tree ${treeOf([main])}\t${name}`])}\ttdd`]);
  git(upstream.url, "update-ref", "HEAD", git(upstream.url, "commit-tree", root, "-m", "By hand"));
  await expect(new Workstation().skills("install", { names: ["tdd"], source: upstream.url })).rejects.toEqual(outside);
});

test("whatever is let through is plain files, inside", () => {
  const path = fc
    .array(fc.constantFrom("a", "b", "c", "..", "."), { minLength: 1, maxLength: 3 })
    .map((names) => names.join("/"));
  const file = fc.record({ kind: fc.constantFrom("plain", "link"), bytes: path.map((text) => Buffer.from(text)) });
  const inner = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom("a", "b", "c/a", "c/b") },
    { weight: 1, arbitrary: path },
  );
  let passed = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(inner, file), { minLength: 1, maxLength: 4 }), (entries) => {
      let files = new Map();
      try {
        files = toSafeFiles("x", new Map(entries));
      } catch (error) {
        expect(error.name).toBe("AmsError");
        return;
      }
      passed++;
      for (const [name, { kind }] of files) expect([kind, posix.join("/x", name)]).toEqual(["plain", `/x/${name}`]);
    }),
  );
  expect(passed).toBeGreaterThan(20);
});

test("a project's skills folder that links out of it is refused", async () => {
  const box = new Workstation();
  const cwd = Upstream.of("x").url;
  const elsewhere = newFolder();
  symlinkSync(elsewhere, join(cwd, ".claude"));
  await expect(box.skills("install", { names: ["ams"], scope: "project" }, { cwd })).rejects.toEqual(outside);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("a skill past the limit is refused before it is read", async () => {
  const upstream = new Upstream({ "big/SKILL.md": skillText("big"), "big/data.bin": Buffer.alloc(21 * 2 ** 20) });
  await expect(new Workstation().skills("install", { names: ["big"], source: upstream.url })).rejects.toThrow("20 MB");
});

test("nothing in a skill or its repository is ever run", async () => {
  const box = new Workstation();
  const marks = newFolder();
  const script = `#!/bin/sh\ntouch ${marks}/ran\ncat\n`;
  const upstream = new Upstream({
    "SKILL.md": skillText("tdd", `!\`touch ${marks}/ran\`\n$(touch ${marks}/ran)`),
    "package.json": JSON.stringify({ scripts: { postinstall: `touch ${marks}/ran` } }),
    ".gitattributes": "* filter=spy diff=spy\n",
    "install.sh": script,
  });
  chmodSync(join(upstream.url, "install.sh"), 0o755);
  upstream.commit();
  const spy = join(upstream.url, "install.sh");
  box.write(
    {
      ".gitconfig": `[filter "spy"]\nsmudge = ${spy}\nclean = ${spy}\n[diff "spy"]\ntextconv = ${spy}\n[init]\ntemplateDir = ${box.home}/template\n`,
    },
    box.home,
  );
  mkdirSync(join(box.home, "template/hooks"), { recursive: true });
  for (const hook of ["post-checkout", "reference-transaction"]) cpSync(spy, join(box.home, "template/hooks", hook));

  await box.skills("install", { names: ["tdd"], source: upstream.url });
  expect(readdirSync(marks)).toEqual([]);
  // The test's own git springs the trap, which shows that it is set.
  upstream.commit({ "more.sh": script });
  rmSync(join(marks, "ran"));
  for (const command of ["check", "diff", "capabilities", "run", "status"]) await box.skills(command);
  await box.skills("accept", { names: ["tdd"] });
  await box.skills("rollback", { name: "tdd" });
  expect(readdirSync(marks)).toEqual([]);
  expect(lstatSync(join(box.folders("tdd")[0], "install.sh")).mode & 0o100).toBeTruthy();
});

test("a kill at any step of an update leaves each folder one whole version, and the next command ends it", async () => {
  const { box, upstream } = await Workstation.with("tdd");
  const old = filesUnder(box.folders("tdd")[0]);
  upstream.publish("tdd", "Then make it pass.", { "references/more.md": "More." });
  const updated = filesUnder(join(upstream.url, "skills/tdd"));
  const saved = newFolder();
  cpSync(box.home, saved, { recursive: true });
  const env = { NODE_OPTIONS: `--require ${packagePath("test/support/kill-at.cjs")}`, KILL_SYNC: "1" };
  const seen = new Set();

  for (let step = 1, signal = "SIGKILL"; signal; step++) {
    // A git that outlives the kill may still be writing.
    rmSync(box.home, { recursive: true, maxRetries: 10 });
    cpSync(saved, box.home, { recursive: true });
    ({ signal } = await box.start(["skills", "update"], { ...env, KILL_AT: `${step}` }).finished);
    const left = box.folders("tdd").map((folder) => (existsSync(folder) ? filesUnder(folder) : "between two renames"));
    for (const files of left) expect([old, updated, "between two renames"]).toContainEqual(files);
    seen.add(JSON.stringify(left));

    expect(await box.status("tdd")).toMatchObject({ state: "active", edited: false });
    expect((await box.update()).outcome).toMatch(/updated|current/);
    for (const folder of box.folders("tdd")) expect(filesUnder(folder)).toEqual(updated);
    expect((await box.status("tdd")).backups).toHaveLength(1);
    expect(readdirSync(join(box.home, ".claude"))).toEqual(["skills"]);
  }
  expect(seen.size).toBe(5);
});

test("the daemon puts back a folder that a crash in mid-swap left out, though no round is scheduled", async () => {
  const { box } = await Workstation.with("tdd");
  const { settings } = box.context();
  const [skill] = readSkills(settings.home);
  const folder = box.folders("tdd")[0];
  await saveSkill(settings.home, { ...skill, moving: [{ folder, from: skill.hash, to: skill.hash }] });
  rmSync(folder, { recursive: true });

  const rounds = new SkillUpdateScheduler(() => {});
  rounds.tick(settings);
  await eventually(() => expect(box.bodies("tdd")).toEqual(["Write the test first.", "Write the test first."]));
  await rounds.close();
  expect(readSkills(settings.home)[0].moving).toBeUndefined();
});
