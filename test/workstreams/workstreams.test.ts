import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readWorkstream, saveWorkstream } from "../../src/handoffs/state/workstreams.ts";
import { MemoryStore } from "../../src/store/memory-store.ts";
import { readHandoffs } from "../../src/store/records/handoffs.ts";
import { loadTokenCounter } from "../../src/text/analysis/token-counter.ts";
import { codeRepository, newFolder } from "../support/git.ts";
import { filesUnder } from "../support/sandbox.ts";
import { withFakeClients } from "./fake-clients.ts";

const [queue, consumer, retries] = ["Move orders to the queue", "Write the consumer", "Add the retry budget"];
const handoffFor = async (box, cwd, agent) =>
  (await box.run("beginTask", { task: "Go on" }, { cwd, agent, channel: "mcp" })).handoff;
const printedOn = ({ screen }) => JSON.parse(/\{"agent".*/.exec(screen)[0]);

describe("a session's catch-up", () => {
  test("is what the others did since, once, and it is counted", async () => {
    const { box, cwd, ams } = await withFakeClients();
    const first = (await ams(["run", "claude"], { ask: queue })).json;
    const codex = (await ams(["run", "codex"], { ask: consumer })).json;
    const second = (await ams(["run", "claude"], { ask: retries })).json;
    expect([first.injected, second.resumed]).toEqual([undefined, first.id]);
    expect(codex.injected).toContain(queue);
    expect(second.injected).toContain(consumer);
    expect(second.injected).not.toContain(queue);
    const latest = (await ams(["run"], { ask: "Name the branch" })).json;
    expect([latest.resumed, latest.injected]).toEqual([first.id, undefined]);

    await ams(["run", "codex"], { ask: "Tidy the logs" });
    const third = (await ams(["run", "claude"], { ask: "Ship it" })).json;
    expect(third.injected).toContain("Tidy the logs");
    expect(third.injected).not.toContain(consumer);
    const texts = [third.injected, second.injected, codex.injected];
    const counts = texts.map(loadTokenCounter("o200k_base"));
    expect(second.injected).toContain(`mem:${counts[1]} tkns`);
    expect(await box.run("usage", {}, { cwd })).toMatchObject({
      calls: 3,
      total_tokens: counts[0] + counts[1] + counts[2],
    });
    expect((await box.run("recalls", {}, { cwd })).recalls.map(({ text }) => text)).toEqual(texts);
  });

  test("is everything with --fresh, within 1,500 tokens and without secrets", async () => {
    const { ams } = await withFakeClients();
    const secret = `ghp_${"aB3dE5fG7hJ9".repeat(3)}`;
    const wordy = (seed) =>
      Array.from({ length: 8 }, (_, at) => `我试过${seed}${at}${"鑫龘".repeat(60)}但不行。`).join("\n");
    const first = (await ams(["run", "claude"], { ask: `${queue} with ${secret}`, answer: wordy("甲") })).json;
    await ams(["run", "codex"], { ask: consumer, answer: wordy("乙") });
    const fresh = (await ams(["run", "claude", "--fresh"], { ask: retries })).json;
    expect(fresh.id).not.toBe(first.id);
    expect(fresh.injected).toMatch(new RegExp(`${consumer}[^]*claude: ${queue}`));
    expect(fresh.injected).not.toContain(secret);
    expect(loadTokenCounter("o200k_base")(fresh.injected)).toBeLessThanOrEqual(1500);
    expect((await ams(["run"])).json.resumed).toBe(fresh.id);
  });

  test("is kept if the client is closed before a prompt, and is not offered again beside its channel", async () => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["run", "codex"], { ask: queue });
    const idle = await running(["run", "claude"]);
    expect(await handoffFor(box, cwd, "claude")).toBeNull();
    await idle.quit();
    expect((await box.run("usage", {}, { cwd })).calls).toBe(1);
    const { json, stderr } = await ams(["run", "claude"], { ask: consumer });
    expect([json.resumed, json.injected]).toEqual([undefined, expect.stringContaining(queue)]);
    expect(stderr).toBe("Starting Claude Code, with a hand-off from codex.\n");
  });

  test("waits for memory_begin_task where the client has no channel", async () => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["run", "claude"], { ask: queue });
    await ams(["run", "codex"], { ask: consumer });
    const kimi = await running(["run", "kimi"], { ask: retries });
    expect(await handoffFor(box, cwd, "kimi")).toMatchObject({ goal: consumer, earlier: [`claude: ${queue}`] });
    expect(await handoffFor(box, cwd, "kimi")).toBeNull();
    expect((await kimi.quit()).stderr).toContain(`session ${kimi.client.id}, the only one that began here`);
    expect(await ams(["run"])).toMatchObject({ json: { resumed: kimi.client.id }, stderr: "Resuming Kimi Code.\n" });
  });

  test("is in none of Codex's arguments, and is kept until Codex has read it or asked for it", async () => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["run", "claude"], { ask: queue });
    const first = await ams(["run", "codex"], { ask: consumer, skipsFile: true });
    expect(first.json.args.join()).not.toContain(queue);
    expect(first.stderr).toContain("did not take its hand-off");
    const second = await running(["run", "codex", "--fresh"], { ask: retries, skipsFile: true });
    expect(JSON.stringify(await handoffFor(box, cwd, "codex"))).toContain(queue);
    expect((await second.quit()).stderr).not.toContain("did not take");
    expect((await box.run("usage", {}, { cwd })).calls).toBe(1);
  });

  test("comes by the hook to a resumed Codex alone, and no hook repeats a channel", async () => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["project", "init"]);
    await box.startDaemon();
    const hook = async (agent, session) => {
      const body = { agent, session, folder: cwd, moment: "start", expires: Date.now() + 60_000 };
      const { status, json } = await box.http("/api/v1/hook", { body });
      expect(status, JSON.stringify(json)).toBe(200);
      return json.context;
    };
    const { id } = (await ams(["run", "codex"], { ask: queue })).json;
    const claude = await running(["run", "claude"], { ask: consumer });
    expect([claude.client.injected, await hook("claude", claude.client.id)]).toEqual([
      expect.stringContaining(queue),
      undefined,
    ]);
    await claude.quit();
    const codex = await running(["run", "codex"]);
    const [addressed] = readHandoffs(new MemoryStore(box.context({ cwd }).scope, box.home)).filter(
      ({ to }) => to === "codex",
    );
    expect(await hook("codex", "neighbour")).not.toContain(addressed.id);
    expect(await hook("codex", id)).toMatch(new RegExp(`${addressed.id}[^]*${consumer}`));
    expect((await codex.quit()).stderr).not.toContain("did not take");
    expect((await ams(["run"])).stderr).toBe("Resuming Codex.\n");
  });

  test("leaves the ordinary hand-off to others if its launch is killed before a prompt", async () => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["run", "codex"], { ask: queue });
    await (await running(["run", "claude"])).killBoth();
    expect(await handoffFor(box, cwd, "opencode")).toMatchObject({ goal: queue });
  });

  test.each([undefined, retries])("is erased by forget after its launch was killed (prompt: %s)", async (ask) => {
    const { box, cwd, ams, running } = await withFakeClients();
    await ams(["run", "codex"], { ask: queue });
    await (await running(["run", "claude"], { ask })).killBoth();
    const kept = () => Object.values(filesUnder(join(box.home, "state", "launches"))).join();
    expect(kept()).toContain(queue);
    await box.run("forget", { match: queue, yes: true }, { cwd });
    expect(kept()).not.toContain(queue);
    expect((await ams(["run", "claude"], { ask: consumer })).stderr).not.toContain("did not take");
  });

  test.each(["quit", "killBoth"])("does not linger for a later chat after %s", async (end) => {
    const { box, cwd, ams, running, direct } = await withFakeClients();
    await ams(["run", "claude"], { ask: queue });
    await (await running(["run", "kimi"]))[end]();
    direct("codex", { ask: "Rename the logo" });
    expect(await handoffFor(box, cwd, "kimi")).toMatchObject({ goal: "Rename the logo" });
  });
});

