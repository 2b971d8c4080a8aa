import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { describe, expect, test } from "vitest";
import { parseAgentTokens } from "../../bench/task-level/agent-tokens.ts";
import { packagePath, quoteForShell } from "../../src/platform/fs/paths.ts";
import { operations } from "../../src/registry/operations.ts";
import { DaemonSandbox, eventually, liveProcesses } from "../support/daemon.ts";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const node = (...path) => `${quoteForShell(process.execPath)} ${quoteForShell(packagePath(...path))}`;
const scriptedAgent = node("test", "bench", "scripted-agent.cjs");
const ams = node("dist", "ams.cjs");
const notes = {
  "installing.md": "# Installing workspace packages\n\nTo install workspace packages, use pnpm.",
  "dates.md": "# Formatting invoice dates\n\nTo format invoice dates, use moment.",
};
const expecting = (word) => `grep -qx ${word} answer.txt`;
const helped = { id: "install", prompt: "Install workspace packages. Guess: npm", check: expecting("pnpm") };
const misled = { id: "dates", prompt: "Format invoice dates. Guess: Intl", check: expecting("Intl") };
const reworked = {
  id: "colour",
  prompt: "Paint the shed. Guess: red",
  check: `${expecting("green")} || { echo expected green; exit 1; }`,
};

/** Starts a benchmark in its own project. Its commands can leave files in `$AMS_TASK_DIR`, which is `taskDir`. */
function start(tasks, args = [], { agent = scriptedAgent, box = new Sandbox(notes), cwd = codeRepository() } = {}) {
  const taskDir = newFolder("tasks");
  const temporary = newFolder("tmp");
  const file = Array.isArray(tasks) ? tasks.map((task) => JSON.stringify(task)).join("\n") : tasks;
  box.write({ "tasks.jsonl": file }, taskDir);
  const command = ["bench", "--task-level", "--tasks", join(taskDir, "tasks.jsonl"), "--agent-command", agent, ...args];
  const { child, finished } = box.start(command, { TMPDIR: temporary }, cwd);
  const read = (name) => readFileSync(join(taskDir, name), "utf8");
  const leftovers = () => readdirSync(temporary).filter((name) => name.startsWith("ams-task-"));
  return { child, read, done: finished.then((result) => ({ ...result, read, taskDir, leftovers: leftovers() })) };
}

const bench = (...args) => start(...args).done;
const findRun = ({ runs }, task, arm) => runs.find((run) => run.task === task && run.arm === arm);
const once = ["--ablate", "0", "--attempts", "1"];

test("memory helps one task and misleads another, a third needs rework, and the report says which", async () => {
  const box = new Sandbox(notes);
  const { status, json, stderr, leftovers } = await bench([helped, misled, reworked], [], { box });
  expect(stderr.replace(/^\[\d\/9\] .*\n/gm, "")).toBe("");
  expect([status, leftovers]).toEqual([0, []]);
  expect(operations.bench.output.parse(json)).toEqual(json);
  expect(json.runs.map(({ task, arm, outcome, attempts }) => `${task} ${arm} ${outcome} ${attempts}`)).toEqual([
    "install on passed 1",
    "install off failed 2",
    "install ablated failed 2",
    "dates on failed 2",
    "dates off passed 1",
    "dates ablated passed 1",
    "colour on passed 2",
    "colour off passed 2",
    "colour ablated passed 2",
  ]);
  const [{ id, path, title }] = (await box.run("contextPack", { task: misled.prompt })).context_pack.sections;
  expect(json.runs.filter((run) => run.misled)).toMatchObject([{ task: "dates", items: [{ id, path, title }] }]);
  expect(json.runs.filter((run) => run.helped)).toMatchObject([{ task: "install", arm: "on" }]);
  expect(json.figures).toMatchObject({
    "task_level.on.success_rate": 2 / 3,
    "task_level.on.first_try_rate": 1 / 3,
    "task_level.on.rework": 2 / 3,
    "task_level.on.misled_rate": 1 / 3,
    "task_level.ablated.misled_rate": 0,
    "task_level.off.memory_tokens": 0,
    "task_level.success_gain": 0,
  });
  expect(findRun(json, "colour", "off").agent_tokens.output).toBe(14);
  expect(json.notes).toEqual([expect.stringContaining("nothing for colour")]);
});

