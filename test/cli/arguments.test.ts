import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/cli/arguments/parse.ts";
import { codeRepository } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

test.each([
  ["recent 5", { limit: 5 }],
  ["recent decision 5", { type: "decision", limit: 5 }],
  ["feedback 123456789012 --outcome helpful", { target: "123456789012", outcome: "helpful" }],
  ["skills lifecycle 2048", { name: "2048" }],
])("digits pass over an optional argument only to fill a number: %s", async (line, input) => {
  expect((await parseCommandLine(line.split(" "))).input).toEqual(input);
});

test("every --path of `docs import` must name something, or a document that is gone", async () => {
  const [box, cwd] = [new Sandbox(), codeRepository("app")];
  box.write({ "docs/design.md": "# Design\n\nThe exports run on a queue, and are tried three times.\n" }, cwd);
  const importing = (...path) => box.run("docsImport", { path }, { cwd });
  await importing("docs");
  rmSync(join(cwd, "docs"), { recursive: true });
  await expect(importing("docs", "typo.md")).rejects.toThrow("The project has no typo.md.");
  await expect(importing("docs", "doc")).rejects.toThrow("The project has no doc.");
  expect((await importing("docs")).removed).toEqual(["docs/design.md"]);
});
