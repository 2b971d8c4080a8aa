import { expect, test } from "vitest";
import { Project } from "./project.ts";

const settings = ".gemini/settings.json";

test("a project gets no list of allowed tools that would cancel the user's own", async () => {
  const project = new Project();
  const allowed = async () => {
    await project.install("gemini");
    return project.config(settings).tools?.allowed;
  };
  expect(await allowed()).toContain("mcp_ams_memory_search");
  project.write({ [settings]: { tools: { allowed: ["run_shell_command(git)"] } } }, project.home);
  expect(await allowed()).toBeUndefined();
  project.write({ [settings]: { tools: { allowed: ["read_file"] } } });
  expect(await allowed()).toEqual(expect.arrayContaining(["read_file", "mcp_ams_memory_search"]));
});
