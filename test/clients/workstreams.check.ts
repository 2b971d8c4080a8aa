import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { newFolder } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { opencode2, realClients } from "./real-clients.ts";
import { type Step, scriptedModel } from "./scripted-model.ts";
import { freshProject, type Project, runProgram } from "./started-project.ts";

/** Returns a function that runs one headless turn through `ams run`, and returns the last request to the model. */
function createRunner({ box, folder, HOME }: Project, clients = realClients) {
  const TMPDIR = newFolder("tmp");
  return async (agent: string, prompt: string, flags: string[] = [], script: Step[] = []) => {
    const client = clients.find((candidate) => candidate.agent === agent);
    const model = await scriptedModel(client.dialect, script);
    const { command, env, files = {} } = client.launch({ folder, modelUrl: model.url, prompt, usesShell: false });
    // `ams run` has to add that flag itself.
    const [program, ...args] = command.filter((word) => word !== "--standalone");
    const bin = newFolder("bin");
    symlinkSync(program, join(bin, agent));
    box.write(files, HOME);
    const { status, output } = await runProgram(
      [process.execPath, packagePath("dist", "ams.cjs"), "run", agent, ...args, ...flags],
      folder,
      { ...box.env, ...env, TMPDIR, CLAUDE_CODE_TMPDIR: TMPDIR, PATH: `${bin}:${process.env.PATH}` },
    );
    expect([status, model.prompts.length > 0], output).toEqual([0, true]);
    expect(output).not.toContain("did not take its hand-off");
    return model.prompts.at(-1);
  };
}

const tasks = ["Move orders to the queue", "Write the consumer", "Add the retry budget", "Document the broker"];
const countIn = (request: string, text: string) => request.split(text).length - 1;

/** Runs `agent`, another client, and `agent` twice more. `agent` must keep its prompts, and get the other's hand-off once. */
async function checkTurns(project: Project, agent: string, { script = [], clients = realClients } = {}) {
  const run = createRunner(project, clients);
  await run(agent, tasks[0]);
  const other = await run(agent === "claude" ? "opencode" : "claude", tasks[1], ["--yolo"]);
  expect(countIn(other, `Goal: ${tasks[0]}`)).toBe(1);
  const resumed = await run(agent, tasks[2], agent === "codex" ? ["--sandbox", "read-only"] : ["--yolo"], script);
  const again = await run(agent, tasks[3]);
  for (const request of [resumed, again]) {
    expect(request.match(new RegExp(`goal\\W+${tasks[1]}`, "gi"))).toHaveLength(1);
    expect([countIn(request, tasks[0]) > 0, request.includes(`Goal: ${tasks[0]}`)]).toEqual([true, false]);
  }
  expect(again).toContain(tasks[2]);
  expect((await project.ams("history", "import")).conversations).toBe(2);
  expect(Object.values(filesUnder(join(project.HOME, ".ams", "repositories"))).join()).not.toContain("ams-context");
}

async function startedWithAllAgents(...flags: string[]) {
  const project = freshProject();
  await project.ams("user", "use", "dev");
  await project.ams("project", "start", "--repo", "default_repo", "--agent", "claude,codex,opencode,gemini", ...flags);
  return project;
}

describe("a session is resumed, and is told once what the other client did", () => {
  test.each(["claude", "opencode"])("%s, with nothing installed", async (agent) => {
    const project = freshProject();
    await checkTurns(project, agent);
    expect((await project.ams("usage")).calls).toBe(2);
  });

  test.each([
    ["nothing installed", freshProject],
    ["hooks", startedWithAllAgents],
  ])("opencode 2, with %s", async (_, project) => {
    await checkTurns(await project(), "opencode", { clients: [opencode2, ...realClients] });
  });

  test.each(["claude", "codex", "opencode", "gemini"])("%s, with hooks", async (agent) => {
    await checkTurns(await startedWithAllAgents(), agent);
  });

  test.each(["codex", "gemini"])("%s, by memory_begin_task", async (agent) => {
    await checkTurns(await startedWithAllAgents("--no-hooks"), agent, {
      script: [{ tool: "memory_begin_task", input: { task: "Go on" } }],
    });
  });
});
