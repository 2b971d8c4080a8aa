import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { mcpUrl } from "../../../src/daemon-client/discovery.ts";
import { loopback, toIdentityHeaders } from "../../../src/daemon-client/request.ts";
import { type DaemonStatus, readDaemonStatus } from "../../../src/daemon-client/status.ts";
import { AmsError } from "../../../src/platform/errors.ts";
import { queryGit } from "../../../src/platform/git.ts";
import { amsBinary, type ProcessContext, timeNode } from "../timing.ts";

type CallTool = <Answer>(name: string, args: Record<string, unknown>) => Promise<Answer>;

/** The real daemon, running on a free port for a workspace with one project. */
export class BenchDaemon {
  readonly #clients: Client[] = [];

  private constructor(
    readonly context: ProcessContext,
    readonly port: number,
    readonly project: string,
  ) {}

  static async use<T>(context: ProcessContext, work: (daemon: BenchDaemon) => Promise<T>): Promise<T> {
    const daemon = new BenchDaemon(context, await findFreePort(), join(context.workspace.home, "project"));
    mkdirSync(daemon.project);
    queryGit("-C", daemon.project, "init");
    await daemon.ams("project", "init");
    await daemon.ams("sync");
    try {
      await daemon.ams("daemon", "start");
      await daemon.waitUntilIdle();
      return await work(daemon);
    } finally {
      await Promise.all(daemon.#clients.map((client) => client.close()));
      await timeNode({ ...context, signal: undefined }, [amsBinary, "daemon", "stop"], daemon.#processOptions);
    }
  }

  ams(...args: string[]): ReturnType<typeof timeNode> {
    return timeNode(this.context, [amsBinary, ...args], this.#processOptions);
  }

  status(): Promise<DaemonStatus> {
    return readDaemonStatus({ ...this.context.workspace.settings, port: this.port });
  }

  /** Waits until the daemon has no work left and has used little CPU for a second. */
  async waitUntilIdle(): Promise<DaemonStatus> {
    for (let before = await this.status(); ; ) {
      await sleep(1000, undefined, { signal: this.context.signal });
      const now = await this.status();
      const [memory] = now.memories ?? [];
      const problem = memory ? memory.problem : "it is not running";
      if (problem) throw new AmsError("INTERNAL", `The benchmark's daemon failed: ${problem}`, "Run `ams doctor`.");
      const isIdle = (now.cpu_ms ?? 0) - (before.cpu_ms ?? 0) < 100;
      if (isIdle && memory?.watched && !memory.activity && memory.pending_vectors === 0) return now;
      before = now;
    }
  }

  /** Connects the MCP SDK's client, as an agent in the project would. `call` throws if the tool returns an error. */
  async connect(): Promise<{ client: Client; call: CallTool }> {
    const client = new Client({ name: "bench", version: "1" });
    const requestInit = { headers: toIdentityHeaders({ project: this.project }) };
    await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl(this.port)), { requestInit }));
    this.#clients.push(client);
    const call: CallTool = async <Answer>(name: string, args: Record<string, unknown>) => {
      this.context.signal?.throwIfAborted();
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(JSON.stringify(content));
      return structuredContent as Answer;
    };
    return { client, call };
  }

  get #processOptions() {
    return { cwd: this.project, env: { AMS_PORT: String(this.port) } };
  }
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, loopback);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
