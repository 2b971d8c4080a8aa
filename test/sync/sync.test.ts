import { chmodSync, existsSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { bareRemote, codeRepository, git, machines, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const syncAll = async (...boxes) => {
  for (const box of [...boxes, ...boxes.slice(0, -1)]) await box.run("sync");
};
const facts = (box) => box.read("facts.md").match(/^[A-Z].*/gm);

test("two machines that each approved into one file end with both items whole", async () => {
  const [a, b] = await machines("dev", "dev");
  for (const round of [1, 2]) {
    await a.learn(`Apple ${round}\nSame last line`);
    await b.learn(`Banana ${round}\nSame last line`);
    await syncAll(a, b);
  }
  expect(facts(a)).toEqual(
    ["Apple 1", "Banana 1", "Apple 2", "Banana 2"].flatMap((first) => [first, "Same last line"]),
  );
  expect(filesUnder(b.root)).toEqual(filesUnder(a.root));
  expect(await a.paths("banana")).toEqual(["facts.md", "facts.md"]);
  expect(await b.run("sync", { status: true })).toMatchObject({ state: "synced", branch: "main", ahead: 0, behind: 0 });
});

test.each([
  [{ decision: "approve" }, { decision: "approve" }, ["Fact."], 0],
  [{ content: "First." }, { content: "Second." }, ["First."], 1],
  [{ decision: "never" }, { decision: "approve" }, [], 1],
  [{ decision: "approve" }, { decision: "skip" }, ["Fact."], 0],
])("where two machines decided %j and then %j, the earliest wins", async (first, second, remaining, overruledCount) => {
  const [a, b] = await machines("dev", "dev");
  await a.learn("Other.");
  const id = await a.suggest("Fact.");
  await syncAll(a, b);
  await a.run("approve", { id, ...first });
  await b.run("approve", { id, ...second });
  await b.run("sync");
  expect((await a.run("sync")).overruled).toHaveLength(overruledCount);
  await b.run("sync");
  expect([facts(a), facts(b)]).toEqual([
    ["Other.", ...remaining],
    ["Other.", ...remaining],
  ]);
});

test("a true conflict stops with both sides intact, work goes on, and the way out works", async () => {
  const [a, b] = await machines("dev", "dev");
  a.write({ "facts.md": "Port 80.\n" });
  await syncAll(a, b);
  a.write({ "facts.md": "Port 81.\n" });
  b.write({ "facts.md": "Port 82.\n" });
  await a.learn("Apple.");
  await a.run("sync");
  const { status, json } = await b.ams("sync", "--force");
  expect([status, json.error]).toMatchObject([
    10,
    {
      code: "SYNC_CONFLICT",
      conflicts: ["users/dev/memory/facts.md"],
      fix: expect.stringContaining("ams sync --keep"),
    },
  ]);
  expect([
    b.read("facts.md"),
    git(b.root, "status", "--short"),
    git(b.root, "show", "origin/main:users/dev/memory/facts.md"),
  ]).toEqual(["Port 82.\n", "", a.read("facts.md").trim()]);

  await b.learn("Banana.");
  expect(await b.paths("banana")).toEqual(["facts.md"]);
  expect(await b.run("health")).toMatchObject({
    sync: { state: "conflict" },
    findings: [{ check: "sync", fix: expect.stringContaining("ams sync --keep") }],
  });
  expect((await b.run("beginTask", { task: "x" })).health).toMatchObject({ status: "degraded", sync: "conflict" });
  await expect(b.run("sync", { push: true, force: true })).rejects.toThrow("never forces");

  await b.run("sync", { keep: "mine" });
  await a.run("sync");
  expect([facts(a), (await b.run("health")).findings]).toEqual([["Port 82.", "Apple.", "Banana."], []]);
});

test.each([
  [1, "share"],
  [2, "auto"],
])("three clones converge with nothing lost, seed %i, records %s", async (seed, records) => {
  const remote = bareRemote();
  const boxes = [];
  for (const user of ["dev", "dev", "bo"]) {
    const box = new Sandbox({}, { AMS_USER: user });
    await box.run("repoImport", { name: "team", url: remote });
    await box.run("repoUse", { name: "team" });
    if (records === "share") await box.run("sync", { records });
    boxes.push(box);
  }
  const actions = [
    "session",
    "session",
    "approve",
    "approve",
    "approve",
    "write",
    "begin",
    "sync",
    "sync",
    "pull",
    "race",
  ];
  const steps = fc.sample(fc.tuple(fc.nat(2), fc.constantFrom(...actions), fc.nat(100)), {
    seed,
    numRuns: 60,
    unbiased: true,
  });
  const proposed = new Set();
  const approved = new Set();
  const written = new Map();
  let begun = 0;
  for (const [n, [machine, action, pick]] of steps.entries()) {
    const box = boxes[machine];
    if (action === "session") {
      await box.suggest(`Fact f${n}x.\nSame line.`, {
        target_path: ["a.md", "decisions/b.md", "shared/memory/c.md"][pick % 3],
      });
      proposed.add(`f${n}x`);
    } else if (action === "approve") {
      const { candidates } = await box.run("review");
      const candidate = candidates[pick % candidates.length];
      if (candidate)
        approved.add((await box.run("approve", { id: candidate.id })) && /f\d+x/.exec(candidate.content)[0]);
    } else if (action === "write") {
      // Only the first machine writes the prose of a file that others approve into.
      const path = machine === 0 && pick % 2 ? "a.md" : `notes/${machine}-${pick % 2}.md`;
      await box.run("write", { path, body: `Note w${n}x.` });
      written.set(path, `w${n}x`);
    } else if (action === "begin") begun += Number(Boolean(await box.run("beginTask", { task: "fact" })));
    else if (action === "race") await Promise.all(boxes.map((each) => each.run("sync")));
    else await box.run("sync", { pull: action === "pull" });
  }
  await syncAll(...boxes);

  const skip = records === "share" ? undefined : /(^|\/)(\.git|sessions|candidates|usage)\//;
  const [files, ...others] = boxes.map(({ home }) => filesUnder(join(home, "repositories", "team"), skip));
  expect(others).toEqual([files, files]);
  const notes = Object.entries(files)
    .flatMap(([path, text]) => (path.endsWith(".md") ? text : []))
    .join("\n");
  expect(approved.size).toBeGreaterThan(3);
  expect(notes.match(/(?<=-->\nFact )f\d+x(?=\.\nSame line\.\n<!-- \/ams:item -->)/g).sort()).toEqual(
    [...approved].sort(),
  );
  expect(notes.match(/w\d+x/g).sort()).toEqual([...written.values()].sort());
  expect(Object.keys(JSON.parse(files["repo.json"]).users).sort()).toEqual(["bo", "dev"]);
  if (records === "auto") {
    // With this seed, bo pushes first, to a remote that is still empty.
    const record = /memory\/(sessions|usage|proposals\/cand)/;
    expect(git(remote, "log", "--all", "--name-only", "-m", "--full-history", "--", "users/dev")).not.toMatch(record);
    expect(git(remote, "ls-tree", "-r", "--name-only", "main")).not.toMatch(record);
    const pending = await Promise.all(
      boxes.map(async (box) => (await box.run("review")).candidates.map(({ id }) => id)),
    );
    expect(new Set(pending.flat()).size).toBe(proposed.size - approved.size);
    return;
  }
  expect(Object.keys(files).filter((path) => path.includes("/sessions/"))).toHaveLength(proposed.size);
  const ofBothUsers = async (name, field) => (await boxes[1].run(name))[field] + (await boxes[2].run(name))[field];
  expect([await ofBothUsers("review", "pending"), await ofBothUsers("usage", "calls")]).toEqual([
    proposed.size - approved.size,
    begun,
  ]);
});

test("a dry run and a status write nothing, and History and the index stay on the machine", async () => {
  const [box] = await machines("dev");
  box.write({ "a.md": "A", "history/codex/chat.md": "Chat", "index/x.sqlite": "", "cache/y": "" });
  const before = filesUnder(box.home, null);
  expect(await box.run("sync", { dry_run: true })).toMatchObject({ plan: ["commit", "pull", "push"], uncommitted: 1 });
  expect(await box.run("sync", { dry_run: true, remote: "https://example.invalid/a.git" })).toMatchObject({
    plan: ["set_remote", "commit"],
  });
  expect(await box.run("sync", { status: true })).toMatchObject({ state: "ahead" });
  expect(filesUnder(box.home, null)).toEqual(before);
  await box.run("sync");
  expect(git(box.root, "ls-tree", "-r", "--name-only", "origin/main").split("\n")).toEqual([
    ".gitignore",
    "repo.json",
    "users/dev/memory/a.md",
  ]);
  expect(git(box.root, "log", "-1", "--format=%an"), "git has no identity here").toBe("dev");
});

test("a timer's sync waits until one is due, and --force does not", async () => {
  const [box] = await machines("dev");
  box.write({ "a.md": "A" });
  expect(await box.run("sync", { auto: true })).toMatchObject({ throttled: true, state: "ahead" });
  expect(await box.run("sync", { auto: true, force: true })).toMatchObject({ pushed: true });
  box.configure({ sync: { intervalSeconds: 0 } });
  expect(await box.run("sync", { auto: true })).toMatchObject({ committed: 0 });
});

test("a failure is kept for status and doctor until a sync succeeds", async () => {
  const boxes = await machines("dev");
  const [box] = boxes;
  renameSync(boxes.remote, `${boxes.remote}.away`);
  await expect(box.run("sync")).rejects.toMatchObject({ code: "SYNC_FAILED" });
  expect(await box.run("health")).toMatchObject({
    sync: { state: "failed", last: { failures: 1 } },
    findings: [{ fix: "ams sync" }],
  });
  renameSync(`${boxes.remote}.away`, boxes.remote);

  const lock = join(box.root, ".git", "index.lock");
  box.write({ "index.lock": "" }, join(box.root, ".git"));
  utimesSync(lock, 0, 0);
  expect((await box.run("health")).findings).toContainEqual(
    expect.objectContaining({ check: "git", fix: `rm ${lock}` }),
  );
  expect(await box.ams("write", "a.md", "--body", "Walrus.")).toMatchObject({ status: 0 });
  expect(await box.run("sync")).toMatchObject({ state: "synced", last: { failures: 0 } });
});

test("nothing prompts: not ssh, a hook, an editor or a signing program", async () => {
  const box = new Sandbox();
  const bin = newFolder("bin");
  const trace = join(bin, "ran");
  box.write(
    {
      ssh: `#!/bin/sh\ncase "$*" in *BatchMode=yes*) echo "Permission denied (publickey)." >&2; exit 255;; esac\nsleep 600\n`,
      "pre-commit": `#!/bin/sh\ntouch ${trace}\nsleep 600\n`,
    },
    bin,
  );
  for (const name of ["ssh", "pre-commit"]) chmodSync(join(bin, name), 0o755);
  const hang = join(bin, "pre-commit");
  box.write(
    {
      ".gitconfig": `[core]\nhooksPath=${bin}\neditor=${hang}\naskPass=${hang}\n[commit]\ngpgSign=true\n[gpg]\nprogram=${hang}\n[user]\nname=Own Name\n`,
    },
    box.home,
  );
  const { json } = await box.start(["sync", "--remote", "git@memory.invalid:a/b.git", "--push"], {
    PATH: `${bin}:${process.env.PATH}`,
  }).finished;
  expect(json.error).toMatchObject({
    code: "SYNC_FAILED",
    message: expect.stringContaining("Permission denied"),
    fix: expect.stringContaining("ssh key"),
  });
  expect([existsSync(trace), git(box.root, "log", "--format=%an")]).toEqual([false, "Own Name"]);
});

test.each([[["main"]], [["develop", "feature"]]])(
  "a remote that is somebody's code, on %j, is not merged, pushed to or imported",
  async (branches) => {
    const box = new Sandbox({ "a.md": "A" });
    const remote = bareRemote();
    const code = codeRepository();
    git(code, "remote", "add", "origin", remote);
    git(code, "push", "origin", ...branches.map((name) => `HEAD:refs/heads/${name}`));
    const before = git(remote, "for-each-ref");
    await expect(box.run("sync", { remote, pull: true, push: true })).rejects.toThrow("not look like a memory");
    await expect(box.run("repoImport", { name: "x", url: remote })).rejects.toThrow("not look like a memory");
    await expect(box.run("repoImport", { name: "x", url: remote, dir: code })).rejects.toThrow("is not a memory");
    expect([git(remote, "for-each-ref"), existsSync(join(box.root, "main.ts"))]).toEqual([before, false]);
  },
);

test("a git repository of notes is synced only once it is handed over", async () => {
  const box = new Sandbox();
  const dir = codeRepository("vault");
  await box.run("repoAdd", { name: "vault", dir });
  await expect(box.run("sync", {}, { repository: "vault" })).rejects.toMatchObject({
    fix: expect.stringContaining("--adopt"),
  });
  await expect(box.run("sync", { adopt: true }, { repository: "vault", channel: "mcp" })).rejects.toThrow(
    "command line",
  );
  expect(await box.run("sync", { adopt: true }, { repository: "vault" })).toMatchObject({
    committed: 2,
    state: "no_remote",
  });
});

test("an approval into a file that is blocked by a secret says so, and so does the pull that the file stops", async () => {
  const [a, b] = await machines("dev", "dev");
  a.write({ "facts.md": "db_password: hunter2xyz\n" });
  expect((await a.ams("approve", await a.suggest("Apple."))).stderr).toContain("on this machine only");
  expect(await a.run("sync")).toMatchObject({ state: "held" });
  await b.learn("Banana.");
  await b.run("sync");
  await expect(a.run("sync")).rejects.toThrow(/facts.md.*line 1/);
  a.write({ "facts.md": a.read("facts.md").replace("db_password: hunter2xyz\n\n", "") });
  await syncAll(a, b);
  expect(facts(b)).toEqual(["Banana.", "Apple."]);
});

test("the project's own remote, or a name that is none, is refused", async () => {
  const box = new Sandbox();
  const cwd = codeRepository();
  git(cwd, "remote", "add", "origin", "git@example.invalid:team/site.git");
  await expect(box.run("sync", { remote: "https://example.invalid/team/site" }, { cwd })).rejects.toThrow(
    "project's own",
  );
  await expect(box.run("sync", { remote: "origin" }, { cwd })).rejects.toThrow("neither a URL nor");
});

test("Ctrl-C ends a sync whose ssh hangs, though the ssh lives on", async () => {
  const box = new Sandbox();
  const bin = newFolder("bin");
  box.write({ ssh: `#!/bin/sh\necho $$ > ${bin}/pid.tmp\nmv ${bin}/pid.tmp ${bin}/pid\nexec sleep 600\n` }, bin);
  chmodSync(join(bin, "ssh"), 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const { child, finished } = box.start(["sync", "--remote", "git@memory.invalid:a/b.git", "--pull"], env);
  await expect.poll(() => existsSync(join(bin, "pid")), { timeout: 60_000 }).toBe(true);
  onTestFinished(() => void process.kill(Number(box.read("pid", bin))));
  child.kill("SIGINT");
  expect(await finished).toMatchObject({ status: 130 });
});
