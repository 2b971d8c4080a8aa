import { once } from "node:events";
import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { Elicitations } from "../../src/mcp-proxy/elicitation.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { callTool, DaemonSandbox, eventually } from "../support/daemon.ts";

const info = { name: "claude-code", version: "1" };
const capabilities = { elicitation: {} };

function sdkClient(onAsk) {
  const client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, onAsk);
  return client;
}

const connections = {
  "the SDK's client": (box, project, onAsk) => box.connect(project, sdkClient(onAsk)),
  "the client that negotiates a version"(box, project, onAsk) {
    const client = new modern.Client(info, { capabilities, versionNegotiation: { mode: "auto" } });
    client.setRequestHandler("elicitation/create", onAsk);
    return box.connect(project, client, modern.StreamableHTTPClientTransport);
  },
  async "the stdio bridge"(box, project, onAsk) {
    const client = sdkClient(onAsk);
    const args = [packagePath("dist", "ams.cjs"), "mcp-proxy", "--project", project];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: { ...process.env, ...box.env } }),
    );
    onTestFinished(() => client.close());
    return client;
  },
};

test.each(Object.keys(connections))("through %s, only the person's accept approves a shared rule", async (kind) => {
  const box = await DaemonSandbox.started();
  const project = await box.project("商店");
  const questions = [];
  let reply = () => ({ action: "cancel" });
  const client = await connections[kind](box, project, ({ params }) => {
    questions.push(params.message);
    return reply();
  });
  const call = (name, args) => callTool(client, name, args);
  const ordinary = await call("remember", { text: "Clams dig deep." });
  expect(await call("confirm_candidate", { id: ordinary.id, decision: "approve" })).toMatchObject({ relayed: true });
  expect(questions).toEqual([]);

  const { id } = await call("remember", { text: "发布前先备份", target_path: "shared/memory/rules.md", pinned: true });
  const confirm = () => call("confirm_candidate", { id, decision: "edit", content: "发布前必须备份数据库。\nAlways." });
  for (const answer of [
    { action: "decline" },
    { action: "cancel" },
    { action: "accept", content: { confirm: false } },
  ]) {
    reply = () => answer;
    expect((await confirm()).error).toMatchObject({
      code: "PERSON_REQUIRED",
      fix: expect.stringContaining("ams review"),
    });
  }
  expect(questions[0]).toMatch(
    /shared with the whole team\nProjects: only 商店\nPinned: yes.*发布前必须备份数据库。\nAlways\.$/s,
  );

  const file = `proposals/candidates/${id}.json`;
  const stored = box.read(file);
  reply = () => {
    const { hash, project, ...rest } = JSON.parse(stored);
    box.write({ [file]: JSON.stringify(rest) });
    return { action: "accept", content: {} };
  };
  expect((await confirm()).error.code).toBe("CANDIDATE_CHANGED");
  expect(await box.found("备份")).toEqual([]);

  box.write({ [file]: stored });
  reply = async () => {
    // Neither the lock nor the write thread is held meanwhile.
    expect(await box.rest("write", { path: "other.md", body: "Walrus." })).toMatchObject({ status: "created" });
    return { action: "accept", content: { confirm: true } };
  };
  expect(await confirm()).toMatchObject({ decision: "edit", through: "mcp", relayed: false });
  expect(await box.found("备份")).toEqual(["shared/memory/rules.md"]);
});

test("a client that cannot ask is refused, and an accept after its call was cancelled changes nothing", async () => {
  const box = await DaemonSandbox.started();
  const id = await box.suggest("Use tabs.", { global: true });
  const args = { id, decision: "approve" };
  expect((await (await box.connect()).call("confirm_candidate", args)).error.code).toBe("PERSON_REQUIRED");

  const cancel = new AbortController();
  const questions = [];
  const client = await box.connect(
    undefined,
    sdkClient(async (_request, { signal }) => {
      questions.push(signal);
      cancel.abort();
      await once(signal, "abort");
      return { action: "accept", content: {} };
    }),
  );
  const call = client.callTool({ name: "memory_confirm_candidate", arguments: args }, undefined, {
    signal: cancel.signal,
  });
  await expect(call).rejects.toThrow();
  await eventually(() => expect(questions).toMatchObject([{ aborted: true }]));
  expect((await client.call("review_proposals")).pending).toBe(1);
});

test("a question that nobody answers is withdrawn, and another session cannot answer it", async () => {
  const elicitations = new Elicitations(1);
  const sent = [];
  const request = { session: "a", call: { id: 7 }, question: "Approve?", repeat: () => expect.unreachable() };
  const answer = elicitations.ask({ ...request, send: (json) => sent.push(JSON.parse(json)) });
  elicitations.handleMessage("b", { id: sent[0].id, result: { action: "accept" } });
  expect(JSON.parse(await answer)).toMatchObject({ id: 7, result: { isError: true } });
  expect(sent[1]).toMatchObject({ method: "notifications/cancelled", params: { requestId: sent[0].id } });
});
