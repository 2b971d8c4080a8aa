import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseOutline } from "../../src/text/markdown/outline.ts";
import { codeRepository, machines } from "../support/git.ts";
import { listOf, noteOf } from "../support/notes.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

test("curate writes a linked overview that search ignores, and a second run changes nothing", async () => {
  const box = new Sandbox({
    "decisions/使用 (pg) #1.md": "# Invoices live in [Postgres]\n\nTotals must be transactional.",
    "facts.md": listOf({
      old: "Zebras are kept in Mongo.",
      now: { text: "Zebras are kept in files.", supersedes: "old" },
      pin: { text: "Never force-push.", pinned: true },
      past: { text: "The freeze is on.", expires_at: "2020-01-01" },
      steps: { text: "## Rotate keys\n\nOpen the vault.", type: "procedure" },
    }),
    "web.md": noteOf({ project: "web", type: "pitfall" }, "Hydration fails on dates."),
  });
  box.write({ "shared/memory/team.md": "# Team rules\n\nReview within a day." }, box.root);
  expect((await box.ams("curate")).json).toMatchObject({ path: "MEMORY.md", listed: 6, changed: true });
  const text = box.read("MEMORY.md");
  expect(text.match(/(?<=^##+ ).*/gm).join()).toBe("Every project,Pinned,Decision,Procedure,Note,web,Pitfall");
  expect(text).toContain("- [Rotate keys](facts.md) `steps`");
  expect(text).not.toMatch(/Mongo|freeze|vault/);
  expect(parseOutline(text).links.map((link) => existsSync(join(box.notes, decodeURIComponent(link))))).toEqual(
    Array(6).fill(true),
  );
  expect(await box.paths("hydration memory index")).toEqual(["web.md"]);
  expect(await box.run("curate", {}, { cwd: codeRepository() })).toMatchObject({ changed: false, commit: null });

  box.remove("web.md");
  expect(await box.run("lint")).toMatchObject({ findings: [], notices: [{ code: "curated_stale" }] });
  expect((await box.ams("curate", "--check")).status).toBe(1);
  expect(box.read("MEMORY.md")).toBe(text);
});

test("a person's own text stays, and stays searchable", async () => {
  const box = new Sandbox({ "MEMORY.md": "Ask Ana about walruses.\n", "a.md": "Otters hold hands." });
  await box.run("curate");
  box.write({ "MEMORY.md": `${box.read("MEMORY.md")}\nAnd Bo about narwhals.\n`, "b.md": "Seals clap." });
  await box.run("curate");
  expect(box.read("MEMORY.md")).toMatch(
    /^Ask Ana about walruses.\n\n<!--[\s\S]*Seals[\s\S]*-->\n\nAnd Bo about narwhals.\n$/,
  );
  for (const word of ["walruses", "narwhals"]) expect(await box.paths(word)).toEqual(["MEMORY.md"]);
  expect(await box.paths("otters")).toEqual(["a.md"]);

  const damaged = box.read("MEMORY.md").replace("<!-- ams:curated:end -->", "");
  box.write({ "MEMORY.md": damaged });
  await expect(box.run("curate")).rejects.toThrow("lost a marker");
  expect(box.read("MEMORY.md")).toBe(damaged);
});

test("the overview is bounded, and a large group crowds out no other", async () => {
  const many = Object.fromEntries(
    Array.from({ length: 300 }, (_, at) => [`i${at}`, `Fact ${at}. ${"More. ".repeat(50)}`]),
  );
  const box = new Sandbox({ "facts.md": listOf(many), "pitfalls/z.md": "The last of all." });
  expect(await box.run("curate")).toMatchObject({ listed: 100, left_out: 201 });
  expect(box.read("MEMORY.md")).toContain("The last of all.");
  expect(box.read("MEMORY.md").length).toBeLessThan(15_000);
});

test("two machines that both curate still sync", async () => {
  const [a, b] = await machines("dev", "dev");
  a.write({ "MEMORY.md": "My own line.\n" });
  for (const round of [1, 2]) {
    for (const [name, box] of Object.entries({ apple: a, banana: b })) {
      box.write({ [`${name}${round}.md`]: `About ${name} ${round}.` });
      await box.run("curate");
    }
    for (const box of [a, b, a]) await box.run("sync");
    expect(filesUnder(b.root)).toEqual(filesUnder(a.root));
  }
  expect(await b.run("curate")).toMatchObject({ listed: 4, changed: true });
  expect(b.read("MEMORY.md").match(/My own line|curated:\w+/g)).toEqual([
    "My own line",
    "curated:start",
    "curated:end",
  ]);
});

test("every action keeps MEMORY.md up to date in its own commit, and a write leaves the list in it", async () => {
  const shop = new Shop();
  const id = await shop.learn("Staging has two nodes");
  await shop.ams("curate");
  await shop.undoing(["pin", id], () => expect(shop.box.read("MEMORY.md")).toContain("### Pinned"));
  await shop.ams("write", "MEMORY.md", "--body", "My own words", "--expires", "2020-01-01");
  expect(shop.box.read("MEMORY.md")).toMatch(/My own words.*Staging has two nodes/s);
  await shop.undoing(["forget-sweep", "--apply"], () => {
    expect(shop.box.read("MEMORY.md")).not.toMatch(/My own words|expires_at/);
    expect(shop.box.read("MEMORY.md")).toContain("Staging has two nodes");
  });
});