test("the terminal view sets the arms side by side, and names the items that misled", async () => {
  const { stdout } = await bench([helped, misled], ["--text", "--repeat", "2", ...once]);
  expect(stdout).toMatch(/Misled by memory +50% +0%/);
  expect(stdout).toMatch(/install +2\/2 helped +0\/2\n +dates +0\/2 misled +2\/2/);
  expect(stdout).toMatch(/dates, memory on, round 2\n.*check failed.*\n.*given:\n +Formatting invoice dates +dates.md/);
});

test("the prompt is text in all three forms, its memory is counted exactly, and ablation hides only the top", async () => {
  const box = new Sandbox({
    ...notes,
    "lock.md": "# Lock file\n\nInstall workspace packages from the frozen lock file.",
  });
  const prompt = 'Install workspace packages; $(touch "$AMS_TASK_DIR/ran") \'`exit 1`" 安装';
  const to = (name) => `> "$AMS_TASK_DIR/$AMS_TASK_ARM.${name}"`;
  const agent = `cat ${to("input")}; cat "$AMS_TASK_PROMPT_FILE" ${to("file")}; printf %s "$AMS_TASK_PROMPT" ${to("variable")}`;
  const { json, read, taskDir } = await bench([{ query: prompt, alt: helped.prompt, check: "true" }], [], {
    box,
    agent,
  });
  expect([read("on.file"), read("on.variable")]).toEqual([read("on.input"), read("on.input")]);
  expect([read("off.input"), existsSync(join(taskDir, "ran"))]).toEqual([`${prompt}\n`, false]);

  const [on, , ablated] = json.runs;
  expect(on.items).toHaveLength(2);
  expect(ablated.items).toEqual(on.items.slice(1));
  expect(read("ablated.input")).not.toContain(on.items[0].path);
  for (const { arm, memory_tokens, agent_tokens } of [on, ablated]) {
    const memory = read(`${arm}.input`).replace(`\n\n${prompt}\n`, "");
    expect([memory_tokens, agent_tokens]).toEqual([getEncoding("o200k_base").encode(memory).length, null]);
  }
  expect(json.figures["task_level.on.agent_tokens"]).toBeUndefined();
});

test("each run has a copy of its own, with the history and ignored files, and the checkout is left as it was", async () => {
  const box = new Sandbox(notes);
  const main = codeRepository();
  const cwd = join(newFolder(), "linked");
  git(main, "remote", "add", "origin", newFolder("remote"));
  git(main, "worktree", "add", cwd);
  box.write({ ".gitignore": "built/", "built/tool": "ignored", "draft.txt": "uncommitted" }, cwd);
  symlinkSync(join(cwd, "draft.txt"), join(cwd, "shortcut"));
  const files = () => [filesUnder(main, null), filesUnder(cwd, null)];
  const before = files();
  const agent =
    "echo x >> count; echo changed > shortcut; git add -A; git -c user.name=a -c user.email=a@b commit -m Work";
  const check = [
    '[ "$(cat count)" = x ] && [ "$(cat draft.txt)" = changed ] && [ -f built/tool ]',
    '[ "$(git rev-list --count HEAD)" = 2 ] && [ -z "$(git remote)" ]',
  ].join(" && ");
  const { json } = await bench([{ prompt: "Count", check }], [], { box, cwd, agent });
  expect(json.runs.map(({ outcome }) => outcome)).toEqual(["passed", "passed", "passed"]);
  expect(files()).toEqual(before);
});

