import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { mockModel, noProxy, refusal, sourcesIn } from "../support/language-model.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { serve } from "../support/server.ts";

const key = "walnut-lantern-harbour";
const env = { ...noProxy, AMS_LLM_API_KEY: key };
const session = (task) => ({ task, failed_attempts: ["Bulk inserts without paging timed out"] });
const lesson = ({ material }) => [
  { text: "Page bulk inserts by 500 rows.", type: "pitfall", sources: [material[0].id] },
];

test.each(["openai", "anthropic"])("sessions become Knowledge through %s and a review", async (provider) => {
  const { llm } = await mockModel(provider, refusal(429), "Hm.", lesson);
  const box = new Sandbox(
    {},
    { ...env, AMS_LLM_PROVIDER: provider, AMS_LLM_BASE_URL: llm.baseUrl, AMS_LLM_MODEL: "mock" },
  );
  const { id } = await box.run("addSession", session("Load orders"));
  const [candidate] = (await box.ams("distill")).json.candidates;
  expect(await box.paths("page bulk inserts")).not.toContain("pitfalls.md");
  await box.ams("approve", candidate.id);
  expect(await box.paths("page bulk inserts")).toContain("pitfalls.md");
  expect(box.read("pitfalls.md")).toContain(`"sources":["${id}"]`);
  expect((await box.ams("distill", "--text")).stdout).toContain("0 requests");
  expect(JSON.stringify(filesUnder(box.home))).not.toContain(key);
});

test("a proxy in the environment is used", async () => {
  const model = await mockModel("openai", lesson);
  const [proxy, { port }] = [await serve(() => {}), new URL(model.llm.baseUrl)];
  const tunnel = once(proxy.server, "connect").then(([request, socket]) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(Number(port), "127.0.0.1").on("error", () => {}))
      .pipe(socket);
    return request.url;
  });
  const box = new Sandbox({}, { http_proxy: proxy.url, no_proxy: "", NO_PROXY: "" });
  await box.run("addSession", session("Load orders"));
  box.configure({ llm: { ...model.llm, baseUrl: `http://model.invalid:${port}/v1` } });
  expect((await box.ams("distill")).json.candidates).toHaveLength(1);
  expect(await tunnel).toBe(`model.invalid:${port}`);
});

test("the daemon reflects after enough sessions, and answers meanwhile", async () => {
  let meanwhile: unknown;
  const model = await mockModel(
    "openai",
    async (request) => {
      meanwhile = [
        await box.found("orders"),
        await box.rest("propose_update", { title: "T", proposed_changes: "Written meanwhile." }),
      ];
      return lesson(request);
    },
    [],
  );
  const llm = { ...model.llm, hosts: { daemon: { presets: { cheap: "small" }, defaultPreset: "cheap" } } };
  const box = await DaemonSandbox.started({}, env, {
    llm,
    reflection: { afterSessions: 2 },
    sync: { intervalSeconds: 1 },
  });
  for (const task of ["Load orders", "Load users"]) await box.rest("add_session", session(task));
  await eventually(() => expect(box.read("logs/daemon.log", box.home)).toContain("Reflection proposed 1"));
  expect(meanwhile).toMatchObject([[expect.stringContaining("load-orders")], { id: expect.any(String) }]);
  expect(model.requests.map(({ body, material }) => [body.model, material.length])).toEqual([
    ["small", 2],
    ["small", 2],
  ]);
});

test("doctor tells of a scheduled run that failed, and no file has the key", async () => {
  const model = await mockModel("anthropic", refusal(400, `Unknown model for ${key}`));
  const box = await DaemonSandbox.create({}, env);
  await box.run("addSession", session("Load orders"));
  box.configure({ llm: model.llm, reflection: { everyHours: 24 }, sync: { intervalSeconds: 1 } });
  await box.startDaemon();
  await eventually(() => expect(box.read("logs/daemon.log", box.home)).toContain("Reflection failed"));
  expect((await box.ams("doctor")).json.findings).toContainEqual(
    expect.objectContaining({ check: "reflection", message: expect.stringContaining("Unknown model") }),
  );
  await box.ams("daemon", "stop");
  expect(model.requests).toHaveLength(1);
  expect(JSON.stringify(filesUnder(box.home))).not.toContain(key);
});

test("an MCP prompt hands an agent its own project's material", async () => {
  const box = await DaemonSandbox.started();
  const [shop, blog] = [await box.project("shop"), await box.project("blog")];
  const { id } = await box.rest("add_session", session("Load orders"), shop);
  const other = await box.rest("add_session", session("Load posts"), blog);
  const client = await box.connect(shop);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(["distill", "reflect"]);
  await eventually(async () => {
    const { text } = (await client.getPrompt({ name: "reflect", arguments: { since: "" } })).messages[0].content;
    expect(text).toContain("memory_remember");
    expect(sourcesIn(text)).toMatchObject([{ id, title: "Load orders" }]);
  });
  const claim = {
    text: "Big inserts need paging.",
    type: "belief",
    confidence: 0.7,
    sources: [id],
    evidence: ["timed out"],
  };
  expect(
    (await client.call("remember", { ...claim, entities: ["orders"], reason: "It failed." })).candidates,
  ).toHaveLength(1);
  expect((await client.getPrompt({ name: "reflect" })).messages[0].content.text).toContain("no new session");
  await expect(client.getPrompt({ name: "distill", arguments: { session: other.id } })).rejects.toThrow(
    "INVALID_INPUT",
  );
  await expect(client.getPrompt({ name: "dream" })).rejects.toThrow("no such prompt");
});
