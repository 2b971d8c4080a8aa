// `npm run test:clients -- --record`: holds one conversation with each real client, at its own screen, and keeps what it wrote.
// test/agents/transcripts/recorded.test.ts reads the result.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stringify as toToml } from "smol-toml";
import { expect, test } from "vitest";
import { git, newFolder } from "../support/git.ts";
import { put } from "../support/transcripts.ts";
import { saveFixture } from "./fixture-files.ts";
import { claude, codex, gemini, kimi, opencode, opencode2, type RealClient } from "./real-clients.ts";
import { type Step, scriptedModel } from "./scripted-model.ts";
import { runProgram } from "./started-project.ts";
import { Terminal } from "./terminal.ts";

const task = "Count the trays";
const template = "Follow the bakery's checklist for";
const choices = [
  { label: "Gas", description: "Quick" },
  { label: "Wood", description: "Slow" },
];
const question = (more = {}) => ({
  questions: [{ question: "Which oven?", header: "Oven", options: choices, ...more }],
});

/** One client in a project of its own, with what a person and the model do there. */
async function conversation(client: Pick<RealClient, "dialect" | "launch">, files: Record<string, string> = {}) {
  const HOME = newFolder("home");
  const [folder, TMPDIR] = [join(HOME, "shop"), join(HOME, "tmp")];
  for (const path of [folder, TMPDIR]) mkdirSync(path);
  git(folder, "init", "--initial-branch", "main");
  const steps: Step[] = [];
  const model = await scriptedModel(client.dialect, (request) => {
    const isSubagent = request.includes(task) && !request.includes("Set up the oven") && !request.includes("Go on");
    return isSubagent ? subagentStep(request) : steps.shift();
  });
  const launch = client.launch({ folder, modelUrl: model.url, prompt: "", usesShell: false });
  const own = { "shop/wait.sh": "until [ -e go ]; do sleep 0.2; done\n", ...launch.files };
  for (const [path, text] of Object.entries({ ...own, ...files })) put(HOME, path, text.replaceAll("$FOLDER", folder));
  const env = {
    HOME,
    TMPDIR,
    CLAUDE_CODE_TMPDIR: TMPDIR,
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
    ...launch.env,
  };
  const terminal = new Terminal(folder, env);
  return {
    terminal,
    folder,
    env,
    program: launch.command[0],
    /** What the model does next. */
    will: (...next: Step[]) => steps.push(...next),
    async say(prompt: string, answer: string, ...calls: Step[]) {
      steps.push(...calls, { say: answer });
      await terminal.enter(prompt);
      await terminal.shows(answer);
    },
    /** Says more while a command runs. `submit` is the key that sends it. */
    async steer(call: Step = { shell: "sh wait.sh" }, submit = "Enter", approve?: () => Promise<void>) {
      steps.push(call, { say: "Two batches are in." });
      await terminal.enter("Bake a batch");
      await terminal.shows("wait.sh");
      await approve?.();
      await terminal.type("Make it two batches");
      await terminal.press(submit);
      put(folder, "go", "");
      await terminal.shows("Two batches are in.");
    },
    async runOwnCommand() {
      await terminal.press("!");
      await terminal.enter("cat medlar.conf");
      await terminal.shows("medlar.conf: No such file");
    },
    async quit(command: string) {
      await terminal.enter(command);
      await terminal.shows("[ended]");
    },
    save: (name: string, kept: RegExp) => saveFixture(HOME, kept, join(process.env.RECORDINGS, name)),
  };
}

/** Gemini CLI's subagents end with a call. */
const subagentStep = (request: string): Step =>
  request.includes('"name":"complete_task"')
    ? { name: "complete_task", input: { result: { response: "There are twelve trays." } } }
    : { say: "There are twelve trays." };

const failing = { shell: "cat quince.conf" };
const refused = { shell: "npm install" };

