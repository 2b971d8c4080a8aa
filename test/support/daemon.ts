import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, vi } from "vitest";
import { codeRepository } from "./git.ts";
import { Sandbox } from "./sandbox.ts";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** The limit only catches a hang. */
export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });

/** The pids of the live children of a process, or of the process itself. */
export function liveProcesses({ pid, parent }) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(
      ([own, itsParent, state]) => (Number(own) === pid || Number(itsParent) === parent) && !state.startsWith("Z"),
    )
    .map(([own]) => Number(own));
}

/** A sandbox with a port of its own, for the built daemon. */
export class DaemonSandbox extends Sandbox {
  /** Whatever daemon it starts is stopped when the test ends. */
  static async create(notes = {}, env = {}, { cleanUp = onTestFinished } = {}) {
    const port = await freePort();
    const box = Object.assign(new DaemonSandbox(notes, { AMS_PORT: `${port}`, ...env }), { port });
    cleanUp(() => box.ams("daemon", "stop"));
    return box;
  }

  static async started(notes, env, config) {
    const box = await DaemonSandbox.create(notes, env);
    if (config) box.configure(config);
    await box.startDaemon();
    return box;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  async startDaemon() {
    const { json } = await this.ams("daemon", "start");
    expect(json).toMatchObject({ running: true, port: this.port });
    return json;
  }

  in(folder, ...args) {
    return this.start(args, {}, folder).finished;
  }

  /** A registered project. */
  async project(name = "app", call = {}) {
    const cwd = codeRepository(name);
    await this.run("projectInit", { instructions: false }, { cwd, ...call });
    return cwd;
  }

  /** With `node:http`, which unlike `fetch` sends any Host and any bytes. */
  http(path, { body, headers, method = body === undefined ? "GET" : "POST" } = {}) {
    const sent = { ...(body !== undefined && { "content-type": "application/json" }), ...headers };
    return new Promise((resolve, reject) => {
      request({ host: "127.0.0.1", port: this.port, path, method, headers: sent, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, json: text && JSON.parse(text) });
      })
        .on("error", reject)
        .end(typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    });
  }

  async rest(name, body = {}, project = undefined) {
    const headers = project && { "x-ams-project": encodeURI(project) };
    return (await this.http(`/api/v1/memory/${name}`, { body, headers })).json;
  }

  async found(query, options = {}) {
    return (await this.rest("search", { query, ...options })).results.map(({ path }) => path);
  }

  /** What the daemon says of its first memory. */
  async memoryStatus() {
    return (await this.http("/api/v1/daemon")).json.memories[0];
  }

  /** Until a read no longer looks at the files itself. */
  watching() {
    return eventually(async () => expect(await this.memoryStatus()).toMatchObject({ watched: true }));
  }

  async connect(
    project,
    client = new Client({ name: "test", version: "1" }),
    Transport = StreamableHTTPClientTransport,
  ) {
    const headers = project ? { "X-AMS-Project": encodeURI(project) } : {};
    await client.connect(new Transport(new URL(`${this.url}/mcp`), { requestInit: { headers } }));
    onTestFinished(() => client.close());
    return Object.assign(client, { call: (name, args) => callTool(client, name, args) });
  }
}

/** The object in the text, which must be the structured result too. */
export async function callTool(client, name, args = {}) {
  const { content, structuredContent, isError } = await client.callTool({ name: `memory_${name}`, arguments: args });
  if (isError) expect(structuredContent).toBeUndefined();
  else expect(content).toEqual([{ type: "text", text: JSON.stringify(structuredContent) }]);
  return JSON.parse(content[0].text);
}
