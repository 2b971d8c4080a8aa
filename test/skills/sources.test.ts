import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { bareRemote, codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { skillText, Upstream, Workstation } from "../support/skills.ts";

const first = "Write the test first.";

describe("sources", () => {
  test.each([
    ["root", ""],
    ["standard", "skills/tdd/"],
    ["standard", ".claude/skills/tdd/"],
    ["template", "template/"],
    ["flat", "tdd/"],
    ["nested", "plugins/testing/skills/tdd/"],
  ])("the %s layout, at %j", async (layout, prefix) => {
    const box = new Workstation();
    const files = { "SKILL.md": skillText("tdd"), "参考/说明.md": "a\r\nb", "assets/x.bin": Buffer.from([0, 255, 1]) };
    const { url } = new Upstream(
      Object.fromEntries(Object.entries(files).map(([path, bytes]) => [prefix + path, bytes])),
    );
    expect(await box.skills("sourcesAdd", { url })).toMatchObject({ name: "kit", layout, skills: ["tdd"] });
    const { json } = await box.ams("skills", "install", "tdd");
    expect(json.installed).toMatchObject([{ name: "tdd", state: "active" }]);
    for (const folder of box.folders("tdd")) expect(filesUnder(folder)).toEqual(filesUnder(join(url, prefix)));
  });

  test("a tag is followed, not the branch; and a bare repository by its file URL", async () => {
    const box = new Workstation();
    const upstream = Upstream.of("tdd", "style");
    const bare = bareRemote();
    git(upstream.url, "tag", "-a", "v1", "-m", "One");
    upstream.publish("tdd", "Second.");
    git(upstream.url, "push", bare, "main", "v1");
    await box.skills("install", { names: ["tdd"], source: `${pathToFileURL(bare)}`, ref: "v1" });
    await box.skills("install", { names: ["style"], source: bare });
    expect((await box.skills("update")).skills.map(({ outcome }) => outcome)).toEqual(["current", "current"]);
    expect(box.bodies("tdd")).toEqual([first, first]);
  });

  test.each([
    [{ source: "ext::sh -c id" }, "not one that AMS hands to git"],
    [{ source: "--upload-pack=id" }, "not one that AMS hands to git"],
    [{ source: "https://me:hunter2@git.example.invalid/a" }, "holds credentials"],
    [{ source: newFolder() }, "could not be read"],
    [{ source: Upstream.of("style").url }, "has no skill named tdd"],
    [{ source: Upstream.of("tdd").url, ref: "v9" }, "it has no v9"],
    [{ source: new Upstream({ "tdd/SKILL.md": skillText("tdd"), "tdd/skill.yaml": "a: [" }).url }, "skill.yaml"],
    [{}, "No source has a skill named tdd"],
    [{ scope: "nowhere" }, "no scope named nowhere"],
    [{ scope: "project" }, "in a project"],
  ])("mistake %# names its cause, and leaves nothing", async (input, cause) => {
    const box = new Workstation();
    await expect(box.skills("install", { names: ["tdd"], ...input })).rejects.toThrow(cause);
    expect([".claude", "config.json"].filter((name) => existsSync(join(box.home, name)))).toEqual([]);
  });

  test("a source that is in use stays, and two with one name must be told apart", async () => {
    const { box } = await Workstation.with("tdd");
    await expect(box.skills("sourcesRemove", { name: "kit" })).rejects.toThrow("still has tdd");
    await box.skills("sourcesAdd", { url: Upstream.of("tdd").url });
    await expect(box.skills("install", { names: ["tdd"] })).rejects.toThrow("kit, kit-2");
    await box.skills("sourcesRemove", { name: "kit-2" });
    expect((await box.skills("sources")).sources).toMatchObject([{ name: "ams" }, { name: "kit", installed: ["tdd"] }]);
  });

  test("AMS's own skill installs with no source, and declares what it does", async () => {
    const box = new Workstation();
    expect((await box.skills("install", { names: ["ams"] })).installed).toMatchObject([
      { undeclared: [], warnings: [] },
    ]);
    expect(box.read("SKILL.md", box.folders("ams")[1])).toMatch(/P6.*Review etiquette/s);
    expect(await box.update()).toMatchObject({ outcome: "current" });
  });
});

describe("scopes", () => {
  test("each names its agents' folders, and a project's are in the project", async () => {
    const box = new Workstation();
    const cwd = codeRepository();
    const source = Upstream.of("tdd").url;
    await box.skills("scopesAdd", { name: "others", agents: ["gemini", "opencode"], folders: ["~/mine"] });
    for (const scope of ["others", "project"]) await box.skills("install", { names: ["tdd"], source, scope }, { cwd });
    const mains = (root) => Object.keys(filesUnder(root)).filter((path) => path.endsWith("SKILL.md"));
    expect(mains(box.home)).toEqual([
      ".config/opencode/skills/tdd/SKILL.md",
      ".gemini/skills/tdd/SKILL.md",
      "mine/tdd/SKILL.md",
    ]);
    expect(mains(cwd)).toEqual([".agents/skills/tdd/SKILL.md", ".claude/skills/tdd/SKILL.md"]);
    await expect(box.skills("uninstall", { names: ["tdd"] }, { cwd })).rejects.toThrow("in each of");
  });

  test("an indexed scope's text is a procedure, on this machine, while the skill is trusted", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    const found = async (query) => (await box.run("search", { query, include_procedure: true })).results;
    expect(await found("test first")).toEqual([]);
    await box.run("write", { path: "other.md", body: "Something else." });
    await box.skills("scopesAdd", { name: "user", index: true });
    expect(await found("test first")).toMatchObject([{ type: "procedure", title: "Skill: tdd" }]);
    expect(await box.paths("test first")).toEqual([]);

    upstream.publish("tdd", "Prefer marmalade.");
    await box.update();
    expect(await found("marmalade")).toHaveLength(1);
    expect(git(box.root, "status", "--porcelain", "--untracked-files=all")).not.toContain("tdd");
    await box.skills("lifecycle", { name: "tdd", state: "disabled" });
    expect(await found("marmalade")).toEqual([]);
  });

  test("a project's procedure is found only there", async () => {
    const box = new Workstation();
    const cwd = codeRepository("one");
    const other = codeRepository("two");
    await box.skills("scopesAdd", { name: "project", index: true });
    await box.skills("install", { names: ["tdd"], source: Upstream.of("tdd").url, scope: "project" }, { cwd });
    const foundIn = async (cwd) => (await box.paths("test first", { include_procedure: true }, { cwd })).length;
    expect([await foundIn(cwd), await foundIn(other)]).toEqual([1, 0]);
  });
});