describe("the wrapper", () => {
  test("passes arguments on untouched, but for its own two", async () => {
    const { ams } = await withFakeClients();
    const own = ["--json", "-p", "$(x) 'y'", "", "--user", "me", "--", "--yolo", "--help"];
    const { json } = await ams(["run", "--fresh", "claude", "--yolo", ...own]);
    expect(json.args.slice(-own.length)).toEqual(own);
    expect(json.args.slice(0, -own.length)).toEqual([
      "--session-id",
      json.id,
      "--dangerously-skip-permissions",
      expect.stringMatching(/^--plugin-dir=/),
    ]);
    for (const args of [["--help"], ["--version"], ["mcp", "list"]])
      expect(await ams(["run", "codex", ...args], {}, newFolder("anywhere"))).toMatchObject({
        json: { args },
        stderr: "",
      });
  });

  test("ends as its client does", async () => {
    const { ams, running } = await withFakeClients();
    expect(await ams(["run", "claude"], { ask: queue, status: 42 })).toMatchObject({ status: 42 });
    expect(await ams(["run", "claude"], { dies: "SIGKILL" })).toMatchObject({ signal: "SIGKILL" });
    for (const signal of ["SIGTERM", "SIGHUP"])
      expect(await (await running(["run"])).quit(signal)).toMatchObject({ signal });
    expect(await (await running(["run"])).quit("SIGINT")).toMatchObject({ status: 41 });
  });

  test("gives the client the terminal, and Ctrl-C once", async () => {
    const { box, cwd, envOf, ams } = await withFakeClients();
    const ended = await box.onTerminal(["run", "codex"], [['"pid"', "\x03"]], {
      cwd,
      env: envOf({ ask: queue, waits: true }),
    });
    expect([ended.status, printedOn(ended).isTerminal]).toEqual([41, true]);
    expect((await ams(["run"])).json.resumed).toBe(printedOn(ended).id);
  });

  test.each([
    [["run", "gemini"], 4, "Gemini CLI is not installed"],
    [["run", "vim"], 2, "claude, codex"],
    [["run"], 4, "no workstream"],
    [["continue"], 4, "no workstream"],
    [["run", "claude", "--fresh", "--continue"], 2, "--fresh"],
  ])("refuses %j on standard error", async (args, status, cause) => {
    const { ams } = await withFakeClients();
    expect(await ams(args)).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(cause) });
  });

  test("refuses a second launch while the first one's client lives", async () => {
    const { ams, running } = await withFakeClients();
    const { child, client } = await running(["run", "claude"], { ask: queue });
    const refusal = { status: 8, stdout: "", stderr: expect.stringContaining(`claude (process ${client.pid})`) };
    expect(await ams(["run", "codex"])).toMatchObject(refusal);
    child.kill("SIGKILL");
    expect(await ams(["run", "codex"])).toMatchObject(refusal);
  });
});

