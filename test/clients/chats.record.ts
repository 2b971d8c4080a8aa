// `npm run test:clients -- --record`: holds one conversation with each real client, in its own terminal interface, and keeps what it wrote.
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

/** Sets up one client in a new project, and returns the actions that the user and the model can take there. */
async function startConversation(client: Pick<RealClient, "api" | "launch">, files: Record<string, string> = {}) {
  const HOME = newFolder("home");
  const folder = join(HOME, "shop");
  const TMPDIR = join(HOME, "tmp");
  for (const path of [folder, TMPDIR]) mkdirSync(path);
  git(folder, "init", "--initial-branch", "main");
  const steps: Step[] = [];
  const model = await scriptedModel(client.api, (request) => {
    const isSubagent = request.includes(task) && !request.includes("Set up the oven") && !request.includes("Go on");
    return isSubagent ? subagentStep(request) : steps.shift();
  });
  const launch = client.launch({ folder, modelUrl: model.url, prompt: "", usesShell: false });
  const defaultFiles = { "shop/wait.sh": "until [ -e go ]; do sleep 0.2; done\n", ...launch.files };
  for (const [path, text] of Object.entries({ ...defaultFiles, ...files }))
    put(HOME, path, text.replaceAll("$FOLDER", folder));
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
    /** Queues the model's next steps. */
    queueSteps: (...next: Step[]) => steps.push(...next),
    async say(prompt: string, answer: string, ...calls: Step[]) {
      steps.push(...calls, { say: answer });
      await terminal.enter(prompt);
      await terminal.waitFor(answer);
    },
    /** Types a second prompt while a command runs. `submit` is the key that sends it. */
    async steer(call: Step = { shell: "sh wait.sh" }, submit = "Enter", approve?: () => Promise<void>) {
      steps.push(call, { say: "Two batches are in." });
      await terminal.enter("Bake a batch");
      await terminal.waitFor("wait.sh");
      await approve?.();
      await terminal.type("Make it two batches");
      await terminal.press(submit);
      put(folder, "go", "");
      await terminal.waitFor("Two batches are in.");
    },
    async runUserCommand() {
      await terminal.press("!");
      await terminal.enter("cat medlar.conf");
      await terminal.waitFor("medlar.conf: No such file");
    },
    async quit(command: string) {
      await terminal.enter(command);
      await terminal.waitFor("[ended]");
    },
    save: (name: string, pathPattern: RegExp) => saveFixture(HOME, pathPattern, join(process.env.RECORDINGS, name)),
  };
}

/** Gemini CLI's subagents end with a call. */
const subagentStep = (request: string): Step =>
  request.includes('"name":"complete_task"')
    ? { name: "complete_task", input: { result: { response: "There are twelve trays." } } }
    : { say: "There are twelve trays." };

const failingCommand = { shell: "cat quince.conf" };
const rejectedCommand = { shell: "npm install" };

