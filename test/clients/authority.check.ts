import { expect, test } from "vitest";
import { opencode2, realClients } from "./real-clients.ts";
import { startedProject, turn } from "./started-project.ts";

// Headless, opencode 2 leaves the question open until AMS gives up on it.
const answering = realClients.filter((client) => client !== opencode2);

test.each(answering)("$title, with nobody there to ask, cannot approve a shared rule", async (client) => {
  const project = await startedProject(client.agent);
  const { id } = await project.ams("remember", "Trays are counted at noon.", "--path", "shared/memory/trays.md");
  const confirm = { tool: "memory_confirm_candidate", input: { id, decision: "approve" } };
  const prompts = await turn(client, project, [confirm], { permitted: confirm.tool });
  expect(prompts.at(-1)).toContain("PERSON_REQUIRED");
  expect((await project.ams("review")).pending).toBe(1);
});
