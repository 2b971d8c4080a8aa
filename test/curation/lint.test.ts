import { expect, test } from "vitest";
import { codeRepository } from "../support/git.ts";
import { listOf, noteOf } from "../support/notes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { inDays, Shop } from "../support/shop.ts";

const findingsOf = async (box, input, call) => (await box.run("lint", input, call)).findings;
const kindsOf = async (notes) => (await findingsOf(new Sandbox(notes))).map(({ kind }) => kind);
const kindsOfPair = (a, b) => kindsOf({ "facts.md": listOf({ a, b }) });

test("the binary reports each kind, filters them, and fails only when strict", async () => {
  const box = new Sandbox({
    "guide.md": "# Guide\n\nFirst line.\nSee [the runbook](restore.md).\n",
    "runbooks/restore.md": "Stop the workers, then load the dump.\n",
    "facts.md": listOf({
      a: "Use pnpm to install packages.",
      b: "Use npm to install packages.",
      c: "Run the tests before each commit.",
      d: "Always run the tests before each commit.",
      e: { text: "Small pull requests get better reviews.", type: "belief" },
    }),
  });
  const { json, status } = await box.ams("lint");
  expect(status).toBe(0);
  expect(json.findings).toMatchObject([
    { kind: "broken_link", path: "guide.md", line: 4, fix: "Did you mean runbooks/restore.md?" },
    { kind: "duplicate", path: "facts.md", id: "d", others: [{ id: "c" }] },
    { kind: "contradiction", path: "facts.md", message: expect.stringMatching(/npm.*npm/) },
    { kind: "unsupported", id: "e" },
  ]);
  const strict = await box.ams("lint", "--strict", "--kind", "unsupported", "--text");
  expect(strict.status).toBe(1);
  expect(strict.stdout).toMatch(/^Unsupported \(1\)\n {2}facts.md:17 {2}e\n[\s\S]*1 finding in 7 items/);
  expect((await box.ams("lint", "--kind", "typo")).json.error.message).toContain("broken_link");
  expect((await new Sandbox({ "a.md": "Fine." }).ams("lint", "--strict")).status).toBe(0);
});

test("links that lead somewhere, or were never meant for a note, are not reported", async () => {
  const cwd = codeRepository();
  const box = new Sandbox({
    "img/Flow Chart.png": "png",
    "other.md": noteOf({ aliases: ["The Other"] }, "# Else\n\nText."),
    "a.md": noteOf(
      { supersedes: "removed.md", related: ["other", "https://example.com/a"], dependencies: ["react"] },
      `# Here
[u](https://example.com/x.md) [m](mailto:a@example.com) [t](#here) [self](a.md) [o](other.md#else) [[The Other|it]]
[p](img/Flow%20Chart.png) ![[Flow Chart.png]] [dir](img/) [code](main.ts#L3) [site](/guide/) [[toc]] [[1, 2]]
\`[[span]]\`

\`\`\`
[x](fenced.md)
\`\`\``,
    ),
    "b.md": noteOf({ related: "ghost" }, "[[Nobody]] and [file](gone.pdf) and [ref][r]\n\n[r]: lost.md"),
  });
  const findings = await findingsOf(box, {}, { cwd });
  expect(findings.map(({ path, line, message }) => `${path}:${line} ${/"(.*)"/.exec(message)[1]}`).sort()).toEqual([
    "b.md:1 ghost",
    "b.md:5 Nobody",
    "b.md:5 gone.pdf",
    "b.md:7 lost.md",
  ]);
});