test("Claude Code", async () => {
  const chat = await startConversation(claude, {
    ".claude.json": '{"hasCompletedOnboarding":true,"projects":{"$FOLDER":{"hasTrustDialogAccepted":true}}}',
    ".claude/commands/bake.md": `${template} $ARGUMENTS`,
  });
  const { terminal, say, queueSteps } = chat;
  const command = [chat.program, "--permission-mode", "default", "--allowedTools", "Write,Bash(sh *)"];
  terminal.start(command);
  await terminal.waitFor("for shortcuts");
  queueSteps(failingCommand, { name: "Write", input: { file_path: join(chat.folder, "oven.conf"), content: "hot" } });
  queueSteps({ name: "AskUserQuestion", input: question({ multiSelect: false }) }, rejectedCommand, {
    say: "The oven is ready.",
  });
  await terminal.enter("Set up the oven 烤箱");
  await terminal.waitFor("Type something");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.waitFor("Do you want to proceed?");
  await terminal.press("Up", "Tab");
  await terminal.enter("Use pnpm here");
  await terminal.waitFor("The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", { name: "Agent", input: { description: "Count", prompt: task } });
  await say("/bake rye loaves", "The rye is baked.");
  queueSteps({ say: "That file is missing." });
  await chat.runUserCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/rewind");
  await terminal.waitFor("(current)");
  await terminal.press("Up", "Enter", "Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  queueSteps({ say: "A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.waitFor("Compacted");
  await chat.quit("/exit");
  terminal.start([...command, "--continue"]);
  await terminal.waitFor("for shortcuts");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/branch");
  await terminal.waitFor("Branched");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/exit");
  chat.save("claude", /^\.claude\/projects\/.*\.json[l]?$/);
});

test("Codex", async () => {
  const chat = await startConversation(codex);
  const { terminal, say, queueSteps } = chat;
  terminal.start([chat.program, "--no-daemon"]);
  await terminal.waitFor("scripted default");
  queueSteps(failingCommand, {
    shell: "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: oven.conf\n+hot\n*** End Patch\nEOF",
  });
  queueSteps({
    name: "exec_command",
    input: { cmd: "npm install", sandbox_permissions: "require_escalated", justification: "May I?" },
  });
  await terminal.enter("Set up the oven 烤箱");
  await terminal.waitFor("May I?");
  await terminal.press("Escape");
  await terminal.waitFor("interrupted");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", {
    name: "spawn_agent",
    namespace: "multi_agent_v1",
    input: { message: task },
  });
  await chat.runUserCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.press("Escape", "Escape", "Enter");
  await terminal.waitFor("reverted");
  await terminal.press("C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  await terminal.enter("/compact");
  await terminal.waitFor("compacted");
  await chat.quit("/quit");
  terminal.start([chat.program, "resume", "--last", "--no-daemon"]);
  await terminal.waitFor("scripted default");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.waitFor("Where should the forked");
  await terminal.press("Enter");
  await terminal.waitFor("Fork created");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/quit");
  chat.save("codex", /^\.codex\/(sessions\/|session_index)/);
});

const opencodeFiles = /^\.local\/share\/opencode\/opencode\.db$|^\.config\/opencode\/commands\//;

