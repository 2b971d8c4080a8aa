import { beforeEach, describe, expect, test, vi } from "vitest";
import { chooseLanguageModel } from "../../src/reflection/llm/model.ts";
import { mockModel, noProxy, refusal } from "../support/language-model.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const key = "walnut-lantern-harbour";
const validClaims = ({ material }) => [{ text: "Page bulk inserts.", type: "pitfall", sources: [material[0].id] }];

beforeEach(() => {
  const ambient = {
    OPENAI_API_KEY: "ambient",
    ANTHROPIC_API_KEY: "ambient",
    OPENAI_CUSTOM_HEADERS: "x-other: ambient",
  };
  for (const [name, value] of Object.entries({ ...noProxy, ...ambient, TEST_KEY: key })) vi.stubEnv(name, value);
  return vi.unstubAllEnvs;
});

async function boxWith({ llm }, settings = {}) {
  const box = new Sandbox();
  await box.run("addSession", { task: "Load orders", summary: `The import timed out with ${key}.` });
  box.configure({ llm: { ...llm, apiKeyEnv: "TEST_KEY", retries: 2, ...settings } });
  return box;
}

describe.each(["openai", "anthropic"])("%s", (provider) => {
  test("the key goes in its header, and nowhere else", async () => {
    const model = await mockModel(provider, validClaims);
    expect((await (await boxWith(model)).run("distill")).candidates).toHaveLength(1);
    const [{ path, headers, body }] = model.requests;
    expect([path, headers.authorization, headers["x-api-key"]]).toEqual(
      provider === "openai" ? ["/v1/chat/completions", `Bearer ${key}`, undefined] : ["/v1/messages", undefined, key],
    );
    expect(JSON.stringify(body)).not.toContain(key);
    expect(JSON.stringify(headers)).not.toMatch(/ambient|stainless/);
  });

  test("an endpoint of one's own is not given the vendor's key", async () => {
    const model = await mockModel(provider, []);
    await (await boxWith(model, { apiKeyEnv: undefined })).run("distill");
    expect(Object.keys(model.requests[0].headers).join()).not.toMatch(/authorization|api-key/);
  });

  const sends =
    (body, type = "application/json") =>
    ({ response }) =>
      void response.writeHead(200, { "content-type": type }).end(body);
  test.each([
    ["a 429", refusal(429)],
    ["a 529", refusal(529)],
    ["prose", "Certainly! Here are my thoughts."],
    ["broken JSON", sends('{"choi')],
    ["a web page", sends("<html>", "text/html")],
    ["a dropped connection", ({ response }) => void response.destroy()],
  ])("%s is tried again", async (_, failure) => {
    const model = await mockModel(provider, failure, validClaims);
    expect((await (await boxWith(model)).run("distill")).candidates).toHaveLength(1);
    expect(model.requests).toHaveLength(2);
  });

  const cutShort = {
    choices: [{ message: { content: "{" }, finish_reason: "length" }],
    content: [],
    stop_reason: "max_tokens",
  };
  test.each([
    ["endless 429s", refusal(429, `Slow down, ${key}`), 3, "RATE_LIMITED", "Slow down, [REDACTED]"],
    ["a 429 for an hour", refusal(429, "Later", { "retry-after": "3600" }), 1, "RATE_LIMITED", "429"],
    ["endless nonsense", "{}", 3, "MODEL_UNAVAILABLE", "did not answer with the JSON"],
    ["a refused key", refusal(401, `Bad key ${key}`), 1, "MODEL_UNAVAILABLE", "refused the key"],
    ["a redirect", refusal(307, "", { location: "/elsewhere" }), 1, "MODEL_UNAVAILABLE", "redirect"],
    ["an answer that is cut short", sends(JSON.stringify(cutShort)), 1, "MODEL_UNAVAILABLE", "ran out of tokens"],
  ])("%s ends the run, and the session stays unread", async (_, failure, attempts, code, cause) => {
    const model = await mockModel(provider, failure);
    const box = await boxWith(model);
    const before = filesUnder(box.root);
    const error = await box.run("distill").catch((thrown) => thrown);
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
    expect(error.stack).not.toContain(key);
    expect(model.requests).toHaveLength(attempts);
    expect(filesUnder(box.root)).toEqual(before);
    expect((await box.run("distill", { list: true })).material).toMatchObject([{ read: false }]);
  });

  test.each([
    ["silence", () => {}],
    ["a body that stalls", ({ response }) => void response.writeHead(200).write("{")],
  ])("%s times out", async (_, stall) => {
    const box = await boxWith(await mockModel(provider, stall), { timeoutSeconds: 0.2, retries: 1 });
    await expect(box.run("distill")).rejects.toThrow("did not answer within 0.2 s, in 2 attempts");
  });
});

