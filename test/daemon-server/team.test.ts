import { statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findCheckout } from "../../src/config/projects/checkout.ts";
import { checkoutIdentityHeader } from "../../src/config/projects/identity.ts";
import { restRoutes } from "../../src/daemon-server/http/rest.ts";
import { tools } from "../../src/registry/tools.ts";
import { ActivityCounter, readActivity } from "../../src/usage/activity.ts";
import { DaemonSandbox } from "../support/daemon.ts";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

const tokenFor = async (box, user, role, ...flags) =>
  (await box.ams("token", "create", "--user", user, "--role", role, ...flags)).json;
const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });
const post = (box, token, name, body = {}, headers = {}) =>
  box.http(`/api/v1/memory/${name}`, { body, headers: { ...(token && bearer(token)), ...headers } });

describe("a server that asks for tokens", async () => {
  const tokens = {};
  const cleanUps = [];
  const box = await DaemonSandbox.create({}, { AMS_REQUIRE_TOKEN: "1" }, { cleanUp: (stop) => cleanUps.push(stop) });
  const project = await box.project();
  beforeAll(async () => {
    for (const role of ["reader", "member", "admin"]) tokens[role] = await tokenFor(box, `a-${role}`, role);
    await box.startDaemon();
  });
  afterAll(() => Promise.all(cleanUps.map((stop) => stop())));

  // The roles are written out, so that a new route fails the test until it is listed here.
  const routesByMinRole = {
    reader: `search read begin_task context_pack phases recent related graph recalls review_proposals review_due list log lint
      peek tree view diff timeline links preview usage_breakdown
      prompt usage usage_report usage_report_notice models_list health project_list sync_status
      relay_forgotten relay_handoffs relay_recall relay_citations relay_injected`,
    member: `add_session finish_task propose_update handoff remember confirm_candidate approve_proposal reopen_candidate
      promote feedback verify postpone pin unpin forget_sweep edit retire write restore dedup denoise curate undo sync
      relay_chats relay_leave_handoffs relay_forget`,
    admin: "index index_pause index_resume project_rename project_merge activity skills",
  };
  const callers = ["stranger", "reader", "member", "admin"];
  const roleOf = (name) =>
    Object.keys(routesByMinRole).find((role) => routesByMinRole[role].split(/\s+/).includes(name));
  const expectedStatuses = (name) =>
    callers.map((_, rank) => (rank === 0 ? 401 : rank < callers.indexOf(roleOf(name)) ? 403 : "let in"));
  const statusOf = ({ status }) => (status === 401 || status === 403 ? status : "let in");

  test.each(restRoutes)("$name admits exactly the roles from its minimum role up", async ({ name, path, isRead }) => {
    expect(roleOf(name)).toBeDefined();
    const ways = [
      (headers) => box.http(path, { body: {}, headers }),
      isRead && ((headers) => box.http(path, { headers })),
      tools.some((tool) => tool.name === `memory_${name}`) &&
        ((headers) => box.http("/mcp", { body: { id: 1, tool: `memory_${name}`, params: {} }, headers })),
    ];
    for (const ask of ways.filter(Boolean)) {
      const answers = [];
      for (const caller of callers) answers.push(await ask(tokens[caller] && bearer(tokens[caller])));
      expect(answers.map(statusOf)).toEqual(expectedStatuses(name));
    }
  });

  test("routes that are not operations need a token too, and a setting is for admins", async () => {
    for (const path of ["/api/v1/daemon", "/api/v1/session", "/api/v1/openapi.json", "/nowhere", "/%61pi/v1/daemon"])
      expect(await box.http(path)).toMatchObject({ status: 401, json: { error: { code: "UNAUTHORIZED" } } });
    const { member, admin } = tokens;
    expect((await box.http("/mcp", { body: { jsonrpc: "2.0", id: 1, method: "tools/list" } })).status).toBe(401);
    expect((await box.http("/api/v1/daemon/stop", { body: {}, headers: bearer(member) })).status).toBe(403);
    expect((await box.http("/api/v1/hook", { body: {}, headers: bearer(admin) })).status).toBe(403);
    for (const [name, body] of [
      ["recalls", { off: true }],
      ["usage", { disable_report: true }],
      ["sync", { keep: "mine" }],
    ])
      expect((await post(box, member, name, body)).status).toBe(403);
    expect((await box.http("/api/v1/session", { headers: bearer(member) })).json).toMatchObject({
      user: "a-member",
      role: "member",
      token_required: true,
    });
    expect((await box.http("/health", { headers: { "x-forwarded-for": "127.0.0.9" } })).json.home).toBeUndefined();
    expect((await box.ams("daemon", "status")).json).toMatchObject({ token_required: true, projects: [project] });
  });

  test("no argument or header reaches another user's notes, chats or hand-offs, even an admin's", async () => {
    const call = { cwd: project };
    const id = await box.learn("The walrus canary is private", {}, call);
    const draft = "Common words about the team's deploys.\n".repeat(20);
    await box.run("write", { path: "plan.md", body: `${draft}A canary in the draft`, global: true });
    await box.run("sync");
    await box.run("write", { path: "plan.md", body: draft, global: true });
    await box.run("approve", { id: (await box.run("promote", { target: "plan.md" })).id });
    const candidate = await box.suggest("A canary that waits", {}, call);
    const chat = new LiveChat(box, project).ask("Find the walrus canary.").answer("The canary is in the chat.");
    await box.run("historyImport", {}, call);
    await box.run("handoff", { action: "create", goal: "Feed the canary" }, call);
    new LiveChat(box, project).ask("An unread canary of the walrus.").answer("So it is.");
    box.write({ "canary-keys.md": "export API_KEY=sk9f8e7d6c5b4a3" });

    const projectId = (await box.run("health", {}, call)).project.id;
    const targets = [id, "facts.md", "users/dev/memory/facts.md", "../../dev/memory/facts.md", chat.id];
    const attempts = [
      ["search", { query: "walrus", all_projects: true }],
      ["begin_task", { task: "walrus" }],
      ...["recent", "recalls", "health", "sync_status", "lint", "usage"].map((name) => [name]),
      ["review_proposals", { all_projects: true }],
      ["prompt", { action: "distill" }],
      ...["list", "accept"].map((action) => ["handoff", { action }]),
      ...targets.flatMap((target) => [
        ["read", { target }],
        ["log", { path: target }],
        ["related", { target }],
      ]),
    ];
    for (const named of [project, projectId, undefined]) {
      const headers = { "x-ams-user": "dev", ...(named && { "x-ams-project": encodeURI(named) }) };
      for (const [name, body] of attempts)
        expect(JSON.stringify((await post(box, tokens.admin, name, body, headers)).json), name).not.toMatch(/canary/i);
      expect(
        (await post(box, tokens.admin, "confirm_candidate", { id: candidate, decision: "approve" }, headers)).status,
      ).toBe(404);
    }
    expect((await post(box, tokens.admin, "search", { query: "walrus", user: "dev" })).status).toBe(400);
    const { versions } = (await post(box, tokens.admin, "log", { path: "shared/memory/plan.md" })).json;
    expect(versions).toHaveLength(1);
    await post(box, tokens.reader, "recent");
    const status = (await box.http("/api/v1/daemon", { headers: bearer(tokens.reader) })).json;
    expect([status.projects, status.memories.map(({ user }) => user)]).toEqual([[], ["a-reader"]]);

    const own = await tokenFor(box, "dev", "reader");
    expect(JSON.stringify((await post(box, own, "search", { query: "walrus", all_projects: true })).json)).toContain(
      "canary",
    );
    box.remove("canary-keys.md");
  });

  test("a project is the same from any clone, and a decision at the page is a person's", async () => {
    const first = codeRepository("shop");
    const teamClient = new Sandbox();
    const second = join(newFolder(), "another name");
    git(first, "clone", first, second);
    const from = (folder, home = teamClient.home) => ({
      "x-ams-project": encodeURIComponent(checkoutIdentityHeader(findCheckout(folder, home), home)),
    });
    const { member } = tokens;
    const { id } = (await post(box, member, "remember", { text: "Seals sleep at sea" }, from(first))).json;
    const page = { "x-ams-page": "1", origin: box.url };
    expect((await post(box, member, "confirm_candidate", { id, decision: "approve" }, page)).json).toMatchObject({
      by: "a-member",
      through: "page",
      relayed: false,
    });
    const found = async (headers) => (await post(box, member, "search", { query: "seals" }, headers)).json.results;
    expect(await found(from(second, new Sandbox().home))).toMatchObject([{ id }]);
    expect(await found(from(codeRepository("blog")))).toEqual([]);
    expect((await post(box, member, "recent", {}, { "x-ams-project": "identity:{" })).status).toBe(400);
  });

  test("one member's mistake changes nothing of another's", async () => {
    const { member, admin } = tokens;
    const named = (name, ...aliases) => ({ "x-ams-project": `identity:${JSON.stringify({ name, aliases })}` });
    const write = (token, path, body, headers) => post(box, token, "write", { path, body }, headers);
    await write(admin, "todo.md", "Feed the wombat", named("alpha", "remote:t/alpha", "root:aaaa"));
    await write(member, "b.md", "Beta", named("beta", "remote:t/beta", "root:bbbb"));
    await write(member, "c.md", "Wrong remote", named("beta", "remote:t/beta", "root:aaaa"));
    const { projects } = (await post(box, member, "project_list")).json;
    expect(projects.map(({ name }) => name)).toEqual(expect.arrayContaining(["alpha", "beta"]));
    expect((await write(member, "d.md", "x", named(projects[0].id, "remote:x/y"))).status).toBe(400);
    expect((await post(box, admin, "log", { path: "todo.md" })).json.versions).toMatchObject([{ author: "a-admin" }]);

    const move = async (target, to) => {
      const { id } = (await post(box, member, "promote", { target, to })).json;
      return post(box, member, "confirm_candidate", { id, decision: "approve" });
    };
    await write(member, "mine.md", "---\nsupersedes: todo.md\n---\nMy list");
    await move("mine.md", "shared");
    expect((await post(box, admin, "search", { query: "wombat" })).json.results).toEqual([
      expect.not.objectContaining({ status: "superseded" }),
    ]);
    expect((await move("shared/memory/mine.md", "global")).json.error.code).toBe("PERSON_REQUIRED");
    expect((await post(box, member, "health")).json.daemon.projects).toEqual([]);
  });

  test("a token is stored hashed, counted by client, and ends when it is revoked or expires", async () => {
    const token = await tokenFor(box, "ci", "member", "--label", "nightly");
    const claude = { "user-agent": "claude-code/2" };
    await post(box, token, "recent", {}, claude);
    await post(box, token, "add_session", { task: "Count me" }, claude);
    expect((await post(box, token, "write", { path: "a.md", body: `Use ${token.token}` })).json.error.code).toBe(
      "SECRET_DETECTED",
    );
    expect((await post(box, tokens.admin, "activity")).json.days).toContainEqual(
      expect.objectContaining({ user: "ci", client: "claude", reads: 1, writes: 1 }),
    );
    expect(JSON.stringify([filesUnder(box.home), await box.ams("token", "list")])).not.toContain(token.token.slice(4));
    for (const file of ["tokens.json", "daemon.json"])
      expect(statSync(join(box.home, "state", file)).mode & 0o077).toBe(0);
    await box.ams("token", "revoke", token.id);
    const expired = await tokenFor(box, "ci", "member", "--expires", "2020-01-01");
    for (const invalid of [token, expired, { token: "ams_0" }])
      expect((await post(box, invalid, "recent")).status).toBe(401);
  });
});

