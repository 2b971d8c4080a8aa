import { existsSync, mkdtempSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { modelDir } from "../support/fetch-model.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serve, unreachableHub } from "../support/server.ts";

const id = "Xenova/all-MiniLM-L6-v2";
const weights = "onnx/model_quantized.onnx";
const notes = { "billing.md": "We chose Postgres for billing.", "pets.md": "The office dog is walked at noon." };

/** A hub that serves the real files, through `tamper` if given. */
async function mockHub(tamper = (_path, bytes) => bytes) {
  const requests = [];
  const { url } = await serve((request, response) => {
    const path = request.url.split(/\/resolve\/\w+\//)[1];
    requests.push(path);
    response.end(tamper(path, readFileSync(join(modelDir, id, path))));
  });
  return { url, requests };
}

function newMachine(hubUrl, env = {}) {
  const noProxy = Object.fromEntries(
    ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => [
      [name, undefined],
      [name.toUpperCase(), undefined],
    ]),
  );
  return Sandbox.withModel(notes, {
    ...noProxy,
    HF_ENDPOINT: hubUrl,
    AMS_MODEL_DIR: mkdtempSync(join(tmpdir(), "models-")),
    ...env,
  });
}

test("the model downloads once, however many ask, and again only where it is damaged", async () => {
  const hub = await mockHub();
  const box = newMachine(hub.url);
  box.write({ "shared/memory/a.md": "A shared note." }, box.root);
  await Promise.all([box.ams("index", "--workers", "8"), box.ams("index", "--user", "other")]);
  expect(hub.requests.toSorted()).toEqual(["config.json", weights, "tokenizer.json", "tokenizer_config.json"]);

  const file = join(box.env.AMS_MODEL_DIR, id, weights);
  for (const damage of [
    () => truncateSync(file, 1000),
    () => writeFileSync(file, readFileSync(file).fill(7, 5e6, 5e6 + 9)),
  ]) {
    hub.requests.length = 0;
    damage();
    expect((await box.ams("search", "billing")).json).toMatchObject({
      results: [{ path: "billing.md" }],
      notices: [{ code: "model_unavailable" }],
    });
    expect((await box.ams("index")).json.warnings).toEqual([]);
    expect(hub.requests).toEqual([weights]);
  }
  expect((await box.ams("search", "taking a puppy outside")).json.results[0].path).toBe("pets.md");
  expect(existsSync(join(box.home, ".cache", "Microsoft")), "ONNX Runtime's telemetry id").toBe(false);
});

test("with no network, search works by keyword and says why", async () => {
  const box = newMachine(await unreachableHub());
  const { status, json } = await box.ams("index");
  expect(status).toBe(0);
  expect(json).toMatchObject({
    documents: 2,
    pending_vectors: 2,
    warnings: [{ path: id, reason: expect.stringContaining("Could not download") }],
  });
  expect((await box.ams("search", "postgres")).json).toMatchObject({
    results: [{ path: "billing.md" }],
    notices: [{ code: "model_unavailable", message: expect.stringContaining("not downloaded") }],
  });
  expect((await box.ams("search", "postgres", "--mode", "vector")).json.error.code).toBe("MODEL_UNAVAILABLE");
});

test("a download with the wrong content is never kept", async () => {
  const hub = await mockHub((path, bytes) => (path === weights ? bytes.fill(0, 100, 200) : bytes));
  const box = newMachine(hub.url);
  expect((await box.ams("index")).json.warnings[0].reason).toContain("checksum");
  expect(readdirSync(join(box.env.AMS_MODEL_DIR, id, "onnx"))).toEqual([]);
});

test("a download goes through the proxy in the environment", async () => {
  const hub = await mockHub();
  const proxy = await serve(() => {});
  let tunnels = 0;
  proxy.server.on("connect", (_request, socket) => {
    tunnels++;
    const upstream = connect(Number(new URL(hub.url).port), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const [from, to] of [
      [socket, upstream],
      [upstream, socket],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  const behindProxy = hub.url.replace("127.0.0.1", "hub.invalid");
  expect((await newMachine(behindProxy, { HTTP_PROXY: proxy.url }).ams("index")).json.embedded).toBe(2);
  expect(tunnels).toBeGreaterThan(0);
});
