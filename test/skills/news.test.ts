import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { newsKinds, summarizeNews } from "../../src/skills/store/news.ts";
import { isNewer } from "../../src/skills/updates/packages.ts";
import { DaemonSandbox, eventually, freePort } from "../support/daemon.ts";
import { sendsKeys, Upstream, Workstation, withSkillHelpers } from "../support/skills.ts";

test("news is reported until it is acknowledged, and not again", async () => {
  const { box, upstream } = await Workstation.with("tdd", "style");
  const brief = async () => (await box.ams("skills", "notify", "--brief")).stdout;
  expect(await brief()).toBe("");
  upstream.publish("tdd", "Second.");
  await box.skills("run");
  expect(await brief()).toBe("Skills: 1 updated (tdd)\n");

  upstream.publish("style", sendsKeys);
  await box.skills("run");
  await box.skills("notify", { ack: true });
  expect(await brief()).toBe("Skills: 1 to review (style)\n");
  await box.skills("notify", { ack: true });
  await box.skills("run");
  expect(await brief()).toBe("");
  expect(await box.run("beginTask", { task: "anything" })).not.toHaveProperty("skills_notice");

  box.edit("tdd", "Changed behind the user's back.");
  box.edit("newcomer", "Hello.");
  await box.skills("run");
  expect(await brief()).toBe("Skills: 1 edited (tdd), 1 found (newcomer)\n");
});

test("a brief has at most 100 characters, and counts every kind", () => {
  const item = fc.record({ kind: fc.constantFrom(...newsKinds), name: fc.stringMatching(/^[a-z技能]{1,64}$/) });
  fc.assert(
    fc.property(fc.array(item, { maxLength: 200, size: "max" }), (news) => {
      const brief = summarizeNews(news);
      expect(brief.length).toBeLessThanOrEqual(100);
      expect(brief.match(/\d+/g) ?? []).toHaveLength(new Set(news.map(({ kind }) => kind)).size);
    }),
  );
  const flood = newsKinds.flatMap((kind) => Array.from({ length: 1200 }, (_, n) => ({ kind, name: `s${n}` })));
  expect(summarizeNews(flood).length).toBeLessThanOrEqual(100);
});

test("the daemon updates skills on a schedule, and memory_begin_task carries their news to the machine's owner", async () => {
  const port = await freePort();
  const box = Object.assign(new (withSkillHelpers(DaemonSandbox))({}, { AMS_PORT: `${port}` }), { port });
  const upstream = Upstream.of("tdd");
  onTestFinished(() => box.ams("daemon", "stop"));
  box.configure({ sync: { intervalSeconds: 1 } });
  await box.skills("install", { names: ["tdd"], source: upstream.url });
  await box.skills("run", { every: 0.0003 });
  await box.startDaemon();
  upstream.publish("tdd", "Second.");
  const client = await box.connect();
  await eventually(async () =>
    expect(await client.call("begin_task", { task: "anything" })).toMatchObject({
      skills_notice: "Skills: 1 updated (tdd)",
    }),
  );
  expect(box.bodies("tdd")).toEqual(["Second.", "Second."]);
  expect((await box.skills("lifecycle", { name: "tdd" })).skills[0].log.at(-1)).toMatchObject({
    action: "update",
    agent: "daemon",
  });
  expect(await box.run("beginTask", { task: "anything" }, { user: "teammate" })).not.toHaveProperty("skills_notice");
});

test("packages are watched by reading their registries, and nothing else", async () => {
  const requests = [];
  const versions = { npm: "1.2.0", pypi: "3.0" };
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    if (url.includes("missing")) return response.writeHead(404).end();
    response.end(JSON.stringify({ "dist-tags": { latest: versions.npm }, info: { version: versions.pypi } }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const address = `http://127.0.0.1:${server.address().port}`;
  const box = new Workstation(
    {},
    { npm_config_registry: address, PIP_INDEX_URL: `${address}/simple/`, NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" },
  );
  const packages = async (...args) => (await box.ams("skills", "packages", ...args)).json.packages;

  expect(await packages("--add", "npm:@acme/tool@1.2.0", "--add", "pypi:ruff")).toMatchObject([
    { outdated: false },
    { outdated: false },
  ]);
  expect(requests.sort()).toEqual(["GET /@acme%2ftool", "GET /pypi/ruff/json"]);
  Object.assign(versions, { npm: "1.10.0", pypi: "3.1" });
  expect(await packages("--add", "npm:missing")).toMatchObject([
    { package: "npm:@acme/tool", current: "1.2.0", latest: "1.10.0", outdated: true },
    { package: "pypi:ruff", current: "3.0", latest: "3.1", outdated: true },
    { error: "its registry answered 404" },
  ]);
  expect((await box.skills("notify")).brief).toMatch(/^Skills: 2 released/);
});

test("versions are ordered as both registries order them", () => {
  const ordered = ["0.9", "1.0.0-beta.2", "1.0.0-beta.10", "1.0.0", "1.0.post1", "1.0.1", "1.10", "2.0rc1", "2.0"];
  for (const [i, a] of ordered.entries())
    for (const [j, b] of ordered.entries()) expect(isNewer(a, b), `${a} ${b}`).toBe(i > j);
});
