import { expect, test } from "vitest";
import { Upstream, Workstation } from "../support/skills.ts";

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
  const [box, upstream] = [new Workstation(), Upstream.of("tdd")];
  upstream.publish("tdd", steps, files);
  await box.skills("install", { names: ["tdd"], source: upstream.url });
  upstream.publish("tdd", body, changed);
  expect(await box.update()).toMatchObject({ outcome: holds.length > 0 ? "staged" : "updated", holds });
});