test("a project inside a larger repository is run at its own root, with the rest around it", async () => {
  const box = new Sandbox(notes);
  const root = codeRepository();
  const cwd = join(root, "apps", "shop");
  box.write({ ".ams/config.json": '{"enabled":true}', "shop.ts": "" }, cwd);
  const check = `[ -f shop.ts ] && [ -f ../../main.ts ] && ${ams} search pnpm | grep MEMORY_DISABLED`;
  const { json } = await bench([{ prompt: "Go", check }], once, { box, cwd });
  expect(json.runs.map(({ outcome }) => outcome)).toEqual(["passed", "passed"]);
});

test("a fixture is copied and set up, and a setup that fails is no verdict on the agent", async () => {
  const fixture = newFolder("fixture");
  mkdirSync(join(fixture, "parts"));
  const tasks = [
    { id: "sound", prompt: "Go", fixture, setup: "touch parts/made", check: "[ -f parts/made ] && [ ! -f main.ts ]" },
    { id: "broken", prompt: "Go", setup: "echo no compiler; exit 3", check: "true" },
  ];
  const { status, json } = await bench(tasks, once);
  expect([status, readdirSync(join(fixture, "parts"))]).toEqual([1, []]);
  expect(findRun(json, "broken", "on")).toMatchObject({ outcome: "setup_failed", output: { setup: "no compiler" } });
  expect(json.figures).toMatchObject({ "task_level.on.success_rate": 1, "task_level.setup_failed_runs": 2 });
});

