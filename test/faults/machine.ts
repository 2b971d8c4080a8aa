import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, Served } from "../support/daemon.ts";
import { newFolder } from "../support/git.ts";
import { Roll } from "./processes.ts";

/** Longer than any wait of the product's own. */
const hangMs = 180_000;
const dials = ["isLimited", "roomBytes", "clockOffsetSeconds"];

/** A home whose disk and clock can be set, and the three ways to call AMS there. */
export class Machine extends Served {
  static async named(name, preload, env = {}) {
    const [port, controls] = [await freePort(), newFolder("controls")];
    const machine = new Machine({}, { AMS_PORT: `${port}`, ORT_DISABLE_TELEMETRY: "1", ...env });
    Object.assign(machine, { name, port, roll: new Roll(join(controls, "roll")), clockMoves: 0 });
    Object.assign(machine.env, {
      LD_PRELOAD: preload,
      UV_USE_IO_URING: "0", // which would write behind the preload's back
      FAULTS_DISK: machine.home,
      FAULTS_DIALS: join(controls, "dials"),
      FAULTS_ROLL: machine.roll.path,
    });
    writeFileSync(machine.env.FAULTS_DIALS, Buffer.alloc(8 * dials.length));
    return machine;
  }

  set(values) {
    const file = openSync(this.env.FAULTS_DIALS, "r+");
    for (const [name, value] of Object.entries(values))
      writeSync(file, BigInt64Array.of(BigInt(value)), 0, 8, 8 * dials.indexOf(name));
    closeSync(file);
  }

  // Each way gives `{ answer }`, `{ error }`, or `{ cut }` if the process or the connection ended with neither.

  async byCli({ args, stdin = "" }) {
    const { child, finished } = this.start(args);
    child.stdin.on("error", () => {}).end(stdin);
    const timer = setTimeout(() => child.kill("SIGKILL"), hangMs);
    const { status, signal, json, stderr } = await finished.finally(() => clearTimeout(timer));
    if (child.killed) return { error: { code: "HUNG" } };
    if (/^\s+at .*:\d+/m.test(stderr)) return { error: { code: "STACK_TRACE", message: stderr } };
    if (json) return json.error ? { error: json.error } : { answer: json };
    if (signal === "SIGKILL" || signal === "SIGTERM") return { cut: "killed" };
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
        (cut) => ({ cut }),
      ),
      sleep(hangMs, undefined, { ref: false }),
    ]);
    if (!reply) return { error: { code: "HUNG" } };
    if (reply.cut) return { cut: reply.cut.code === "ECONNREFUSED" ? "no daemon" : "killed" };
    return interpret(reply.json, reply.status === 200);
  }

  /** For a command that no fault disturbs. */
  async must(...args) {
    const { answer, ...failure } = await this.byCli({ args });
    if (!answer) throw new Error(`On the ${this.name}, ams ${args.join(" ")} failed: ${JSON.stringify(failure)}`);
    return answer;
  }
}
