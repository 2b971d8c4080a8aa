import { rmSync } from "node:fs";
import { Agent } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings } from "../../../src/config/settings.ts";
import { requestDaemon, toIdentityHeaders } from "../../../src/daemon-client/request.ts";
import { vectorSpaceId } from "../../../src/embedding/manifest.ts";
import { VectorCache } from "../../../src/embedding/vector-cache.ts";
import { type EmbeddingInput, fromBlob, passageHash } from "../../../src/embedding/vectors.ts";
import { createContext } from "../../../src/operations/context.ts";
import { messageOf } from "../../../src/platform/errors.ts";
import { type Database, statement } from "../../../src/platform/sqlite/connection.ts";
import { searchMemory } from "../../../src/search/pipeline.ts";
import type { SearchResponse } from "../../../src/search/schemas.ts";
import { loadTokenCounter } from "../../../src/text/analysis/token-counter.ts";
import {
  latencyPercentiles,
  type Measurement,
  median,
  mergeMeasurements,
  prefixFigures,
} from "../../support/measurement.ts";
import { fillSearchableMemory, type SpeedContext, withDatabase } from "../setup.ts";
import { timeCall } from "../timing.ts";
import { BenchDaemon } from "./bench-daemon.ts";
import { measureReindex } from "./reindex.ts";

const warmUpQueries = 100;
const loadClients = 32;

export async function measureDaemon(context: SpeedContext): Promise<Measurement> {
  const { sizes } = context;
  const { chunks, nextQuery } = await fillSearchableMemory(context);
  const uncached = 5 * sizes.embeddedNotes;
  const prepare = () => withDatabase(context, (db) => cacheVectorsExcept(uncached, db, context));
  const methodNote = `The daemon serves generated vectors. A rebuild finds all but ${uncached} of them cached, and embeds those with the real model.`;
  return BenchDaemon.use(context, async (daemon) =>
    mergeMeasurements([
      { figures: { chunks }, notes: [methodNote] },
      await measureToolList(daemon),
      await measureOverhead(daemon, nextQuery, sizes.queries),
      await measureSave(daemon),
      await measureReindex(daemon, nextQuery, { idleSeconds: sizes.daemonSeconds, prepare }),
      await measureLoad(daemon, nextQuery, sizes.daemonSeconds),
    ]),
  );
}

function cacheVectorsExcept(count: number, db: Database, { workspace: { home }, model }: SpeedContext): void {
  rmSync(join(home, "cache"), { recursive: true, force: true });
  const sql = "SELECT lead, text, vector FROM chunks JOIN vectors ON chunk = chunks.id LIMIT -1 OFFSET ?";
  const rows = statement<EmbeddingInput & { vector: Buffer }>(db, sql).all(count);
  const cache = new VectorCache(home, vectorSpaceId(model.manifest));
  cache.put(rows.map((row) => ({ hash: passageHash(row), vectors: [fromBlob(row.vector)] })));
  cache.close();
}

async function measureToolList(daemon: BenchDaemon): Promise<Measurement> {
  const { client } = await daemon.connect();
  const { tools } = await client.listTools();
  const count = loadTokenCounter();
  return {
    figures: {
      tool_list_tokens: count(JSON.stringify(tools)),
      instruction_tokens: count(client.getInstructions() ?? ""),
    },
  };
}

/**
 * Measures what MCP adds to a search. Each query goes once to the daemon and once to `search` in this process, and the
 * two share no cache.
 */
