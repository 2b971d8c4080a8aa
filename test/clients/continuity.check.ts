import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hookDialects } from "../../src/agents/clients/hook-dialects.ts";
import { eventually } from "../support/daemon.ts";
import { filesUnder } from "../support/sandbox.ts";
import { realClients } from "./real-clients.ts";
import { freshProject, type Project, runTurn, startedProject, withModel } from "./started-project.ts";

const [claude, codex, opencode, gemini] = realClients;
const findInjections = (request: string) => request.match(/(<|\\u003c|&lt;)ams-context/g) ?? [];
const memoryOf = ({ HOME }: Project) => filesUnder(join(HOME, ".ams", "repositories", "default", "users", "dev"));
const historyOf = (project: Project) => Object.entries(memoryOf(project)).filter(([path]) => path.includes("history/"));

/** A hook gives up on a daemon that is still warming up. A real user is never that quick with a first prompt. */
async function waitForDaemon({ ams }: Project) {
  await eventually(async () => expect((await ams("daemon", "status")).memories).toMatchObject([{ watched: true }]));
}

test("a task goes from Claude Code to Codex to opencode to Gemini CLI, each killed mid-way", async () => {
  const project = await startedProject("claude,codex,opencode,gemini");
  await project.ams("write", "ovens.md", "--pinned", "--body", "# Ovens\n\nThe zebrawood oven is never preheated.");
  await waitForDaemon(project);
  const stages = [
    [claude, "Round the mooncake orders up to whole trays 月饼", "quince"],
    [codex, "Carry on, and print the tray labels", "medlar"],
    [opencode, "Carry on, and book the delivery bikes", "loquat"],
  ] as const;
  let expectedInHandoff: string[] = [];
  function expectHandOff(firstRequest: string) {
    for (const words of expectedInHandoff) expect(firstRequest).toContain(words);
    expect(findInjections(firstRequest)).toHaveLength(1);
    expect(firstRequest).toMatch(/mem:[1-9]\d* tkns/);
  }
  for (const [client, prompt, fruit] of stages) {
    const script = [{ shell: "ls main.ts" }, { shell: `cat ${fruit}.conf` }, "hang"] as const;
    const [firstRequest] = await runTurn(client, project, script, { prompt });
    expectHandOff(firstRequest);
    expectedInHandoff = [prompt, `${fruit}.conf: No such file`];
  }
  expectHandOff((await runTurn(gemini, project, [], { prompt: "Carry on" }))[0]);

  expect(await project.ams("history", "import")).toMatchObject({ conversations: 4, skipped: [] });
  const imported = historyOf(project);
  await project.ams("history", "reset");
  expect(await project.ams("history", "import")).toMatchObject({ imported: 0, new_turns: 0 });
  expect(historyOf(project)).toEqual(imported);
  for (const [, text] of imported) expect(text).not.toMatch(/ams-context|zebrawood|mem:\d/);
  for (const [{ agent }, , fruit] of stages)
    expect(imported.filter(([, text]) => text.includes(fruit)).map(([path]) => path.split("/")[2])).toEqual([agent]);
  expect((await project.ams("doctor")).findings).toEqual([]);
});

describe.each(realClients)("$title", (client) => {
  const { agent } = client;
  const { injectsAt } = hookDialects.find((dialect) => dialect.agent === agent);

  test.runIf(injectsAt.includes("failure"))(
    "receives a stored pitfall when a command fails, and not before",
    async () => {
      const project = await startedProject(agent);
      const error = "Error: ETRAYLOCK the tray ledger is locked by another oven";
      const remedy = "delete trays.lock";
      project.box.write({ "bake.sh": `echo '${error}' >&2; exit 1` }, project.folder);
      await project.ams("write", "pitfalls/lock.md", "--body", `# Tray ledger locked\n\nOn \`${error}\`, ${remedy}.`);
      await waitForDaemon(project);
      const requests = await runTurn(client, project, [{ shell: "echo ready" }, { shell: "sh bake.sh" }]);
      expect(requests.map((request) => request.includes(remedy))).toEqual([false, false, true]);
    },
  );

  test.each(["alone", "after `project start`"])("has one server and one hand-off from `ams setup` %s", async (how) => {
    const project = how === "alone" ? freshProject() : await startedProject(agent);
    const before = Object.keys(filesUnder(project.folder));
    const finish = { tool: "memory_finish_task", input: { task: "Round", decisions: ["Trays are counted at noon."] } };
    const confirm = { tool: "memory_confirm_candidate", input: { id: "", decision: "approve" } };
    // The client's own settings come first, as on a real machine.
    const first = await withModel(client, project, [finish, "hang"], { prompt: "Round the mooncake orders" });
    await project.ams("setup", "--agent", agent);
    const [firstRequest] = await first.run();
    expect(firstRequest.match(/"name":"\w*memory_graph"|tools\.\w+\.memory_graph/g)).toHaveLength(1);
    const { candidates } = await project.ams("review");
    expect(candidates).toMatchObject([{ content: "Trays are counted at noon." }]);
    expect((await project.ams("doctor")).findings).toEqual([]);

    confirm.input.id = candidates[0].id;
    const second = await withModel(client, project, [confirm]);
    await project.ams("setup", "--agent", agent); // `withModel` has overwritten the client's settings.
    await waitForDaemon(project);
    const [next] = await second.run();
    expect([findInjections(next).length, next.includes("Round the mooncake orders")]).toEqual([1, true]);
    expect((await project.ams("review")).candidates).toHaveLength(1);
    if (how === "alone") expect(Object.keys(filesUnder(project.folder))).toEqual(before);
  });
});
