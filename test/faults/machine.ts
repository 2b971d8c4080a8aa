import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DaemonSandbox, freePort } from "../support/daemon.ts";
import { newFolder } from "../support/git.ts";
import { ProcessList } from "./processes.ts";

/** This is longer than any time-out in AMS itself. */
const hangTimeoutMs = 180_000;
/** The fields of `struct controls` in preload.c, in order. */
const controls = ["isLimited", "roomBytes", "clockOffsetSeconds"];

/** An AMS home whose disk space and clock can be set. It calls AMS through the CLI, REST or MCP. */
export class Machine extends DaemonSandbox {
  static async withPreload(name, preload, env = {}) {
    const port = await freePort();
    const folder = newFolder("controls");
    const machine = new Machine({}, { AMS_PORT: `${port}`, ORT_DISABLE_TELEMETRY: "1", ...env });
    Object.assign(machine, { name, port, processes: new ProcessList(join(folder, "processes")), clockMoves: 0 });
    Object.assign(machine.env, {
      LD_PRELOAD: preload,
      UV_USE_IO_URING: "0", // io_uring would bypass the preload.
      FAULTS_DISK: machine.home,
      FAULTS_CONTROLS: join(folder, "controls"),
      FAULTS_PROCESSES: machine.processes.path,
    });
    writeFileSync(machine.env.FAULTS_CONTROLS, Buffer.alloc(8 * controls.length));
    return machine;
  }

  setControls(values) {
    const file = openSync(this.env.FAULTS_CONTROLS, "r+");
    for (const [name, value] of Object.entries(values))
      writeSync(file, BigInt64Array.of(BigInt(value)), 0, 8, 8 * controls.indexOf(name));
    closeSync(file);
  }

  // Each `by…` method returns `{ answer }` or `{ error }`, or `{ aborted }` if the process or connection ended first.

  async byCli({ args, stdin = "" }) {
    const { child, finished } = this.start(args);
    child.stdin.on("error", () => {}).end(stdin);
    const timer = setTimeout(() => child.kill("SIGKILL"), hangTimeoutMs);
    const { status, signal, json, stderr } = await finished.finally(() => clearTimeout(timer));
    if (child.killed) return { error: { code: "HUNG" } };
    if (/^\s+at .*:\d+/m.test(stderr)) return { error: { code: "STACK_TRACE", message: stderr } };
    if (json) return json.error ? { error: json.error } : { answer: json };
    if (signal === "SIGKILL" || signal === "SIGTERM") return { aborted: "killed" };
    return { error: { code: "CRASHED", message: `${signal ?? status} ${stderr}` } };
  }

  byRest({ name, input }) {
    return this.#post(`/api/v1/memory/${name}`, input, (json, ok) => (ok ? { answer: json } : { error: json.error }));
  }

  byMcp({ name, input }) {
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: `memory_${name}`, arguments: input } };
    const interpret = ({ result, error }) => {
      if (!result) return { error };
      return result.isError
        ? { error: JSON.parse(result.content[0].text).error }
        : { answer: result.structuredContent };
    };
    // Outside a project, an agent's candidates would be for every project, which only a person approves.
    return this.#post("/mcp", call, interpret, { "x-ams-project": encodeURI(this.checkout) });
  }

  async #post(path, body, interpret, headers = {}) {
    const reply = await Promise.race([
      this.http(path, { body, headers: { ...headers, accept: "application/json, text/event-stream" } }).catch(
        (aborted) => ({ aborted }),
      ),
      sleep(hangTimeoutMs, undefined, { ref: false }),
    ]);
    if (!reply) return { error: { code: "HUNG" } };
    if (reply.aborted) return { aborted: reply.aborted.code === "ECONNREFUSED" ? "no daemon" : "killed" };
    return interpret(reply.json, reply.status === 200);
  }

  /** Runs a command while no fault is active, and throws if it fails. */
  async mustRun(...args) {
    const { answer, ...failure } = await this.byCli({ args });
    if (!answer) throw new Error(`On the ${this.name}, ams ${args.join(" ")} failed: ${JSON.stringify(failure)}`);
    return answer;
  }
}
