import { Agent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings } from "../../../src/config/settings.ts";
import { requestDaemon, toIdentityHeaders } from "../../../src/daemon-client/request.ts";
import { createContext } from "../../../src/operations/context.ts";
import { messageOf } from "../../../src/platform/errors.ts";
import { type SearchAnswer, search } from "../../../src/search/search.ts";
import { tokenCounter } from "../../../src/text/tokens.ts";
import { type Findings, prefixed } from "../../findings.ts";
import { withDatabase } from "../prepare.ts";
import { median, spreadOf, timeCall } from "../timing.ts";
import type { Served } from "./served.ts";

const warmUpQueries = 100;
const clients = 32;

export async function measureToolList(served: Served): Promise<Findings> {
  const { client } = await served.connect();
  const [{ tools }, count] = [await client.listTools(), tokenCounter()];
  return {
    figures: {
      tool_list_tokens: count(JSON.stringify(tools)),
      instruction_tokens: count(client.getInstructions() ?? ""),
    },
  };
}

/** Each query goes once to the daemon and once to the bare function, each of which has its own caches. */
export async function measureOverhead(served: Served, draw: () => string, queries: number): Promise<Findings> {
  const { call } = await served.connect();
  const { settings, scope } = createContext(loadSettings(served.stage.workspace.env, served.project), {
    channel: "cli",
  });
  const [agent, headers] = [new Agent({ keepAlive: true }), toIdentityHeaders({ project: served.project })];
  /** Gives the time that the daemon says it took. */
  async function post(query: string): Promise<number> {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "memory_search", arguments: { query } },
    });
    const { text, headers: said } = await requestDaemon(served.port, { path: "/mcp", body, headers, agent });
    if (!JSON.parse(text).result.structuredContent) throw new Error(text);
    return Number(/dur=([\d.]+)/.exec(String(said["server-timing"]))?.[1]);
  }
  return withDatabase(served.stage, async (db) => {
    async function compare(overMcp: (query: string) => Promise<unknown>) {
      const times = { mcp: [] as number[], direct: [] as number[] };
      for (let round = -warmUpQueries; round < queries; round++) {
        const query = draw();
        const ways = [
          ["mcp", () => overMcp(query)],
          ["direct", () => search({ db, scope, settings, notices: [] }, { query, mode: "hybrid" })],
        ] as const;
        for (const [way, ask] of round % 2 ? ways : ways.toReversed()) {
          const ms = await timeCall(ask);
          if (round >= 0) times[way].push(ms);
        }
      }
      return times;
    }
    const inDaemon: number[] = [];
    const plain = await compare(async (query) => inDaemon.push(await post(query)));
    const sdk = await compare((query) => call("memory_search", { query }));
    const added = (times: number[], direct: number[]) => median(times.map((ms, index) => ms - (direct[index] ?? 0)));
    const parts = {
      mcp_adds_ms: added(sdk.mcp, sdk.direct),
      mcp_adds_with_plain_client_ms: added(plain.mcp, plain.direct),
      mcp_adds_in_daemon_ms: added(inDaemon.slice(warmUpQueries), plain.direct),
    };
    const spreads = { ...prefixed("mcp", spreadOf(sdk.mcp)), ...prefixed("direct", spreadOf(sdk.direct)) };
    return { figures: { ...spreads, ...parts } };
  }).finally(() => agent.destroy());
}

/** Each client works through whole tasks, with no pause: begin, six searches, recent, finish and confirm. */
export async function measureLoad(served: Served, draw: () => string, seconds: number): Promise<Findings> {
  const deadline = performance.now() + 1000 * seconds;
  const [times, errors] = [[] as number[], [] as string[]];
  async function work(): Promise<void> {
    const { call } = await served.connect();
    async function timed<Answer>(name: string, args: Record<string, unknown>): Promise<Answer> {
      const started = performance.now();
      return call<Answer>(name, args).finally(() => times.push(performance.now() - started));
    }
    while (performance.now() < deadline) {
      served.stage.signal?.throwIfAborted();
      try {
        const { task_id } = await timed<{ task_id: string }>("memory_begin_task", { task: draw() });
        for (let count = 0; count < 3; count++) {
          await timed("memory_search", { query: draw() });
          await timed("memory_search", { query: draw(), phase: "P3", task_id });
        }
        await timed("memory_recent", { type: "session" });
        const session = { task: draw(), task_id, decisions: [`${draw()}, ${draw()}.`] };
        const { candidates } = await timed<{ candidates: { id: string }[] }>("memory_finish_task", session);
        for (const { id } of candidates) await timed("memory_confirm_candidate", { id, decision: "approve" });
      } catch (error) {
        errors.push(messageOf(error));
      }
    }
  }
  await Promise.all(Array.from({ length: clients }, work));
  return {
    figures: prefixed("load", { clients, seconds, calls: times.length, errors: errors.length, ...spreadOf(times) }),
    notes: errors.slice(0, 1).map((first) => `The first error under load: ${first}`),
  };
}

/** From saving a note to a search that finds it. */
export async function measureSave(served: Served): Promise<Findings> {
  const { call } = await served.connect();
  const times: number[] = [];
  for (const query of ["zqsavedalpha", "zqsavedbravo", "zqsavedcharlie", "zqsaveddelta", "zqsavedecho"]) {
    await served.settle();
    const path = `saved/${query}.md`;
    served.stage.workspace.write([[path, `# Saved\n\nThis note is about ${query}.`]]);
    const isFound = async () => (await call<SearchAnswer>("memory_search", { query })).results[0]?.path === path;
    const started = performance.now();
    while (!(await isFound()) && performance.now() - started < 10_000) await sleep(20);
    times.push(performance.now() - started);
  }
  return { figures: { saved_to_found_ms: median(times), saved_to_found_max_ms: Math.max(...times) } };
}