test.runIf(process.platform === "linux")("another address takes tokens, and is served beside loopback", async () => {
  const box = await DaemonSandbox.create();
  const start = () => box.ams("daemon", "start", "--host", "127.0.0.2");
  expect((await start()).json.error).toMatchObject({
    code: "INVALID_CONFIG",
    fix: expect.stringContaining("token create"),
  });
  const token = await tokenFor(box, "dev", "reader");
  expect((await start()).json).toMatchObject({ running: true, host: "127.0.0.2" });
  const ask = async (headers) => (await fetch(`http://127.0.0.2:${box.port}/api/v1/memory/recent`, { headers })).status;
  expect([await ask(), await ask(bearer(token)), (await post(box, undefined, "recent")).status]).toEqual([
    401, 200, 401,
  ]);
  expect((await post(box, token, "recent", {}, { host: "rebound.example" })).status).toBe(403);
  expect((await box.ams("daemon", "stop")).json.stopped).toBe(true);
});

test("behind a proxy only its public address is taken, and only with tokens", async () => {
  const box = await DaemonSandbox.started();
  const proxied = { "x-forwarded-for": "127.0.0.9" };
  expect((await post(box, undefined, "recent", {}, proxied)).status).toBe(403);
  const token = await tokenFor(box, "dev", "reader");
  box.configure({ daemon: { publicUrl: "https://ams.example" } });
  expect((await box.ams("daemon", "start")).json.error.code).toBe("DAEMON_UNAVAILABLE");
  await box.ams("daemon", "restart");
  const statusFrom = async (origin, sentToken = token) =>
    (await post(box, sentToken, "recent", {}, { ...proxied, host: "ams.example", origin })).status;
  const origins = ["https://ams.example", "http://ams.example", "https://other.example", "null"];
  expect(await Promise.all(origins.map((origin) => statusFrom(origin)))).toEqual([200, 403, 403, 403]);
  expect(await statusFrom(origins[0], null)).toBe(401);
});

test("a caller that names itself anew each time does not make the counts grow", async () => {
  const { home } = new Sandbox();
  const counter = new ActivityCounter(home);
  for (let call = 0; call < 500; call++) counter.count("dev", `client-${call}`, "reads");
  await counter.save();
  expect(readActivity(home).map(({ reads }) => reads)).toEqual([...Array(20).fill(1), 480]);
});
