import { expect, test } from "vitest";
import { git } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";
import { lookAlikes } from "../text/secret-corpus.ts";

test("a text that was accepted is not taken for a secret beside the ids and hashes of its file", async () => {
  const box = new Sandbox();
  const endings = [
    "Rotate the API key",
    "Ask for the password:",
    "Never log the token",
    "The secret is",
    "记得换密钥：",
  ];
  const decisions = [...lookAlikes(1), ...endings, "Set the password:\nOtherwise2024 fails"];
  const { candidates } = await box.run("addSession", { task: "Rotate the api key", decisions });
  for (const { id, content } of candidates) if (endings.includes(content)) await box.run("approve", { id });
  await box.run("search", { query: "the api key is", phase: "P1", task_id: crypto.randomUUID() });
  expect(await box.ams("remember", "Use a new password")).toMatchObject({ status: 0, stderr: "" });
  expect(git(box.root, "status", "--porcelain")).toBe("");
  expect(JSON.stringify(await box.run("health"))).not.toContain("looks like");
});
