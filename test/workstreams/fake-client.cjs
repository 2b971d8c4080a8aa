// Plays Claude Code, Codex or Kimi Code, by the name that it is called: it keeps a session as that client does, and
// prints what it was given as one line of JSON. FAKE_CHAT says what happens in the chat.
const { execSync } = require("node:child_process");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");

const agent = basename(process.argv[1]);
const args = process.argv.slice(2);
const cwd = process.cwd();
const { ask, answer = "Done.", status = 0, waits, dies, skipsFile } = JSON.parse(process.env.FAKE_CHAT ?? "{}");
const flagValue = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
const valueWithPrefix = (start) => args.find((arg) => arg.startsWith(start))?.slice(start.length);
const resumed = flagValue("--resume") ?? flagValue("resume") ?? flagValue("--session");
const id = resumed ?? flagValue("--session-id") ?? crypto.randomUUID();
const timestamp = new Date().toISOString();

function append(name, ...rows) {
  const path = join(process.env.HOME, name);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.appendFileSync(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

/** Each function writes one turn, and returns the text that AMS added to the prompt. */
const chats = {
  claude() {
    const plugin = valueWithPrefix("--plugin-dir=");
    const hooks = plugin && JSON.parse(fs.readFileSync(join(plugin, "hooks", "hooks.json"))).hooks;
    const input = JSON.stringify({ session_id: id, hook_event_name: "UserPromptSubmit" });
    const fire = () => execSync(hooks.UserPromptSubmit[0].hooks[0].command, { input, encoding: "utf8" });
    const printed = hooks && fire() + fire();
    const row = (type, content) => ({
      type,
      message: { role: type, content },
      uuid: crypto.randomUUID(),
      timestamp,
      cwd,
      sessionId: id,
    });
    append(
      `.claude/projects/${cwd.replace(/[^a-z\d]/gi, "-")}/${id}.jsonl`,
      row("user", ask),
      row("assistant", [{ type: "text", text: answer }]),
    );
    return printed ? JSON.parse(printed).hookSpecificOutput.additionalContext : undefined;
  },
  codex() {
    const instructions = resumed ? undefined : JSON.parse(valueWithPrefix("developer_instructions=") ?? '""');
    const file = /read the file (".*")/.exec(instructions ?? "")?.[1];
    const output = file && !skipsFile ? fs.readFileSync(JSON.parse(file), "utf8") : undefined;
    const read = { timestamp, type: "response_item", payload: { type: "function_call_output", call_id: "1", output } };
    const message = (role, text) => ({
      timestamp,
      type: "response_item",
      payload: { type: "message", role, content: [{ type: "input_text", text }] },
    });
    const event = (type, message) => ({ timestamp, type: "event_msg", payload: { type, message } });
    append(
      `.codex/sessions/2026/03/10/rollout-2026-03-10T12-00-00-${id}.jsonl`,
      ...(resumed
        ? []
        : [{ timestamp, type: "session_meta", payload: { id, cwd, timestamp } }, message("developer", instructions)]),
      ...[message("user", ask), event("user_message", ask), ...(output ? [read] : [])],
      ...[event("agent_message", answer), message("assistant", answer)],
    );
    return output;
  },
  kimi() {
    const home = `.kimi-code/sessions/wd_shop/${id}`;
    const time = Date.now();
    if (!resumed) append(`${home}/state.json`, { workDir: cwd, createdAt: timestamp });
    append(
      `${home}/agents/main/wire.jsonl`,
      { type: "context.append_message", time, message: { role: "user", content: [{ type: "text", text: ask }] } },
      {
        type: "context.append_loop_event",
        time,
        event: { type: "content.part", part: { type: "text", text: answer } },
      },
    );
  },
};

const injected = ask && chats[agent]();
if (waits) {
  let interrupts = 0;
  process.on("SIGINT", () => {
    interrupts++;
    setTimeout(() => process.exit(40 + interrupts), 300);
  });
  setTimeout(() => process.exit(99), 60_000);
}
const isTerminal = process.stdin.isTTY === true && process.stdout.isTTY === true;
console.log(JSON.stringify({ agent, args, cwd, id, resumed, injected, isTerminal, pid: process.pid }));
if (dies) process.kill(process.pid, dies);
process.exitCode = status;