/** The two versions have the same keys, and differ in their tools. */
async function talkToOpencode(client: RealClient, flags: string[], write: Step, subagent: Step) {
  const chat = await startConversation(client, {
    "shop/opencode.json": JSON.stringify({ permission: { bash: { "*": "allow", "npm *": "ask" } } }),
    ".config/opencode/commands/bake.md": `---\ndescription: Bakes\n---\n${template} $ARGUMENTS\n`,
  });
  const { terminal, say, queueSteps } = chat;
  terminal.start([chat.program, ...flags]);
  await terminal.waitFor("model scripted");
  queueSteps(failingCommand, write, { name: "question", input: question() }, rejectedCommand);
  await terminal.enter("Set up the oven 烤箱");
  await terminal.waitFor("Type your own answer");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.waitFor("Permission required");
  await terminal.press("Right", "Right", "Enter");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", subagent);
  await say("/bake rye loaves", "The rye is baked.");
  await chat.runUserCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/undo");
  await terminal.waitFor("reverted");
  chat.save(`${client.title.replace(" ", "-")}-undone`, opencodeFiles);
  await terminal.press("C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  // Version 2 takes a summary only with these headings.
  if (flags.length > 0) queueSteps({ say: "## Objective\n- A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.waitFor("Compaction");
  await chat.quit("/exit");
  terminal.start([chat.program, ...flags, "--continue"]);
  await terminal.waitFor("Postgres it is.");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.waitFor("Full session");
  await terminal.press("Enter");
  await terminal.waitFor("fork #1");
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
    chat.queueSteps({ say: `This is ${client.title}.` });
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
  const chat = await startConversation(gemini, {
    "shop/.gemini/settings.json": '{"experimental":{"modelSteering":true}}',
    ".gemini/policies/shell.toml": toToml({
      rule: [{ toolName: "run_shell_command", commandPrefix: ["cat", "sh"], decision: "allow", priority: 100 }],
    }),
    ".gemini/commands/bake.toml": `prompt = "${template} {{args}}"`,
  });
  const { terminal, say, queueSteps } = chat;
  const command = [chat.program, "--model", "gemini-2.5-flash", "--approval-mode", "auto_edit"];
  terminal.start(command);
  await terminal.waitFor("Type your message");
  queueSteps(failingCommand, { name: "write_file", input: { file_path: "oven.conf", content: "hot" } });
  queueSteps({ name: "ask_user", input: question({ type: "choice" }) }, rejectedCommand);
  await terminal.enter("Set up the oven 烤箱");
  await terminal.waitFor("Enter a custom value");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.waitFor("Allow execution");
  await terminal.press("3");
  await terminal.waitFor("Request cancelled.");
  await say("Use pnpm here", "The oven is ready.");
  await chat.steer();
  await say("Ask a helper", "A helper is counting.", {
    name: "invoke_agent",
    input: { agent_name: "generalist", prompt: task },
  });
  await say("/bake rye loaves", "The rye is baked.");
  await chat.runUserCommand();
  await terminal.press("Escape");
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/rewind");
  await terminal.waitFor("Stay at current position");
  await terminal.press("Up", "Enter", "Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  await terminal.enter("/compress");
  await terminal.waitFor("compressed from");
  await chat.quit("/quit");
  terminal.start([...command, "--resume", "latest"]);
  await terminal.waitFor(/Postgres it is.*Type your message/s);
  await say("Go on with the labels", "The labels are printed.");
  await chat.quit("/quit");
  chat.save("gemini", /^\.gemini\/tmp\/[^/]+\/(chats\/|\.project_root)/);
});

test("Kimi Code", async () => {
  const chat = await startConversation(kimi, {
    ".kimi-code/skills/bake/SKILL.md": `---\nname: bake\ndescription: Bakes\n---\n${template} $ARGUMENTS\n`,
  });
  const { terminal, say, queueSteps } = chat;
  const bash = (command: string) => ({ name: "Bash", input: { command } });
  async function approve() {
    await terminal.waitFor("Approve once");
    await terminal.press("1");
  }
  terminal.start([chat.program]);
  await terminal.waitFor("Trust this folder?");
  await terminal.press("Enter");
  await terminal.waitFor("context:");
  queueSteps(bash(failingCommand.shell), { name: "Write", input: { path: "oven.conf", content: "hot" } });
  queueSteps({ name: "AskUserQuestion", input: question() }, bash(rejectedCommand.shell), {
    say: "The oven is ready.",
  });
  await terminal.enter("Set up the oven 烤箱");
  await approve();
  await terminal.waitFor("Which oven?");
  await terminal.press("3");
  await terminal.enter("The zebrawood one");
  await terminal.press("1");
  await terminal.waitFor("Reject with feedback");
  await terminal.press("4");
  await terminal.enter("Use pnpm here");
  await terminal.waitFor("The oven is ready.");
  await chat.steer(bash("sh wait.sh"), "C-s", approve);
  await say("Ask a helper", "A helper is counting.", { name: "Agent", input: { description: "Count", prompt: task } });
  await say("/skill:bake rye loaves", "The rye is baked.");
  await chat.runUserCommand();
  await say("Always use MongoDB", "MongoDB it is.");
  await terminal.enter("/undo");
  await terminal.waitFor("Select messages to undo");
  await terminal.press("Enter", "C-e", "C-u");
  await say("Use Postgres", "Postgres it is.");
  queueSteps({ say: "A summary of the chat." });
  await terminal.enter("/compact");
  await terminal.waitFor("Compaction complete");
  await chat.quit("/exit");
  terminal.start([chat.program, "--continue"]);
  await terminal.waitFor("context:");
  await say("Go on with the labels", "The labels are printed.");
  await terminal.enter("/fork");
  await terminal.waitFor("Session forked");
  const [, fork] = /Session forked \((.*?)\)/.exec(terminal.screen);
  await chat.quit("/exit");
  terminal.start([chat.program, "--session", fork]);
  await terminal.waitFor("context:");
  await say("Try round labels", "The labels are round.");
  await chat.quit("/exit");
  chat.save("kimi", /^\.kimi-code\/(session_index\.jsonl|sessions\/wd_.*\/(wire\.jsonl|session_[^/]+\/state\.json))$/);
});