test.each([
  ["Always squash commits before merging.", "Never squash commits before merging."],
  ["Commit the generated files.", "Don't commit generated files, because they go stale."],
  ["Caching is enabled for the search API.", "Caching is disabled for the search API."],
  ["Always deploy hotfixes without approval.", "Never deploy hotfixes without approval."],
  ["Prefer rebase over squash for merges.", "Use squash for merges."],
  ["The API timeout is 30 seconds.", "The API timeout is set to 2 minutes."],
  ["Retry failed uploads three times.", "Retry failed uploads 5 times."],
  ["We use Node 18 for builds.", "We use Node 20 for builds."],
  ["We use npm.", "We use pnpm."],
  ["Use pnpm, not npm, to install dependencies.", "Always use npm to install packages in this repository."],
  ["Always use pnpm for installing packages.", "Never use pnpm for installing packages."],
  ["Indent with tabs.", "Indent with spaces."],
  ["Invoices are stored in Postgres.", "Invoices are stored in MongoDB."],
  ["Use dayjs for date formatting.", "Use luxon for date formatting."],
  ["Releases go out on Tuesdays.", "Releases go out on Thursdays."],
  ["提交前必须运行测试。", "提交前不要运行测试。"],
  ["允许直接推送到主分支。", "禁止直接推送到主分支。"],
  ["接口超时时间是 30 秒。", "接口超时时间是六十秒。"],
  ["本项目使用 npm 安装依赖。", "统一用 pnpm 安装依赖。"],
])("%s contradicts %s", async (a, b) => {
  expect(await kindsOfPair(a, b)).toEqual(["contradiction"]);
});

test.each([
  ["Use pnpm to install packages.", "Never use npm to install packages."],
  ["Never deploy without running the tests.", "Run the tests and deploy."],
  ["The read timeout is 30 seconds.", "The write timeout is 60 seconds."],
  ["The API timeout is 60 seconds.", "The API timeout is 1 minute."],
  ["The session timeout is 1.1 hours.", "The session timeout is 66 minutes."],
  ["Audit logs are kept for 12 months.", "Audit logs are kept for 1 year."],
  ["Debug logging is enabled in staging.", "Debug logging is disabled in production."],
  ["Run the migrations.", "Never run the migrations on a replica."],
  ["Use Postgres for invoices.", "Use SQLite for tests."],
  ["Shard 1 listens on port 7001.", "Shard 2 listens on port 7002."],
  ["The API timeout is 30 seconds.", "The API timeout was 10 seconds."],
  ["读取超时是 30 秒。", "写入超时是 60 秒。"],
  ["使用 pnpm 安装依赖。", "不要使用 npm 安装依赖。"],
])("%s does not contradict %s", async (a, b) => {
  expect(await kindsOfPair(a, b)).not.toContain("contradiction");
});

test("a rule in a long note is compared too, unless its heading says that it is about something else", async () => {
  const filler = "The team meets to talk over whatever came up in the week. ".repeat(12);
  const box = new Sandbox({
    "conventions.md": `# Conventions\n\n${filler}\n\n- Keep functions short\n- Use npm to install packages\n`,
    "facts.md": listOf({ a: "Use pnpm to install packages." }),
    "billing.md": "# Billing service\n\nThe request timeout is 30 seconds.",
    "search.md": "# Search service\n\nThe request timeout is 5 seconds.",
  });
  const [finding, ...rest] = await findingsOf(box);
  expect([finding, ...finding.others]).toContainEqual(expect.objectContaining({ path: "conventions.md", line: 6 }));
  expect(rest).toEqual([]);
});

test("what is superseded, expired or of another project contradicts nothing", async () => {
  const npm = "Use npm to install packages.";
  const pnpm = "Use pnpm to install packages.";
  expect(await kindsOfPair(npm, { text: pnpm, supersedes: "a" })).toEqual([]);
  expect(await kindsOfPair(npm, { text: pnpm, expires_at: "2020-01-01" })).toEqual([]);
  expect(await kindsOfPair({ text: npm, project: "web" }, { text: pnpm, project: "api" })).toEqual([]);
  expect(await kindsOfPair({ text: npm, project: "web" }, pnpm)).toEqual(["contradiction"]);
});

test("a project is the same under its name and its id, and others' items are checked on request", async () => {
  const box = new Sandbox({ "x.md": noteOf({ project: "p-0123456789ab" }, "[[lost]]") });
  const cwd = codeRepository("shop");
  await box.learn("Use npm to install packages.", {}, { cwd });
  box.write({ "a.md": noteOf({ project: "Shop" }, "Use pnpm to install packages.") });
  expect(await findingsOf(box, {}, { cwd })).toMatchObject([{ kind: "contradiction" }]);
  expect(await findingsOf(box, { all_projects: true }, { cwd })).toHaveLength(2);
});

