import { describe, expect, test } from "vitest";
import { eventually } from "../support/daemon.ts";
import { minutesAgo, projectWithDaemon } from "../support/hooks.ts";
import { filesUnder } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

const notes = {
  "decisions/trays.md": "# Mooncake trays\n\nMooncake orders are rounded up to whole trays of twelve.",
  "decisions/boxes.md": "---\nstatus: superseded\n---\n# Mooncake boxes\n\nMooncake orders are rounded to whole boxes.",
  "pitfalls/broker.md":
    "# The broker is not up\n\n`ECONNREFUSED broker:5672` means: run `make broker` before the tests.",
  "pitfalls/encoding.md": "# 对账单乱码\n\n导出的对账单在表格软件里乱码，是因为文件开头少了字节序标记。",
  "conventions.md": "# Conventions\n\nKeep each function short, and add a test for each file that you change.",
};
const trace = Array.from({ length: 12 }, (_, n) => `    at step${n} (node:internal/process/task_queues:${n}:5)`);
const failure = {
  call: { name: "Bash", input: { command: "npm test" } },
  text: ["> shop@1.0.0 test", "Error: connect ECONNREFUSED broker:5672", ...trace].join("\n"),
};

describe.each(["off", "english"])("with the model %s", (AMS_MODEL) => {
  test("a prompt or a failure recalls the clearly relevant items, once in a chat, and most recall nothing", async () => {
    const { sendHookEvent, run } = await projectWithDaemon({ notes, env: { AMS_MODEL } });
    const ask = (text, session = "chat") => sendHookEvent(session, "prompt", { text });
    for (const text of ["thanks", "run the tests", "make the header a little wider", "把这个按钮改成蓝色的"])
      expect(await ask(text)).toBeUndefined();
    const question = "How are mooncake orders rounded to trays?";
    const context = await ask(question);
    expect(context).toMatch(
      /From memory\n- Mooncake trays: .*twelve\. \(decision, .*decisions\/trays\.md\)\n\nmem:\d+/,
    );
    expect(await ask(question)).toBeUndefined();
    expect(await ask(question, "another")).toBe(context);
    expect(await ask("导出的对账单为什么乱码")).toContain("字节序标记");
    expect(await sendHookEvent("chat", "failure", failure)).toContain("make broker");
    expect(
      await sendHookEvent("chat", "failure", { ...failure, text: "SyntaxError: Unexpected token" }),
    ).toBeUndefined();

    const { recalls } = await run("recalls");
    expect(recalls.map(({ moment }) => moment)).toEqual(["failure", "prompt", "prompt", "prompt"]);
    expect(recalls.at(-1)).toMatchObject({ trigger: question, text: context });
    expect(recalls.at(-1).items).toMatchObject([
      { path: "decisions/trays.md", why: expect.stringMatching(/\d times/) },
    ]);
  });
});

test("a failure finds the chat that met it before, but never the chat's own turns", async () => {
  const { box, cwd, sendHookEvent } = await projectWithDaemon({ config: { handoff: { auto: false } } });
  const earlier = new LiveChat(box, cwd, { began: minutesAgo(600) })
    .ask("Get the suite green")
    .call("Bash", failure.call.input, failure.text, true)
    .answer("It needed `make broker` first.");
  await sendHookEvent(earlier.id, "end", { agent: "claude" });
  await eventually(async () => expect(await box.found("ECONNREFUSED")).toHaveLength(1));
  expect(await sendHookEvent(earlier.id, "failure", { agent: "claude", ...failure })).toBeUndefined();
  expect(await sendHookEvent("later", "failure", failure)).toMatch(/ECONNREFUSED.*history\/claude\/.*, lines \d+-\d+/);
});

test("recall's query passes the capture policy and the secret scan, and recall can be switched off", async () => {
  const { box, cwd, sendHookEvent, run } = await projectWithDaemon({ notes, config: { ignorePaths: ["vault/"] } });
  const text = "mooncake orders rounded up to whole trays? 数据库密码是 fakepw9911 <private>my salary</private>";
  expect(await sendHookEvent("a", "prompt", { text })).toContain("twelve");
  expect(
    await sendHookEvent("a", "failure", { ...failure, call: { name: "Bash", input: { command: "vault/run" } } }),
  ).toBeUndefined();
  expect(
    await sendHookEvent("a", "failure", { ...failure, call: { name: "Bash", input: { command: "ams sync" } } }),
  ).toBeUndefined();
  expect(Object.values(filesUnder(box.home)).join()).not.toMatch(/fakepw9911|my salary/);

  expect((await box.in(cwd, "recalls", "--off", "--text")).stdout).toMatch(/trays\.md because its words.*is off/s);
  expect(await sendHookEvent("b", "prompt", { text })).toBeUndefined();
  expect(await run("recalls", { on: true })).toMatchObject({ enabled: true });
  expect(await sendHookEvent("b", "prompt", { text })).toContain("twelve");
  await run("projectDisable");
  expect(await sendHookEvent("c", "prompt", { text })).toBeUndefined();
});
