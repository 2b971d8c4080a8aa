import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { createExampleMachine } from "./example-machine.ts";

const anyId = /\b[\da-f]{12,14}\b/g;

/** Each `$ ams …` line of the page's console blocks, with the output that the page shows for it. */
function examplesOn(page) {
  const blocks = readFileSync(packagePath(page), "utf8").match(/(?<=^```console\n).*?(?=^```)/gms);
  return blocks.flatMap((block) =>
    block
      .split(/^\$ ams /m)
      .slice(1)
      .map((example) => {
        const [command, ...output] = example.split("\n");
        return { command, output: output.join("\n") };
      }),
  );
}

/** Hides what differs from run to run: ids, dates, the port, and token counts, which depend on the ids. */
const normalise = (text) =>
  text
    .replace(anyId, "ID")
    .replace(/\d{4}-\d\d-\d\d/g, "DATE")
    .replace(/(port |mem:)\d+/g, "$1N")
    .replace(/\s+/g, " ")
    .trim();

test("every command on the getting-started page runs, and prints what the page shows", async () => {
  const { cwd, env } = createExampleMachine();
  const box = await DaemonSandbox.create({}, env);
  // Ids are new in each run, so an id on the page stands for the id that the run printed in the same place.
  const realIds = new Map();
  const examples = examplesOn("docs/getting-started.md");
  expect(examples.length).toBeGreaterThan(8);

  for (const { command, output } of examples) {
    const typed = command.replace(anyId, (id) => realIds.get(id));
    const args = typed.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"|"$/g, ""));
    const { status, screen } = await box.onTerminal(args, [["[q]uit", "a"]], { cwd });
    expect(status, screen).toBe(0);
    // The run has no model, so it also prints a notice that the page leaves out.
    for (const paragraph of output.split("\n\n")) expect(normalise(screen), command).toContain(normalise(paragraph));
    const printedIds = screen.match(anyId) ?? [];
    for (const [position, id] of (output.match(anyId) ?? []).entries()) realIds.set(id, printedIds[position]);
  }
});