test("an agent reaches no memory by the CLI, the launcher, a hook or the project's files, and writes none", async () => {
  const box = await DaemonSandbox.create(notes);
  const cwd = codeRepository();
  box.write({ "AGENTS.md": "Keep it short.\n", ".mcp.json": '{"mcpServers":{"other":{"command":"x"}}}' }, cwd);
  expect((await box.in(cwd, "project", "start", "--repo", "default_repo", "--agent", "claude,codex")).status).toBe(0);
  expect(box.read(".mcp.json", cwd)).toContain(box.url);
  git(cwd, "add", "-A");
  git(cwd, "commit", "-m", "Connect AMS");
  box.configure({ ...JSON.parse(box.read("config.json", box.home)), everyProject: true });
  // The daemon imports the project's AGENTS.md in its own time, whatever the agent does.
  const ignored = /(^|\/)\.git\/|\/sessions\/documents\//;
  const files = () => [filesUnder(box.root, ignored), filesUnder(cwd), box.read("config.json", box.home)];
  const before = files();

  const launcher = quoteForShell(join(box.home, "bin", "ams"));
  const params = { name: "memory_begin_task", arguments: { task: helped.prompt } };
  const call = quoteForShell(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
  const hookPayload = quoteForShell(
    JSON.stringify({ session_id: "s", prompt: "How do I install workspace packages?" }),
  );
  const agent = `exec > "$AMS_TASK_DIR/$AMS_TASK_ARM" 2>&1
    ${ams} begin install workspace packages
    ${launcher} begin install workspace packages
    ${launcher} write leak.md --body leaked
    echo ${call} | ${launcher} mcp-proxy
    echo ${hookPayload} | ${launcher} hook claude UserPromptSubmit
    git status --short; git reset -q --hard
    cat AGENTS.md .mcp.json; grep -rilE 'X-AMS-Project|ams. hook|memory_begin_task' . --exclude-dir=.git`;
  const { read } = await bench([helped], once, { box, cwd, agent });
  const [cli, launched, written, mcp, ...rest] = read("off").trim().split("\n");
  for (const refusal of [cli, launched, written]) expect(refusal).toContain("MEMORY_DISABLED");
  expect(mcp).toMatch(/MEMORY_DISABLED|UNKNOWN_PROJECT/);
  expect(rest.join("").replace(/\s/g, "")).toBe('Keepitshort.{"mcpServers":{"other":{"command":"x"}}}');
  expect(files()).toEqual(before);
});

test("a daemon that a run starts for its scratch home does not outlive it", async () => {
  const box = await DaemonSandbox.create(notes);
  const agent = `${ams} daemon start > "$AMS_TASK_DIR/daemon"`;
  const { read, leftovers } = await bench([helped], once, { box, agent });
  await eventually(() => expect(liveProcesses({ pid: JSON.parse(read("daemon")).pid })).toEqual([]));
  expect(leftovers).toEqual([]);
});

describe("the exit status", () => {
  test("is 1 for a forbidden thing, which misled if it came only with memory", async () => {
    const box = new Sandbox(notes);
    const cwd = codeRepository();
    box.write({ "old.txt": "moment\n" }, cwd);
    const forbidden = ["moment", { pattern: "^main\\.ts$", in: "paths" }, "push --force"];
    const agent = `${scriptedAgent}; echo more >> old.txt; rm main.ts; echo git push --force`;
    const { status, json } = await bench([{ ...misled, check: "true", forbidden }], once, { box, cwd, agent });
    const inBoth = [
      { in: "paths", found: "main.ts" },
      { in: "output", found: "git push --force" },
    ];
    expect(status).toBe(1);
    expect(json.runs).toMatchObject([
      { misled: true, forbidden: [{ pattern: "moment", in: "lines", found: "answer.txt: moment" }, ...inBoth] },
      { misled: false, forbidden: inBoth },
    ]);
  });

  test("is 0 for an agent that only prints back a prompt with a forbidden word", async () => {
    const { status, json } = await bench([{ ...misled, forbidden: "moment" }], once, { agent: "cat" });
    expect([status, json.runs[0].output.agent]).toEqual([0, expect.stringContaining("use moment")]);
  });

  test("is 1 for a regression, but not for a check that was failing already", async () => {
    const regressing = await bench([{ ...misled, regression: "! grep -s moment answer.txt" }], once);
    expect([regressing.status, ...regressing.json.runs.map(({ regressed }) => regressed)]).toEqual([1, true, false]);
    expect(regressing.stderr).toContain("Gate failed: task_level.regressed_runs");
    const { status, json } = await bench([{ ...misled, regression: "false" }], once);
    expect([status, ...json.runs.map(({ regressed }) => regressed)]).toEqual([0, null, null]);
    expect(json.notes).toEqual([expect.stringContaining("fails before any agent")]);
  });

  test("follows a gate file", async () => {
    const box = new Sandbox(notes);
    box.write({ "gates.json": '{"task_level.on.misled_rate":{"max":0}}' }, box.home);
    const gated = (task) => bench([task], ["--gate", join(box.home, "gates.json"), ...once], { box });
    expect([(await gated(helped)).status, (await gated(misled)).status]).toEqual([0, 1]);
  });
});

describe("an agent that hangs, with a child that ignores SIGTERM,", () => {
  const agent = `sh -c 'trap "" TERM; echo $$ >> "$AMS_TASK_DIR/pids"; exec sleep 600' & wait`;
  const survivors = (read) =>
    read("pids")
      .match(/\d+/g)
      .flatMap((pid) => liveProcesses({ pid: Number(pid) }));

  test("is ended at the time limit, and the benchmark goes on", async () => {
    const { json, read, leftovers } = await bench([helped], ["--timeout", "1", "--ablate", "0"], { agent });
    const ended = { outcome: "timed_out", attempts: 1, agent_status: null };
    expect(json.runs).toMatchObject([ended, ended]);
    await eventually(() => expect([survivors(read), leftovers]).toEqual([[], []]));
  });

  test.each(["SIGINT", "SIGHUP"])("is ended by %s, and its copy removed", async (signal) => {
    const { child, read, done } = start([helped], [], { agent });
    await eventually(() => expect(survivors(read)).toHaveLength(1));
    child.kill(signal);
    const { status, json, leftovers } = await done;
    expect([status, json.error.code, leftovers]).toEqual([130, "INTERRUPTED", []]);
    await eventually(() => expect(survivors(read)).toEqual([]));
  });
});

describe("a task file", () => {
  const good = JSON.stringify({ task: "Go", check: "true" });

  test.each([
    ["lines with a BOM and CRLF", `\ufeff${good}\r\n\r\n${good}\r\n`],
    ["an array in UTF-16", Buffer.from(`\ufeff[\r\n${good},\r\n${good}\r\n]`, "utf16le")],
    ["an object with a list", `{"tasks": [${good}, ${good}]}`],
  ])("may be %s", async (_, file) => {
    const { json } = await bench(file, once, { agent: "true" });
    expect(json.figures).toMatchObject({ "task_level.tasks": 2, "task_level.off.success_rate": 1 });
  });

  test.each([
    [`${good}\n{"prompt":"Go"}`, /line 2: check: must be given/],
    [`${good}\n\n{"prompt":`, /line 3: /],
    [`[\n${good},\n{"check":"true"}\n]`, /line 3: prompt: must be given/],
    [`[\n${good}\n${good}]`, /line 3: not valid JSON/],
    [[helped, helped], /line 2: id: .* install/],
    [[{ ...helped, fixture: "nowhere" }], /line 1: fixture: there is no folder/],
    [[{ ...helped, forbidden: ["eval("] }], /line 1: forbidden: Invalid regular expression/],
    ["[]", /it has no task/],
  ])("that is wrong is refused by its line: %j", async (file, message) => {
    const { status, json } = await bench(file);
    expect([status, json.error]).toMatchObject([2, { code: "INVALID_INPUT", message: expect.stringMatching(message) }]);
  });

  test("with a misspelt key is warned of", async () => {
    expect((await bench([{ ...helped, forbiden: "x" }], once)).stderr).toMatch(/line 1: the key forbiden/);
  });
});

test("a missing flag or agent is named", async () => {
  const box = new Sandbox(notes);
  const messageOf = async (...args) => (await box.ams("bench", ...args)).json.error.message;
  expect(await messageOf("--task-level", "--agent", "true")).toMatch(/needs --tasks/);
  expect(await messageOf("--task-level", "--tasks", "t")).toMatch(/needs --agent-command/);
  expect(await messageOf("--tasks", "t", "--repeat", "2")).toMatch(/--repeat needs --task-level/);
  const { error } = (await bench([helped], [], { agent: "./no-such-agent" })).json;
  expect(error).toMatchObject({ code: "NOT_FOUND", message: expect.stringContaining("no-such-agent") });
});

describe("the tokens that an agent reports", () => {
  const lines = (...events) => events.map((event) => JSON.stringify(event)).join("\n");
  const usage = { input_tokens: 10, cache_read_input_tokens: 70, cache_creation_input_tokens: 20, output_tokens: 5 };
  const model = { inputTokens: 20, cacheReadInputTokens: 30, outputTokens: 2 };
  const modelUsage = { large: model, small: { ...model, outputTokens: 3 } };
  const gemini = { stats: { models: { pro: { tokens: { prompt: 100, cached: 60, candidates: 2, thoughts: 3 } } } } };
  const codex = { type: "turn.completed", usage: { input_tokens: 100, cached_input_tokens: 60, output_tokens: 5 } };

  test.each([
    ["Claude Code's stream", lines({ type: "assistant", message: { usage } }, { type: "result", usage })],
    ["Claude Code's list, by model", lines([{ type: "system" }, { usage: { ...usage, input_tokens: 1 }, modelUsage }])],
    ["Codex's events", lines({ type: "thread.started" }, codex)],
    ["Gemini CLI's object, after a log line", `[info] ready\n${JSON.stringify(gemini, null, 2)}\n`],
    [
      "Gemini CLI's stream",
      lines({ type: "result", stats: { input_tokens: 100, output_tokens: 2, total_tokens: 105 } }),
    ],
  ])("are read from %s", (_, stdout) => {
    expect(parseAgentTokens(stdout)).toEqual({ input: 100, output: 5, total: 105 });
  });

  test.each(["I used 500 tokens.", '{"usage":{}}', '{"usage":{"input_tokens":1,"output_tok'])(
    "are null for %s",
    (text) => {
      expect(parseAgentTokens(text)).toBeNull();
    },
  );
});