describe("reproducing a set", () => {
  test("a lock file pins the content, and is refused if that differs", async () => {
    const { box, upstream } = await Workstation.with("tdd");
    const cwd = codeRepository();
    const { path, skills } = await box.skills("lock", { write: true }, { cwd });
    expect(JSON.parse(readFileSync(join(cwd, "skills-lock.json"))).skills).toMatchObject([
      {
        name: "tdd",
        commit: git(upstream.url, "rev-parse", "HEAD"),
        folders: ["~/.claude/skills/tdd", "~/.agents/skills/tdd"],
      },
    ]);
    upstream.publish("tdd", "Second.");
    const other = new Workstation();
    await other.skills("install", { lock: path });
    expect(other.bodies("tdd")).toEqual([first, first]);
    expect(await other.update()).toMatchObject({ outcome: "updated" });

    box.write({ "skills-lock.json": readFileSync(path, "utf8").replace(skills[0].hash, "0".repeat(64)) }, cwd);
    await expect(new Workstation().skills("install", { lock: path })).rejects.toThrow("not what was pinned");
    box.write({ "skills-lock.json": '{"version":1,"skills":{}}' }, cwd);
    await expect(box.skills("lock", { write: true }, { cwd })).rejects.toThrow("left alone");
  });

  test("a profile travels by sync, with its scopes, but names no folder on another machine", async () => {
    const box = new Workstation();
    const other = new Workstation();
    const remote = bareRemote();
    const { url: source } = Upstream.of("tdd", "style");
    await box.skills("scopesAdd", { name: "gem", agents: ["gemini"] });
    await box.skills("scopesAdd", { name: "loose", folders: ["~/anywhere"] });
    await box.skills("install", { names: ["tdd"], source, scope: "gem" });
    await box.ams("skills", "profile", "save", "work");
    await box.skills("install", { names: ["style"], source, scope: "loose" });
    await box.skills("profileSave", { name: "all", shared: true });
    for (const machine of [box, other]) await machine.run("sync", { remote, pull: true, push: true });

    expect((await other.skills("profileList")).profiles).toMatchObject([
      { name: "work", skills: ["tdd"] },
      { name: "all", shared: true },
    ]);
    await expect(other.skills("install", { profile: "all" })).rejects.toThrow("folders of its own");
    await other.skills("install", { profile: "work" });
    expect(other.read(".gemini/skills/tdd/SKILL.md", other.home)).toBe(skillText("tdd"));
    expect(await other.status("tdd")).toMatchObject({ state: "active", scope: "gem", source: "kit" });
  });
});