test("a model that refuses max_tokens is given the newer name", async () => {
  const model = await mockModel("openai", refusal(400, "Use 'max_completion_tokens' instead."), []);
  await (await boxWith(model)).run("distill");
  expect(model.requests.map(({ body }) => [body.max_tokens, body.max_completion_tokens])).toEqual([
    [4000, undefined],
    [undefined, 4000],
  ]);
});

test("a missing key is named by the run and by doctor, and nothing is sent", async () => {
  const model = await mockModel("openai", []);
  const box = await boxWith(model, { apiKeyEnv: "UNSET_KEY" });
  await expect(box.run("distill")).rejects.toThrow("UNSET_KEY is not set");
  expect((await box.run("health")).findings).toContainEqual(
    expect.objectContaining({ check: "reflection", message: expect.stringContaining("UNSET_KEY") }),
  );
  expect(model.requests).toEqual([]);
});

test.each([
  [{ apiKey: key }, "never read from a file"],
  [{ presets: { fast: { api_key: key } } }, "never read from a file"],
  [{ apiKeyEnv: key }, "not the key itself"],
  [{ baseUrl: `http://me:${key}@127.0.0.1/` }, "no password"],
])("a key in the configuration is refused, and not quoted: %j", async (llm, cause) => {
  const box = new Sandbox();
  box.configure({ llm });
  const { code, message } = await box.run("distill").catch((thrown) => thrown);
  expect([code, message.includes(cause), message.includes(key)]).toEqual(["INVALID_CONFIG", true, false]);
});

describe("presets", () => {
  const config = {
    provider: "openai",
    baseUrl: "http://127.0.0.1:1/v1",
    apiKeyEnv: "USUAL_KEY",
    model: "usual",
    presets: {
      strong: { model: "big" },
      fast: { model: "small" },
      local: { baseUrl: "http://127.0.0.1:2", model: "tiny" },
    },
    defaultPreset: "fast",
    actions: { reflect: "strong" },
    hosts: { cursor: { presets: { strong: { model: "other" }, fast: { model: "default" } } } },
  };
  test.each([
    [{ action: "distill" }, {}, "small"],
    [{ action: "reflect" }, {}, "big"],
    [{ action: "reflect", agent: "cursor" }, {}, "other"],
    [{ action: "reflect", agent: "codex" }, {}, "big"],
    [{ action: "distill", host: "cursor" }, {}, "usual"],
    [{ action: "reflect" }, { MEMORY_SKILL_HOST: "cursor" }, "other"],
    [{ action: "reflect" }, { AMS_LLM_MODEL: "mine" }, "mine"],
    [{ action: "reflect", preset: "fast" }, { AMS_LLM_MODEL: "mine" }, "small"],
    [{ action: "reflect" }, { AMS_LLM_MODEL: "off" }, undefined],
  ])("%j with %j is %s", (criteria, env, name) => expect(chooseLanguageModel(config, criteria, env)?.name).toBe(name));

  test("a preset with its own endpoint does not inherit the default key", () => {
    expect(chooseLanguageModel(config, { action: "distill", preset: "local" }, {})).toMatchObject({
      name: "tiny",
      keyVariable: undefined,
    });
  });

  test("an unknown preset is refused, and a vendor's key alone chooses nothing", () => {
    expect(() => chooseLanguageModel(config, { action: "distill", preset: "best" }, {})).toThrow(
      "it has strong, fast, local",
    );
    expect(chooseLanguageModel(undefined, { action: "distill" }, { OPENAI_API_KEY: key })).toBeUndefined();
  });
});
