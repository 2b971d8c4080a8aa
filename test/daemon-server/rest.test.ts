import { once } from "node:events";
import { connect } from "node:net";
import { Validator } from "@seriousme/openapi-schema-validator";
import fc from "fast-check";
import { expect, test } from "vitest";
import { refuseCrossSite } from "../../src/daemon-server/http/guard.ts";
import { inputFromQuery } from "../../src/operations/fields.ts";
import { operations } from "../../src/registry/operations.ts";
import { DaemonSandbox } from "../support/daemon.ts";

test("OpenAPI is valid, and has every operation that is not for the command line alone", async () => {
  const box = await DaemonSandbox.started();
  const { json: description } = await box.http("/api/v1/openapi.json");
  expect(await new Validator().validate(description)).toEqual({ valid: true });
  for (const { name, surfaces, effect } of Object.values(operations)) {
    const path = `/api/v1/memory/${name}`;
    const isOffered = surfaces.includes("rest");
    expect(path in description.paths, name).toBe(isOffered);
    const { json } = await box.http(path, { body: { no_such_field: 1 } });
    expect(json.error.code, name).toBe(isOffered ? "INVALID_INPUT" : "NOT_FOUND");
    expect((await box.http(path)).status === 404, name).toBe(!isOffered || effect !== "read");
  }
});

test("a query string is read as the operation's input, raw Chinese included", async () => {
  const box = await DaemonSandbox.started({ "a.md": "---\ntags: [x, y]\n---\n# 架构\n\n2024", "b.md": "# 架构图" });
  const socket = connect(box.port, "127.0.0.1");
  socket.write("GET /api/v1/memory/search?query=架构&limit=1 HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n");
  expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/^HTTP\/1.1 200.*"path":"a.md"/s);

  const get = async (rest) => (await box.http(`/api/v1/memory/${rest}`)).json;
  expect(await get("search?query=2024&tag=x&tag=y&explain=true&repository=default_repo")).toEqual(
    await box.run("search", { query: "2024", tag: ["x", "y"], explain: true }),
  );
  const { results } = await get(`search?query=${encodeURIComponent("架构".repeat(4000))}`);
  expect(results.map(({ path }) => path).sort()).toEqual(["a.md", "b.md"]);
  expect(await get("usage?period=day&date=2026-07-02")).toMatchObject({ from: "2026-07-02", calls: 0 });
  expect((await get("search?query=a&limit=many")).error.message).toBe("limit: must be a whole number");
  expect((await get("usage?disable_report=true")).error.code).toBe("INVALID_INPUT");
  expect((await get("%zz")).error.code).toBe("INVALID_INPUT");
  expect(await box.http("/api/v1/memory/graph?target=nope.md")).toMatchObject({
    status: 404,
    json: { error: { code: "NOT_FOUND" } },
  });
  for (const path of ["/health", "/api/v1/health"]) expect((await box.http(path)).json.status).toBe("ok");
});

test("a query string gives back the input that it was made from", () => {
  const inputs = fc.record(
    { query: fc.string(), limit: fc.nat(), explain: fc.boolean(), tag: fc.array(fc.string()) },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(inputs, (input) => {
      const query = Object.entries(input).map(([name, value]) => [name, Array.isArray(value) ? value : String(value)]);
      expect(inputFromQuery(operations.search.input, Object.fromEntries(query))).toEqual({ ...input });
    }),
  );
});

test("a body may be UTF-8 or UTF-16, with a byte order mark and Windows line ends", async () => {
  const box = await DaemonSandbox.started({ "a.md": "# 架构" });
  const json = '{\r\n"query": "架构"\r\n}\r\n';
  for (const body of [Buffer.from(`\uFEFF${json}`), Buffer.from(`\uFEFF${json}`, "utf16le")])
    expect((await box.rest("search", body)).results).toHaveLength(1);
  expect((await box.rest("recent", "")).results).toHaveLength(1);
  expect((await box.rest("search", Buffer.from('{"query":"café"}', "latin1"))).error.message).toContain("UTF-8");
  for (const body of ["{oops", "[]", "null", '{"__proto__":{"query":"a"}}', '{"query":"a","repository":7}'])
    expect((await box.rest("search", body)).error.code, body).toBe("INVALID_INPUT");
});

test("no web page can approve anything, read anything or stop the daemon", async () => {
  const box = await DaemonSandbox.started();
  const id = await box.suggest("Walruses are approved.");
  const body = { id, decision: "approve" };
  const targets = [
    ["/api/v1/memory/confirm_candidate", body],
    ["/mcp", { id: 1, tool: "memory_confirm_candidate", params: body }],
    ["/api/v1/daemon/stop", {}],
  ];
  const attempts = [
    [403, { origin: "https://example.invalid" }],
    [403, { origin: "null" }],
    [403, { origin: `http://localhost:${box.port + 1}` }],
    [403, { host: `example.invalid:${box.port}` }],
    [403, { "sec-fetch-site": "cross-site" }],
    [415, { "content-type": "text/plain" }],
    [415, { "content-type": "text/plain; application/json" }],
    [415, { "content-type": "application/x-www-form-urlencoded" }],
  ];
  for (const [path, sent] of targets) {
    expect((await box.http(path, { method: "POST" })).status).toBe(415);
    for (const [status, headers] of attempts) {
      const reply = await box.http(path, { body: sent, headers });
      expect(reply).toMatchObject({ status, json: { error: { fix: expect.any(String) } } });
      expect(Object.keys(reply.headers).join()).not.toContain("access-control");
    }
  }
  for (const method of ["GET", "OPTIONS"])
    expect((await box.http("/api/v1/memory/review_proposals", { method, headers: attempts[0][1] })).status).toBe(403);
  expect((await box.run("review")).candidates).toMatchObject([{ id }]);
  const own = { host: `localhost:${box.port}`, origin: `http://localhost:${box.port}` };
  expect((await box.http(targets[0][0], { body, headers: own })).json).toMatchObject({
    decision: "approve",
    through: "rest",
  });
});

test("a name that only looks like loopback is refused", () => {
  const around = fc.stringMatching(/^[a-z0-9.@/-]{1,8}$/);
  fc.assert(
    fc.property(fc.constantFrom("localhost", "127.0.0.1", "[::1]"), around, fc.boolean(), (name, extra, isBefore) => {
      const host = `${isBefore ? extra + name : name + extra}:8765`;
      expect(() => refuseCrossSite({ host }, {})).toThrow("Host");
      expect(() => refuseCrossSite({ host: `${name}:8765`, origin: `http://${host}` }, {})).toThrow("Origin");
    }),
  );
});

test.runIf(process.platform === "linux")("the daemon listens on 127.0.0.1 alone", async () => {
  const { port } = await DaemonSandbox.started();
  // Another loopback address, which a server on every interface would answer.
  expect((await once(connect(port, "127.0.0.2"), "error"))[0].code).toBe("ECONNREFUSED");
});
