import { expect, test } from "vitest";
import { newFolder } from "../support/git.ts";
import { installedPath } from "./real-clients.ts";
import { runProgram, startedProject } from "./started-project.ts";

// The suite's other scenarios call its own fixture tools and prompts, or need resources, logging or sessions.
const scenarios = ["server-initialize", "ping", "tools-list", "prompts-list", "dns-rebinding-protection"];

test.each(scenarios)("MCP conformance: %s", async (scenario) => {
  const { ams } = await startedProject("cursor");
  const { url } = await ams("install-agent", "--print");
  const HOME = newFolder("home");
  const command = [installedPath(".bin", "conformance"), "server", "--url", url, "--scenario", scenario];
  const { status, output } = await runProgram(command, HOME, { HOME });
  expect(output).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  expect(status).toBe(0);
});
