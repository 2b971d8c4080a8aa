import { describe, expect, test } from "vitest";
import { realClients } from "./real-clients.ts";
import { runTurn, startedProject } from "./started-project.ts";

const fact = "Mooncake orders are rounded up to whole trays of twelve";

describe.each(realClients)("$title", (client) => {
  const { agent, handWritten } = client;

  test("reads the instructions, receives a stored fact and records the task, all without asking", async () => {
    const project = await startedProject(agent);
    await project.ams("write", "orders.md", "--body", `# Mooncake orders\n\n${fact}.`);
    const [firstRequest, afterBegin] = await runTurn(client, project, [
      { tool: "memory_begin_task", input: { task: "How are mooncake orders rounded?" } },
      { tool: "memory_finish_task", input: { task: "Round the orders", decisions: ["Trays are counted at noon."] } },
    ]);
    expect(firstRequest.match(/never approve unasked/g)).toHaveLength(1);
    expect(firstRequest).not.toContain(fact);
    expect(afterBegin).toContain(fact);
    expect((await project.ams("review")).candidates).toMatchObject([{ content: "Trays are counted at noon." }]);
    expect((await project.ams("doctor")).findings).toEqual([]);
  });

  test("approves a candidate only with the user's permission, in a project with settings of its own", async () => {
    const project = await startedProject(agent, handWritten);
    const { candidates } = await project.ams("session", "add", JSON.stringify({ task: "Orders", decisions: [fact] }));
    const confirm = { tool: "memory_confirm_candidate", input: { id: candidates[0].id, decision: "approve" } };
    const countPending = async () => (await project.ams("review")).candidates.length;
    await runTurn(client, project, [confirm]);
    expect(await countPending()).toBe(1);
    await runTurn(client, project, [confirm], { permitted: confirm.tool });
    expect(await countPending()).toBe(0);
  });
});
