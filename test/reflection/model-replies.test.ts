import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { isLoopback } from "../../src/platform/http.ts";
import { extractClaims } from "../../src/reflection/prompts/replies.ts";
import { loadTokenCounter } from "../../src/text/analysis/token-counter.ts";
import { mockModel, refusal } from "../support/language-model.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serve } from "../support/server.ts";

afterEach(() => vi.unstubAllEnvs());

const validClaims = ({ material }) => [{ text: "Page bulk inserts.", type: "pitfall", sources: [material[0].id] }];
const send = ({ response }, body, status = 200) =>
  void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
const choice = (message, finish_reason = "stop") => ({ choices: [{ message, finish_reason }] });

async function boxWith({ llm }, tasks = ["Load orders"], summary = "The import timed out.") {
  const box = new Sandbox();
  for (const task of tasks) await box.run("addSession", { task, summary });
  box.configure({ llm });
  return box;
}

test("an answer in parts is read, without the part that holds reasoning", async () => {
  const model = await mockModel("openai", (request) => {
    const text = JSON.stringify({ claims: validClaims(request) });
    const content = [
      { type: "thinking", thinking: [{ type: "text", text: '{"claims":[]}' }] },
      { type: "text", text: text.slice(0, 20) },
      { type: "text", text: text.slice(20) },
    ];
    send(request, choice({ content }));
  });
  expect((await (await boxWith(model)).run("distill")).candidates).toHaveLength(1);
});

test("reasoning is skipped, opened or not, whatever it and the claims quote", () => {
  const text = fc.array(fc.constantFrom("</think>", "<think>", '{"claims":[1]}', "}", '{"a"', " so ", "想"), {
    maxLength: 5,
  });
  fc.assert(
    fc.property(fc.constantFrom("<think>", "", undefined), text, text, (opening, thoughts, claimText) => {
      const claims = [{ text: claimText.join("") }];
      const before = opening === undefined ? "" : `${opening}${thoughts.join("")}</think>\n`;
      expect(extractClaims(`${before}\`\`\`json\n${JSON.stringify({ claims })}\n\`\`\``)).toEqual(claims);
    }),
  );
  for (const draft of ['<think>{"claims":[1]}', '{"claims":[1]}</think>No.'])
    expect(extractClaims(draft)).toBeUndefined();
});

test.each([
  ["openai", "a refusal", (request) => send(request, choice({ content: null, refusal: "Not that." }))],
  ["openai", "a filtered answer", (request) => send(request, choice({ content: "" }, "content_filter"))],
  ["openai", "a filtered prompt", refusal(400, "Input data may contain inappropriate content.")],
  ["openai", "a refusal in prose", () => "抱歉，我无法协助处理这个请求。"],
  ["anthropic", "a refusal", (request) => send(request, { content: [], stop_reason: "refusal" })],
])("%s: %s costs only its source, and no later run", async (provider, _kind, refuse) => {
  const model = await mockModel(provider, (request) =>
    JSON.stringify(request.material).includes("Walrus") ? refuse(request) : validClaims(request),
  );
  const box = await boxWith(model, ["Load orders", "Walrus", "Load stock"]);
  const report = await box.run("distill");
  expect(report).toMatchObject({ read: 2, unread: 0, refused: [{ reason: expect.stringContaining("refused") }] });
  expect(report.candidates).toHaveLength(1);
  expect(await box.run("distill")).toMatchObject({ requests: 0 });
  box.configure({ llm: { ...(await mockModel(provider, [])).llm, model: "another" } });
  expect(await box.run("distill")).toMatchObject({ read: 1 });
});

test.each([
  ["openai", 429, { message: "You exceeded your current quota.", code: "insufficient_quota" }],
  ["openai", 402, { message: "Pay first." }],
  ["openai", 200, { message: "Pay first.", code: 402 }],
  ["anthropic", 400, { message: "Your credit balance is too low to access the API." }],
])("%s: an empty account with the status %i is named, and not tried again", async (provider, status, error) => {
  const model = await mockModel(provider, (request) => send(request, { error }, status));
  const box = await boxWith(model);
  await expect(box.run("distill")).rejects.toThrow("is out of quota");
  expect(model.requests).toHaveLength(1);
  expect((await box.run("distill", { list: true })).material).toMatchObject([{ read: false }]);
});

test.each([
  [
    "cuts the prompt",
    (request) => send(request, { ...choice({ content: '{"claims":[]}' }), usage: { prompt_tokens: 2048 } }),
  ],
  ["rejects the prompt", refusal(400, "The request exceeds the available context size.")],
])("a server that %s is sent less at a time, until it has read every source", async (_kind, overflow) => {
  const count = loadTokenCounter("o200k_base");
  const titlesRead = [];
  const model = await mockModel("openai", (request) => {
    if (count(request.body.messages.map(({ content }) => content).join("")) > 2048) return overflow(request);
    titlesRead.push(...request.material.map(({ title }) => title));
    return [];
  });
  const tasks = ["a", "b", "c", "d", "e", "f", "g"].map((name) => `Load ${name}`);
  const box = await boxWith(model, tasks, "The import timed out again. ".repeat(45));
  const report = await box.run("distill");
  expect([report.read, report.shortened, titlesRead.toSorted()]).toEqual([7, undefined, tasks]);
});

test("a context that holds no request fails the run, and the source stays unread", async () => {
  const box = await boxWith(await mockModel("openai", refusal(400, "The maximum context length is 256 tokens.")));
  await expect(box.run("distill")).rejects.toThrow("too small a context");
  expect((await box.run("distill", { list: true })).material).toMatchObject([{ read: false }]);
});

test("a model on this machine is not reached through the proxy", async () => {
  const proxy = await serve(() => {});
  const proxied = vi.fn((socket) => socket.destroy());
  proxy.server.on("connection", proxied);
  for (const name of ["http_proxy", "HTTP_PROXY"]) vi.stubEnv(name, proxy.url);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  expect((await (await boxWith(await mockModel("openai", validClaims))).run("distill")).candidates).toHaveLength(1);
  expect(proxied).not.toHaveBeenCalled();
  const hosts = ["LOCALHOST", "a.localhost", "127.1", "0.0.0.0", "[0::1]", "[::ffff:127.0.0.2]"];
  const others = ["localhost.invalid", "127.0.0.1.invalid"];
  expect([...hosts, ...others].filter((host) => isLoopback(new URL(`http://${host}`)))).toEqual(hosts);
});
