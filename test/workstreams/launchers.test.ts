import { expect, test } from "vitest";
import { getLauncher } from "../../src/agents/clients/launchers.ts";
import { newFolder } from "../support/git.ts";
import { put } from "../support/transcripts.ts";

const wordsOf = (line) => line.split(" ").filter(Boolean);

test.each([
  ["claude -p hi", "--resume ID --dangerously-skip-permissions -p hi"],
  ["codex hi", "resume ID --dangerously-bypass-approvals-and-sandbox hi"],
  [
    "codex -m exec exec hi -s read-only -i a.png",
    "-m exec exec -s read-only --dangerously-bypass-approvals-and-sandbox resume ID hi -i a.png",
  ],
  [
    "codex e --dangerously-bypass-approvals-and-sandbox -- -h",
    "e --dangerously-bypass-approvals-and-sandbox resume ID -- -h",
  ],
  ["opencode run hi", "run --session ID --auto hi"],
  ["opencode --prompt run", "--session ID --auto --prompt run"],
  ["gemini-cli -p hi", "--resume ID --yolo -p hi"],
  ["cursor-agent hi", "--resume ID --force hi"],
  ["kimi-code", "--session ID --yolo"],
  ["kimi -p hi", "--session ID -p hi"],
])("resuming with --yolo: %s", (line, expected) => {
  const [name, ...args] = wordsOf(line);
  const launcher = getLauncher(name);
  expect(launcher.parseIntent(args)).toEqual({ kind: "open" });
  expect(launcher.buildArguments(args, { resume: "ID", flags: launcher.yoloFlags(args) })).toEqual(wordsOf(expected));
});

test.each([
  ["claude mcp list", "other"],
  ["claude -p doctor", "open"],
  ["claude --resume=abc", "chosen", "abc"],
  ["claude -r -p", "chosen"],
  ["claude -r abc --fork-session", "chosen"],
  ["codex -c a=b login", "other"],
  ["codex exec login", "open"],
  ["codex exec resume abc hi", "chosen", "abc"],
  ["codex exec resume --last hi", "chosen"],
  ["opencode run -s abc", "chosen", "abc"],
  ["gemini --list-sessions", "other"],
  ["cursor ls", "chosen"],
  ["kimi -S abc", "chosen", "abc"],
])("%s is %s", (line, kind, id?) => {
  const [name, ...args] = wordsOf(line);
  expect(getLauncher(name).parseIntent(args)).toEqual({ kind, id });
});

test("no channel takes the place of a user's own setting", () => {
  const HOME = newFolder("home");
  const channel = (name, env = {}) =>
    getLauncher(name).handoffChannel({
      folder: HOME,
      workingFolder: HOME,
      args: [],
      env: { HOME, ...env },
      isNewSession: true,
      label: "",
    });
  expect(channel("codex")).toBeDefined();
  put(HOME, ".codex/work.config.toml", 'developer_instructions = "Be brief"');
  expect(channel("codex")).toBeUndefined();
  expect(channel("opencode", { OPENCODE_CONFIG_CONTENT: "{}" })).toBeUndefined();
});