test("Claude Code", async () => {
  const chat = await conversation(claude, {
    ".claude.json": '{"hasCompletedOnboarding":true,"projects":{"$FOLDER":{"hasTrustDialogAccepted":true}}}',
    ".claude/commands/bake.md": `${template} $ARGUMENTS`,
  });
  const { terminal, say, will } = chat;
  const command = [chat.program, "--permission-mode", "default", "--allowedTools", "Write,Bash(sh *)"];
  terminal.start(command);
  await terminal.shows("for shortcuts");
  will(failing, { name: "Write", input: { file_path: join(chat.folder, "oven.conf"), content: "hot" } });
  will({ name: "AskUserQuestion", input: question({ multiSelect: false }) }, refused, { say: "The oven is ready." });
  await terminal.enter("Set up the oven 烤箱");
  await terminal.shows("Type something");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.shows("Do you want to proceed?");
  await terminal.press("Up", "Tab");
  await terminal.enter("Use pnpm here");
  await terminal.shows("The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", { name: "Agent", input: { description: "Count", prompt: task } });
  await say("/bake rye loaves", "The rye is baked.");
  will({ say: "That file is missing." });
  await chat.runOwnCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/rewind");
  await terminal.shows("(current)");
  await terminal.press("Up", "Enter", "Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  will({ say: "A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.shows("Compacted");
  await chat.quit("/exit");
  terminal.start([...command, "--continue"]);
  await terminal.shows("for shortcuts");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/branch");
  await terminal.shows("Branched");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/exit");
  chat.save("claude", /^\.claude\/projects\/.*\.json[l]?$/);
});

test("Codex", async () => {
  const chat = await conversation(codex);
  const { terminal, say, will } = chat;
  terminal.start([chat.program, "--no-daemon"]);
  await terminal.shows("scripted default");
  will(failing, { shell: "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: oven.conf\n+hot\n*** End Patch\nEOF" });
  will({
    name: "exec_command",
    input: { cmd: "npm install", sandbox_permissions: "require_escalated", justification: "May I?" },
  });
  await terminal.enter("Set up the oven 烤箱");
  await terminal.shows("May I?");
  await terminal.press("Escape");
  await terminal.shows("interrupted");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", {
    name: "spawn_agent",
    namespace: "multi_agent_v1",
    input: { message: task },
  });
  await chat.runOwnCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.press("Escape", "Escape", "Enter");
  await terminal.shows("reverted");
  await terminal.press("C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  await terminal.enter("/compact");
  await terminal.shows("compacted");
  await chat.quit("/quit");
  terminal.start([chat.program, "resume", "--last", "--no-daemon"]);
  await terminal.shows("scripted default");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.shows("Where should the forked");
  await terminal.press("Enter");
  await terminal.shows("Fork created");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/quit");
  chat.save("codex", /^\.codex\/(sessions\/|session_index)/);
});

const opencodeFiles = /^\.local\/share\/opencode\/opencode\.db$|^\.config\/opencode\/commands\//;

