import { expect, test } from "vitest";
import { opencode2, realClients } from "./real-clients.ts";
import { runTurn, startedProject } from "./started-project.ts";

// When headless, opencode 2 leaves AMS's question unanswered until it times out.
const clientsThatAnswer = realClients.filter((client) => client !== opencode2);

test.each(clientsThatAnswer)("$title, with nobody there to ask, cannot approve a shared rule", async (client) => {
  const project = await startedProject(client.agent);
  const { id } = await project.ams("remember", "Trays are counted at noon.", "--path", "shared/memory/trays.md");
  const confirm = { tool: "memory_confirm_candidate", input: { id, decision: "approve" } };
  const prompts = await runTurn(client, project, [confirm], { permitted: confirm.tool });
  expect(prompts.at(-1)).toContain("PERSON_REQUIRED");
  expect((await project.ams("review")).pending).toBe(1);
});
