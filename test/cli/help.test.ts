import { expect, test, vi } from "vitest";
import { allTopics } from "../../src/cli/arguments/help.ts";
import { parseCommandLine } from "../../src/cli/arguments/parse.ts";
import { commandNameOf } from "../../src/operations/operation.ts";
import { operations } from "../../src/registry/operations.ts";

const commands = Object.values(operations).filter(({ surfaces }) => surfaces.includes("cli"));
const help = async (...words) => (await parseCommandLine(["help", ...words])).info.help;

test("`ams help` shows at most twenty commands, starting with setup", async () => {
  const overview = await help();
  const listed = overview.match(/(?<=^ {2})[a-z-]+(?= +[A-Z])/gm);
  expect(listed.length).toBeLessThanOrEqual(20);
  expect(listed.slice(0, 2)).toEqual(["setup", "search"]);
  expect(listed).toEqual(expect.arrayContaining(["review", "list", "edit", "retire", "doctor"]));
  expect((await parseCommandLine([])).info.help).toBe(overview);
});

test("`ams help --all` has every command under exactly one topic", async () => {
  const listed = Object.values(allTopics).flatMap((names) => names.split(" "));
  const names = new Set([...commands.map(({ command }) => command.split(" ")[0]), "doctor", "completion"]);
  expect(listed.toSorted()).toEqual([...names].sort());
  const overview = await help("--all");
  for (const name of listed) expect(overview).toMatch(new RegExp(`^  ${name} +[A-Z]`, "m"));
  expect(overview).toMatch(/`project` before them: start, init/);
});

test("a command's help explains each of its fields", async () => {
  for (const operation of commands) {
    const text = (await help(...commandNameOf(operation).split(" "))).replace(/\s+/g, " ");
    for (const [name, { description }] of Object.entries(operation.input.shape)) {
      expect(description, `${operation.command}: ${name}`).toBeTruthy();
      expect(text).toContain(description);
    }
  }
});

test.each([
  ["approve c-1 --content", "approve"],
  ["remember -- use tabs", "remember"],
  ["run claude", "run"],
  ["project search --limit", "search"],
  ["review --due", "due"],
  ["patrol lock --out", "skills lock"],
  ["repo nonsense", "repo"],
])("`ams help %s` runs nothing, and explains its command", async (line, command) => {
  expect(await help(...line.split(" "))).toMatch(new RegExp(`^Usage: ams ${command} `));
});

test.each([
  ["repo add x", "Missing required argument 'dir'.", "See `ams help repo add`."],
  ["--repo team patrol rollback", "Missing required argument 'name'.", "See `ams help skills rollback`."],
  ["search a --limt 3", "Unknown option '--limt'. Did you mean --limit?", expect.stringContaining("ams help search")],
  ["completion ksh", "shell: must be one of bash, zsh, fish", "See `ams help completion`."],
])("`ams %s` points to its own help", async (line, message, fix) => {
  await expect(parseCommandLine(line.split(" "))).rejects.toMatchObject({ code: "INVALID_INPUT", message, fix });
});

test.each([
  ["serch tabs", "Unknown command 'serch'. Did you mean search?"],
  ["help serch", "Unknown command 'serch'. Did you mean search?"],
  ["frobnicate --help", "Unknown command 'frobnicate'."],
  ["import", "Unknown command 'import'. Did you mean history import?"],
  ["repo ad", "Unknown command 'ad'. Did you mean add?"],
  ["repo nonsense", "Unknown command 'nonsense'."],
])("`ams %s` gets one line, and not the whole help", async (line, message) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await expect(parseCommandLine(line.split(" "))).rejects.toMatchObject({ code: "INVALID_INPUT", message });
  expect(write).not.toHaveBeenCalled();
  write.mockRestore();
});