async function measureOverhead(daemon: BenchDaemon, nextQuery: () => string, queries: number): Promise<Measurement> {
  const { call } = await daemon.connect();
  const { settings, scope } = createContext(loadSettings(daemon.context.workspace.env, daemon.project), {
    channel: "cli",
  });
  const agent = new Agent({ keepAlive: true });
  const headers = toIdentityHeaders({ project: daemon.project });
  /** Searches with a plain HTTP request, and returns the milliseconds that the daemon reports. */
  async function post(query: string): Promise<number> {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "memory_search", arguments: { query } },
    });
    const { text, headers: responseHeaders } = await requestDaemon(daemon.port, { path: "/mcp", body, headers, agent });
    if (!JSON.parse(text).result.structuredContent) throw new Error(text);
    return Number(/dur=([\d.]+)/.exec(String(responseHeaders["server-timing"]))?.[1]);
  }
  return withDatabase(daemon.context, async (db) => {
    async function compare(overMcp: (query: string) => Promise<unknown>) {
      const times = { mcp: [] as number[], direct: [] as number[] };
      for (let round = -warmUpQueries; round < queries; round++) {
        const query = nextQuery();
        const routes = [
          ["mcp", () => overMcp(query)],
          ["direct", () => searchMemory({ db, scope, settings, notices: [] }, { query, mode: "hybrid" })],
        ] as const;
        for (const [route, run] of round % 2 ? routes : routes.toReversed()) {
          const ms = await timeCall(run);
          if (round >= 0) times[route].push(ms);
        }
      }
      return times;
    }
    const inDaemon: number[] = [];
    const plain = await compare(async (query) => inDaemon.push(await post(query)));
    const sdk = await compare((query) => call("memory_search", { query }));
    const medianOverhead = (times: number[], direct: number[]) =>
      median(times.map((ms, index) => ms - (direct[index] ?? 0)));
    const overheads = {
      mcp_adds_ms: medianOverhead(sdk.mcp, sdk.direct),
      mcp_adds_with_plain_client_ms: medianOverhead(plain.mcp, plain.direct),
      mcp_adds_in_daemon_ms: medianOverhead(inDaemon.slice(warmUpQueries), plain.direct),
    };
    const latencies = {
      ...prefixFigures("mcp", latencyPercentiles(sdk.mcp)),
      ...prefixFigures("direct", latencyPercentiles(sdk.direct)),
    };
    return { figures: { ...latencies, ...overheads } };
  }).finally(() => agent.destroy());
}

/** Each client runs whole tasks without a pause: begin, six searches, recent, finish and confirm. */
async function measureLoad(daemon: BenchDaemon, nextQuery: () => string, seconds: number): Promise<Measurement> {
  const deadline = performance.now() + 1000 * seconds;
  const times: number[] = [];
  const errors: string[] = [];
  async function runClient(): Promise<void> {
    const { call } = await daemon.connect();
    async function timedCall<Answer>(name: string, args: Record<string, unknown>): Promise<Answer> {
      const started = performance.now();
      return call<Answer>(name, args).finally(() => times.push(performance.now() - started));
    }
    while (performance.now() < deadline) {
      daemon.context.signal?.throwIfAborted();
      try {
        const { task_id } = await timedCall<{ task_id: string }>("memory_begin_task", { task: nextQuery() });
        for (let count = 0; count < 3; count++) {
          await timedCall("memory_search", { query: nextQuery() });
          await timedCall("memory_search", { query: nextQuery(), phase: "P3", task_id });
        }
        await timedCall("memory_recent", { type: "session" });
        const session = { task: nextQuery(), task_id, decisions: [`${nextQuery()}, ${nextQuery()}.`] };
        const { candidates } = await timedCall<{ candidates: { id: string }[] }>("memory_finish_task", session);
        for (const { id } of candidates) await timedCall("memory_confirm_candidate", { id, decision: "approve" });
      } catch (error) {
        errors.push(messageOf(error));
      }
    }
  }
  await Promise.all(Array.from({ length: loadClients }, runClient));
  return {
    figures: prefixFigures("load", {
      clients: loadClients,
      seconds,
      calls: times.length,
      errors: errors.length,
      ...latencyPercentiles(times),
    }),
    notes: errors.slice(0, 1).map((first) => `The first error under load: ${first}`),
  };
}

/** Measures the time from saving a note to the first search that finds it. */
async function measureSave(daemon: BenchDaemon): Promise<Measurement> {
  const { call } = await daemon.connect();
  const times: number[] = [];
  for (const query of ["zqsavedalpha", "zqsavedbravo", "zqsavedcharlie", "zqsaveddelta", "zqsavedecho"]) {
    await daemon.waitUntilIdle();
    const path = `saved/${query}.md`;
    daemon.context.workspace.write([[path, `# Saved\n\nThis note is about ${query}.`]]);
    const isFound = async () => (await call<SearchResponse>("memory_search", { query })).results[0]?.path === path;
    const started = performance.now();
    while (!(await isFound()) && performance.now() - started < 10_000) await sleep(20);
    times.push(performance.now() - started);
  }
  return { figures: { saved_to_found_ms: median(times), saved_to_found_max_ms: Math.max(...times) } };
}