/** The two versions have the same keys, and differ in their tools. */
async function talkToOpencode(client: RealClient, flags: string[], write: Step, subagent: Step) {
  const chat = await conversation(client, {
    "shop/opencode.json": JSON.stringify({ permission: { bash: { "*": "allow", "npm *": "ask" } } }),
    ".config/opencode/commands/bake.md": `---\ndescription: Bakes\n---\n${template} $ARGUMENTS\n`,
  });
  const { terminal, say, will } = chat;
  terminal.start([chat.program, ...flags]);
  await terminal.shows("model scripted");
  will(failing, write, { name: "question", input: question() }, refused);
  await terminal.enter("Set up the oven 烤箱");
  await terminal.shows("Type your own answer");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.shows("Permission required");
  await terminal.press("Right", "Right", "Enter");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", subagent);
  await say("/bake rye loaves", "The rye is baked.");
  await chat.runOwnCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/undo");
  await terminal.shows("reverted");
  chat.save(`${client.title.replace(" ", "-")}-undone`, opencodeFiles);
  await terminal.press("C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  // Version 2 takes a summary only with these headings.
  if (flags.length > 0) will({ say: "## Objective\n- A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.shows("Compaction");
  await chat.quit("/exit");
  terminal.start([chat.program, ...flags, "--continue"]);
  await terminal.shows("Postgres it is.");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.shows("Full session");
  await terminal.press("Enter");
  await terminal.shows("fork #1");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/exit");
  chat.save(client.title.replace(" ", "-"), opencodeFiles);
  return chat;
}

test("opencode 1, and its upgrade", async () => {
  const chat = await talkToOpencode(
    opencode,
    [],
    { name: "write", input: { filePath: "oven.conf", content: "hot" } },
    { name: "task", input: { description: "Count", prompt: task, subagent_type: "general" } },
  );
  // Each version goes on with the fork, from what it has of it.
  for (const [client, prompt] of [
    [opencode2, "Use version two"],
    [opencode, "Back to version one"],
  ] as const) {
    chat.will({ say: `This is ${client.title}.` });
    const { command } = client.launch({ folder: chat.folder, modelUrl: "", prompt, usesShell: false });
    const { status, output } = await runProgram([...command, "--continue"], chat.folder, chat.env);
    expect(status, output).toBe(0);
  }
  chat.save("opencode-upgraded", opencodeFiles);
});

test("opencode 2", async () => {
  await talkToOpencode(
    opencode2,
    ["--standalone"],
    { name: "write", input: { path: "oven.conf", content: "hot" } },
    { name: "subagent", input: { description: "Count", prompt: task, agent: "general" } },
  );
});

test("Gemini CLI", async () => {
  const chat = await conversation(gemini, {
    "shop/.gemini/settings.json": '{"experimental":{"modelSteering":true}}',
    ".gemini/policies/shell.toml": toToml({
      rule: [{ toolName: "run_shell_command", commandPrefix: ["cat", "sh"], decision: "allow", priority: 100 }],
    }),
    ".gemini/commands/bake.toml": `prompt = "${template} {{args}}"`,
  });
  const { terminal, say, will } = chat;
  const command = [chat.program, "--model", "gemini-2.5-flash", "--approval-mode", "auto_edit"];
  terminal.start(command);
  await terminal.shows("Type your message");
  will(failing, { name: "write_file", input: { file_path: "oven.conf", content: "hot" } });
  will({ name: "ask_user", input: question({ type: "choice" }) }, refused);
  await terminal.enter("Set up the oven 烤箱");
  await terminal.shows("Enter a custom value");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.shows("Allow execution");
  await terminal.press("3");
  await terminal.shows("Request cancelled.");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", {
    name: "invoke_agent",
    input: { agent_name: "generalist", prompt: task },
  });
  await say("/bake rye loaves", "The rye is baked.");
  await chat.runOwnCommand();
  await terminal.press("Escape");
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/rewind");
  await terminal.shows("Stay at current position");
  await terminal.press("Up", "Enter", "Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  await terminal.enter("/compress");
  await terminal.shows("compressed from");
  await chat.quit("/quit");
  terminal.start([...command, "--resume", "latest"]);
  await terminal.shows(/Postgres it is.*Type your message/s);
  await say("Go on with the labels", "The labels are printed.");
  await chat.quit("/quit");
  chat.save("gemini", /^\.gemini\/tmp\/[^/]+\/(chats\/|\.project_root)/);
});

test("Kimi Code", async () => {
  const chat = await conversation(kimi, {
    ".kimi-code/skills/bake/SKILL.md": `---\nname: bake\ndescription: Bakes\n---\n${template} $ARGUMENTS\n`,
  });
  const { terminal, say, will } = chat;
  const bash = (command: string) => ({ name: "Bash", input: { command } });
  async function approve() {
    await terminal.shows("Approve once");
    await terminal.press("1");
  }
  terminal.start([chat.program]);
  await terminal.shows("Trust this folder?");
  await terminal.press("Enter");
  await terminal.shows("context:");
  will(bash(failing.shell), { name: "Write", input: { path: "oven.conf", content: "hot" } });
  will({ name: "AskUserQuestion", input: question() }, bash(refused.shell), { say: "The oven is ready." });
  await terminal.enter("Set up the oven 烤箱");
  await approve();
  await terminal.shows("Which oven?");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.press("1");
  await terminal.shows("Reject with feedback");
  await terminal.press("4");
  await terminal.enter("Use pnpm here");
  await terminal.shows("The oven is ready.");
  await chat.steer(bash("sh wait.sh"), "C-s", approve);
  await say("Ask a helper", "A helper is counting.", { name: "Agent", input: { description: "Count", prompt: task } });
  await say("/skill:bake rye loaves", "The rye is baked.");
  await chat.runOwnCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/undo");
  await terminal.shows("Select messages to undo");
  await terminal.press("Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  will({ say: "A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.shows("Compaction complete");
  await chat.quit("/exit");
  terminal.start([chat.program, "--continue"]);
  await terminal.shows("context:");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.shows("Session forked");
  const [, fork] = /Session forked \((.*?)\)/.exec(terminal.screen);
  await chat.quit("/exit");
  terminal.start([chat.program, "--session", fork]);
  await terminal.shows("context:");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/exit");
  chat.save("kimi", /^\.kimi-code\/(session_index\.jsonl|sessions\/wd_.*\/(wire\.jsonl|session_[^/]+\/state\.json))$/);
});
