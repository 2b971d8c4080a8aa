import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findCitedPaths, toCitedPath } from "../../src/text/notes/citations.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { codeRepository, git } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

const source = (name) => Array.from({ length: 20 }, (_, line) => `export const ${name}${line} = ${line};\n`).join("");
const code = { "src/auth.ts": source("auth"), "src/订单 表.ts": source("order") };
const driftOf = async (shop, query) => {
  const [{ drift, drift_files }] = await shop.search(query);
  return { drift, drift_files };
};

test("an approved item is marked wherever it is recalled once its file changes, until it is verified", async () => {
  const shop = new Shop(code);
  const id = await shop.learn("Tokens are checked in `src/auth.ts:12`, with `jwt.verify`");
  expect(await driftOf(shop, "tokens")).toEqual({});
  shop.code({ "src/auth.ts": source("auth").replaceAll("\n", "\r\n") });
  expect(await driftOf(shop, "tokens")).toEqual({});

  shop.code({ "src/auth.ts": source("session") });
  const marked = { id, drift: "drifted", drift_files: [{ path: "src/auth.ts", state: "changed" }] };
  expect((await shop.ams("search", "tokens")).results).toMatchObject([marked]);
  expect((await shop.ams("begin", "where are tokens checked")).context_pack.sections).toMatchObject([marked]);
  expect([await shop.run("read", { target: id }), ...(await shop.run("recent")).results]).toMatchObject([
    marked,
    marked,
  ]);
  expect(await shop.ams("search", "tokens", "--text")).toContain("src/auth.ts has changed");

  await shop.undoing(["verify", id], async () => expect(await driftOf(shop, "tokens")).toEqual({}));
  expect((await driftOf(shop, "tokens")).drift).toBe("drifted");
  await shop.ams("verify", "world_knowledge.md");
  rmSync(join(shop.folder, "src/auth.ts"));
  expect((await driftOf(shop, "tokens")).drift).toBe("gone");
  await shop.ams("verify", id);
  expect(await driftOf(shop, "tokens")).toEqual({});
});

test("renames are followed, committed or not, and the project's git is only read", async () => {
  const shop = new Shop(code);
  const id = await shop.learn("Orders are typed here", { files: "./src/订单 表.ts" });
  const moved = (now, state = "moved") => [{ path: "src/订单 表.ts", state, now }];
  renameSync(join(shop.folder, "src/订单 表.ts"), join(shop.folder, "src/a.ts"));
  const before = filesUnder(join(shop.folder, ".git"));
  expect(await driftOf(shop, "orders")).toEqual({ drift_files: moved("src/a.ts") });
  expect(filesUnder(join(shop.folder, ".git"))).toEqual(before);
  shop.commit();
  git(shop.folder, "mv", "src/a.ts", "b.ts");
  expect(await driftOf(shop, "orders")).toEqual({ drift_files: moved("b.ts") });
  shop.code({ "b.ts": `${source("order")}// more\n` });
  shop.commit();
  expect(await driftOf(shop, "orders")).toEqual({ drift: "drifted", drift_files: moved("b.ts", "changed") });
  await shop.run("verify", { targets: id });
  expect(await driftOf(shop, "orders")).toEqual({});
  git(shop.folder, "rm", "b.ts");
  shop.commit();
  expect((await driftOf(shop, "orders")).drift).toBe("gone");
});

test("a written note records its files, and one saved by hand is compared with git", async () => {
  const shop = new Shop({ ...code, "package.json": "{}" });
  await shop.run("write", { path: "login.md", body: "Login is in `src/auth.ts`." });
  await shop.notes({
    "walrus.md": "---\nfiles:\n  - src/auth.ts\n---\nThe walrus rule.",
    "seal.md": "The seal rule is in `src/订单 表.ts`; see `package.json`, `console.log` and `lib/never.ts`.",
  });
  const drifts = async () =>
    Promise.all(["login", "walrus", "seal"].map(async (word) => (await driftOf(shop, word)).drift));
  shop.code({ ...code, "package.json": "[]" });
  expect(await drifts()).toEqual([undefined, undefined, undefined]);
  shop.code({ "src/auth.ts": "changed" });
  rmSync(join(shop.folder, "src/订单 表.ts"));
  expect(await drifts()).toEqual(["drifted", "drifted", "gone"]);
  await shop.run("verify", { targets: ["login.md", "walrus.md", "seal.md"] });
  expect(await drifts()).toEqual([undefined, undefined, undefined]);
});