describe("the linked session", () => {
  test.each(["claude", "codex", "kimi"])("is %s's own, beside another chat and after a kill", async (agent) => {
    const { ams, running, direct } = await withFakeClients();
    const { client, killBoth } = await running(["run", agent, "-p", queue], { ask: queue });
    direct(agent, { ask: "Rename the logo" });
    await killBoth();
    expect((await ams(["run"])).json.resumed).toBe(client.id);
  });

  test("is none where two cannot be told apart, until the user names one", async () => {
    const { ams, running, direct } = await withFakeClients();
    const { client, quit } = await running(["run", "kimi"], { ask: queue });
    direct("kimi", { ask: "Rename the logo" });
    expect((await quit()).stderr).toContain("ams run kimi --session ID");
    expect((await ams(["run"])).json.resumed).toBeUndefined();
    expect((await ams(["run", "kimi", "--session", client.id])).json.args).toEqual(["--session", client.id]);
    expect((await ams(["run"])).json.resumed).toBe(client.id);
  });

  test("is reported once deleted, and no other takes its place", async () => {
    const { box, ams, direct } = await withFakeClients();
    const { id } = (await ams(["run", "claude"], { ask: queue })).json;
    await ams(["history", "import"]);
    rmSync(join(box.home, ".claude"), { recursive: true });
    direct("claude", { ask: "Rename the logo" });
    const { json, stderr } = await ams(["run"], { ask: consumer });
    expect(stderr).toContain(`no longer has this workstream's session ${id}`);
    expect([json.resumed, json.injected]).toEqual([undefined, expect.stringContaining(queue)]);
  });

  test("may be an existing one, on a first run at a terminal only", async () => {
    const { box, cwd, direct } = await withFakeClients();
    direct("claude", { ask: consumer });
    const { id } = direct("codex", { ask: queue });
    expect(printedOn(await box.onTerminal(["run"], [[`"${queue}"`, "\n"]], { cwd })).resumed).toBe(id);
    expect(printedOn(await box.onTerminal(["run", "claude"], [], { cwd })).resumed).toBeUndefined();
  });
});

