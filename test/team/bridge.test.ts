import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { git } from "../support/git.ts";
import { team } from "../support/team.ts";

const token = `ghp_${"q7Zk3Vb9Xw2Lm5Rt8Hd4".repeat(2).slice(0, 36)}`;

async function connectThroughProxy({ box, cwd }) {
  const client = new Client({ name: "test", version: "1" });
  const args = [packagePath("dist", "ams.cjs"), "mcp-proxy", "--project", cwd];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: box.env }));
  onTestFinished(() => client.close());
  return (name, input) => client.callTool({ name, arguments: input });
}

test("a team client sends no secret and no private text, from a command or through the bridge", async () => {
  const { proxy, teamClient } = await team();
  const { box, cwd, ams } = await teamClient("here");
  await ams("write", "walrus.md", "--body", "# Walrus <private>narwhal</private>");
  expect((await ams("search", `walrus ${token} <private>narwhal`)).results).toHaveLength(1);
  expect((await ams("remember", `Deploy with ${token}`)).error.code).toBe("SECRET_DETECTED");

  const call = await connectThroughProxy({ box, cwd });
  const found = await call("memory_search", { query: `walrus ${token} <private>narwhal</private>` });
  expect(JSON.parse(found.content[0].text).results).toHaveLength(1);
  const refused = await call("memory_remember", { text: `Deploy with ${token}` });
  expect([refused.isError, JSON.parse(refused.content[0].text).error.code]).toEqual([true, "SECRET_DETECTED"]);
  expect(JSON.stringify(proxy.requests)).not.toMatch(/q7Zk|narwhal/);

  box.configure({ secrets: { allow: ["ghp_q7*"] } });
  await ams("search", token);
  expect(proxy.sentTo("search").at(-1).query).toBe(token);
});

test("the bridge gives a hand-off on its own branch, and once", async () => {
  const here = await (await team()).teamClient("here");
  await here.ams("project", "init");
  const call = await connectThroughProxy(here);
  const handoff = async (input) => JSON.parse((await call("memory_handoff", input)).content[0].text);
  git(here.cwd, "switch", "-c", "walrus");
  expect((await handoff({ action: "create", goal: token })).error.code).toBe("SECRET_DETECTED");
  const { id } = (await handoff({ action: "create", goal: "Feed the walrus", done: '["Bought clams"]' })).handoff;
  git(here.cwd, "switch", "-c", "other");
  expect((await handoff({ action: "accept" })).handoff).toBeNull();
  git(here.cwd, "switch", "walrus");
  expect((await handoff({ action: "accept" })).handoff).toMatchObject({ id });
  expect((await handoff({ action: "accept" })).handoff).toBeNull();
});