test("another project's files cause no drift", async () => {
  const shop = new Shop(code);
  const id = await shop.learn("Tokens are checked in `src/auth.ts`");
  const cwd = codeRepository("blog");
  const { results } = await shop.box.run("search", { query: "tokens", all_projects: true }, { cwd });
  expect(results).toEqual([expect.not.objectContaining({ drift: expect.anything() })]);
  await expect(shop.box.run("verify", { targets: id }, { cwd })).rejects.toThrow("other than this folder's");
});

test("nothing outside the project is read, and no file of secrets is hashed", async () => {
  const shop = new Shop({ ".env": "A=1", "a.txt": "a" });
  shop.code({ "../outside.txt": "private" });
  symlinkSync(join(shop.folder, "../outside.txt"), join(shop.folder, "link.txt"));
  await shop.learn("See `../outside.txt`, `link.txt`, `.env` and `a.txt`");
  expect(shop.box.read("world_knowledge.md")).toMatch(/"cited":\["a\.txt@\w+"\]/);
  expect(
    findCitedPaths("`app/(shop)/page.tsx` `open(a.txt)` `rm -rf a/b` `src\\b.cs#L3` `Makefile` `https://a.b/c.d`"),
  ).toEqual(["app/(shop)/page.tsx", "src/b.cs", "Makefile"]);
});

test("a relative path is cited in its normal form, and one that leaves the project is refused", () => {
  const names = fc.array(fc.stringMatching(/^[a-z][a-z\d_-]{0,5}$/), { minLength: 1, maxLength: 4 });
  const separator = fc.constantFrom("/", "\\", "//", "/./", "/up/../");
  fc.assert(
    fc.property(
      names,
      separator,
      fc.constantFrom("", "./"),
      fc.constantFrom("", ":12"),
      (parts, between, start, end) => {
        const written = start + parts.join(between) + end;
        expect(toCitedPath(written)).toBe(parts.join("/"));
        for (const outside of ["/", "../", "..\\", "~/", "C:\\", "a/../../"])
          expect(toCitedPath(outside + written), outside + written).toBeUndefined();
      },
    ),
  );
});

test("whatever text is accepted as a cited path lies inside the project", () => {
  const texts = fc.sample(fc.stringMatching(/^[./\\a~: ]{1,12}$/), 1000);
  const accepted = texts.flatMap((text) => toCitedPath(text) ?? []);
  expect(accepted.length).toBeGreaterThan(50);
  for (const path of accepted) expect(join("/project", path)).toMatch(/^\/project\/./);
});

test("a warm daemon sees a change at once", async () => {
  const shop = new Shop(code, await DaemonSandbox.create());
  await shop.run("projectInit", { instructions: false });
  await shop.box.startDaemon();
  const client = await shop.box.connect(shop.folder);
  const { id } = await client.call("remember", { text: "Tokens are checked in `src/auth.ts`" });
  await client.call("confirm_candidate", { id, decision: "approve" });
  const drift = async () => (await client.call("search", { query: "tokens" })).results[0].drift;
  expect(await drift()).toBeUndefined();
  shop.code({ "src/auth.ts": "changed" });
  expect(await drift()).toBe("drifted");
  expect((await shop.box.rest("verify", { targets: id }, shop.folder)).commit).toMatch(/^\w{40}$/);
  expect(await drift()).toBeUndefined();
  await client.call("feedback", { last: true, signal: "stale" });
  expect((await client.call("search", { query: "tokens" })).results[0].flagged).toBe("stale");
});

test("only a verification or a new text clears a mark, and a file of the same name elsewhere is not a rename", async () => {
  const shop = new Shop(code);
  await shop.run("write", { path: "login.md", body: "Login is in `src/auth.ts`." });
  await shop.notes({ "seal.md": "The seal rule is in `src/auth.ts`." });
  shop.code({ "src/auth.ts": "changed" });
  const drifts = async () => [(await driftOf(shop, "login")).drift, (await driftOf(shop, "seal")).drift];
  expect(await drifts()).toEqual(["drifted", "drifted"]);
  await shop.run("postpone", { targets: "seal.md" });
  await shop.run("approve", { id: (await shop.run("promote", { target: "login.md" })).id });
  await shop.undoing(["verify", "seal.md", "login.md"], async () => {
    shop.code({ "src/auth.ts": "changed" });
    expect(await drifts()).toEqual([undefined, undefined]);
  });
  expect(await drifts()).toEqual(["drifted", "drifted"]);
  rmSync(join(shop.folder, "src/auth.ts"));
  shop.code({ "pkg/auth.ts": "unrelated" });
  expect(await drifts()).toEqual(["gone", "gone"]);
});