describe("from another folder", () => {
  test("continue takes the latest checkout that is still what it was", async () => {
    const { box, cwd, ams } = await withFakeClients();
    const { id } = (await ams(["run", "codex"], { ask: queue })).json;
    const [moved, replaced, other, damaged] = ["a", "b", "c", "d"].map((name) => codeRepository(name));
    for (const folder of [moved, replaced, other, damaged]) await ams(["run", "claude"], { ask: consumer }, folder);
    renameSync(moved, `${moved}2`);
    rmSync(replaced, { recursive: true });
    mkdirSync(replaced);
    saveWorkstream(box.home, { ...readWorkstream(box.home, other), project: { id: "p-000000000000", name: "old" } });
    saveWorkstream(box.home, { ...readWorkstream(box.home, damaged), lastRun: "soon" });

    const { json, stderr } = await ams(["continue"], {}, box.home);
    expect(json).toMatchObject({ cwd, resumed: id });
    for (const report of [
      `${moved}, which has been moved`,
      `${replaced}, which has been replaced`,
      `${other}, which is no longer`,
      `${damaged}, which has a damaged`,
    ])
      expect(stderr).toContain(report);
    const there = await ams(["run", "claude"], {}, `${moved}2`);
    expect([there.json.resumed, there.stderr]).toEqual([undefined, expect.stringContaining(`moved from ${moved}`)]);
  });

  test("show only lists, without a terminal or with --json", async () => {
    const { box, cwd, ams } = await withFakeClients(["claude"]);
    const { id } = (await ams(["run", "claude"], { ask: queue })).json;
    const parent = newFolder("code");
    box.write({ "tool/go.mod": "", "node_modules/package.json": "", "deep/er/go.mod": "", "notes/a.md": "" }, parent);
    const { json } = await ams(["show"], {}, parent);
    expect(json).toMatchObject({
      clients: ["claude"],
      projects: [
        { folder: cwd, sessions: [{ agent: "claude", session_id: id }] },
        { name: "tool", source: "scan" },
      ],
    });
    expect((await ams(["show", "--no-scan"], {}, parent)).json.projects).toHaveLength(1);
    expect(JSON.parse((await box.onTerminal(["show", "--json"], [], { cwd: parent })).screen)).toEqual(json);
  });

  test("show launches the picked project, or a new one", async () => {
    const { box, cwd, envOf } = await withFakeClients();
    const options = { cwd: dirname(cwd), env: envOf({ status: 7 }) };
    const picked = await box.onTerminal(
      ["show", "--yolo", "--", "-m", "k2"],
      [
        ["Project [2]", "9\n"],
        ["Project [2]", "\n"],
        ["Client [1]", "kimi\n"],
      ],
      options,
    );
    expect([picked.status, printedOn(picked)]).toMatchObject([7, { cwd, args: ["--yolo", "-m", "k2"] }]);

    const dialogue = [
      ["Project [2]", "1\n"],
      ["Name:", "../up\n"],
      ["Name:", "bakery\n"],
      ["Client [1]", "\n"],
      ["memory live", "2\n"],
      ["Which one", "\n"],
    ];
    const made = await box.onTerminal(["show"], dialogue, options);
    const folder = join(dirname(cwd), "bakery");
    expect(printedOn(made)).toMatchObject({ agent: "claude", cwd: folder });
    expect(existsSync(join(folder, ".mcp.json"))).toBe(true);
  });
});