test("many copies are one finding, and many lines of one template are none", async () => {
  const many = (name, textOf) =>
    listOf(Object.fromEntries(Array.from({ length: 300 }, (_, at) => [name + at, textOf(at)])));
  const findings = await findingsOf(
    new Sandbox({
      "copies.md": many("c", () => "Rotate the signing keys every quarter."),
      "ports.md": many("p", (at) => `The gateway listens on port ${8000 + at}.`),
      "owners.md": many(
        "o",
        (at) => `The nightly export job \`job_${at}\` is owned and watched by the data platform team.`,
      ),
    }),
  );
  expect(findings).toMatchObject([{ kind: "duplicate", message: expect.stringContaining("and 298 more") }]);
});

test("a numbered file name does not change the subject, but an environment does", async () => {
  const text = "Backups are kept in another region.";
  expect(await kindsOf({ "backup1.md": text, "backup2.md": text })).toEqual(["duplicate"]);
  expect(await kindsOf({ "staging.md": text, "production.md": text })).toEqual([]);
});

test("an edited copy of a long note is a near-duplicate", async () => {
  const lines = Array.from({ length: 60 }, (_, at) => `Stage${at} hands batch${at} to queue${at * 7}.`);
  const notes = { "a.md": lines.join(" "), "b.md": ["A new opening.", ...lines.toSpliced(30, 1)].join(" ") };
  expect(await kindsOf(notes)).toEqual(["duplicate"]);
});

test("stored vectors find a rewording that words alone miss", async () => {
  const box = Sandbox.withModel({
    "facts.md": listOf({
      a: "Feature flags are removed after rollout.",
      b: "Remove feature flags once the rollout is complete.",
      c: "The office plants are watered by whoever arrives first.",
    }),
  });
  expect(await findingsOf(box)).toEqual([]);
  await box.run("index");
  expect(await findingsOf(box)).toMatchObject([{ kind: "duplicate" }]);
});

test("a derived item needs evidence, or a source that is still there", async () => {
  const box = new Sandbox();
  const { id } = await box.run("addSession", { task: "Profile the importer" });
  box.write({
    "beliefs.md": listOf({
      bare: { text: "Mocks hide bugs.", type: "belief" },
      orphan: { text: "Caches help little.", type: "reflection", sources: ["0123456789ab", "sessions/gone.md"] },
      sourced: { text: "Parsing dominates.", type: "belief", sources: ["0123456789ab", id] },
      shown: { text: "The upgrade broke login.", type: "experience", evidence: ["CI run 81"] },
      inline: { text: "Locks are slow.\n\nEvidence: the flame graph.", type: "belief" },
      decided: { text: "We ship weekly.", type: "decision" },
    }),
  });
  expect(await findingsOf(box)).toMatchObject([
    { id: "bare" },
    { id: "orphan", message: expect.stringContaining("gone") },
  ]);
});

test("lint reports what is overdue, drifted or flagged, procedures too, until each is verified", async () => {
  const shop = new Shop({ "src/auth.ts": "one" });
  const cites = await shop.learn("How to log in: 1. read `src/auth.ts` 2. call it");
  const wrong = await shop.learn("Staging has two nodes");
  const pinned = await shop.learn("Deploys are frozen", { pinned: true, expires_at: "7d" });
  await shop.notes({ "pitfalls/old.md": `---\ndate: ${inDays(-200)}\n---\nThe printer jams in winter.` });
  shop.code({ "src/auth.ts": "two" });
  await shop.run("feedback", { target: wrong, signal: "wrong", reason: "It has three" });
  const { findings } = await shop.ams("lint");
  expect(findings).toMatchObject([
    { kind: "overdue", path: "pitfalls/old.md", message: expect.stringContaining(inDays(-20)) },
    { kind: "drifted", id: cites, message: expect.stringContaining("src/auth.ts has changed") },
    { kind: "flagged", id: wrong, message: expect.stringContaining("It has three") },
    { kind: "flagged", id: pinned, message: expect.stringContaining("pinned") },
  ]);
  await shop.ams("verify", ...findings.map(({ id }) => id));
  await shop.ams("unpin", pinned);
  expect((await shop.ams("lint")).findings).toEqual([]);
});
