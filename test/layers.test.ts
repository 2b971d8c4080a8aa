import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/platform/paths.ts";

const layers = [
  "platform",
  "text",
  "config",
  "client",
  "embedding",
  "ledger",
  "indexing",
  "retrieval",
  "agents",
  "review",
  "importing",
  "continuity",
  "curation",
  "skills",
  "operations",
  "web",
  "server",
  "cli",
];

test("every folder in src/ is a known layer", () => {
  expect(readdirSync(packagePath("src")).sort()).toEqual(layers.toSorted());
});

test("the linter refuses an import from a later layer or from bench/, and no other", () => {
  const project = mkdtempSync(join(tmpdir(), "layers-"));
  cpSync(packagePath("biome.json"), join(project, "biome.json"));
  const forbidden = [];
  for (const [position, from] of layers.entries()) {
    mkdirSync(join(project, "src", from), { recursive: true });
    for (const to of [...layers, "bench"].filter((layer) => layer !== from)) {
      const path = `src/${from}/uses-${to}.ts`;
      writeFileSync(
        join(project, path),
        `export { thing } from "${to === "bench" ? "../../bench" : `../${to}`}/thing.ts";\n`,
      );
      if (!layers.slice(0, position).includes(to)) forbidden.push(path);
    }
  }
  const args = ["lint", "--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none", "src"];
  const { stdout } = spawnSync(process.execPath, [packagePath("node_modules/@biomejs/biome/bin/biome"), ...args], {
    cwd: project,
    encoding: "utf8",
  });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=.*?(src\/[^,]+)/g)].map((match) => match[1]);
  expect(refused.sort()).toEqual(forbidden.sort());
});
