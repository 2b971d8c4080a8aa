import type { Caller } from "../operations/operation.ts";

/** The variables that agents set for the commands they run. */
const agentsByVariable = {
  CLAUDECODE: "claude",
  CODEX_THREAD_ID: "codex",
  CODEX_SANDBOX: "codex",
  COPILOT_CLI: "copilot",
  CURSOR_AGENT: "cursor",
  GEMINI_CLI: "gemini",
  OPENCODE: "opencode",
};

/** A terminal means a person, unless an agent is known to be driving it. */
export function detectCaller(): { agent?: string; person?: Caller["person"] } {
  const { env } = process;
  const declared = env.AI_AGENT && (env.AI_AGENT.match(/[\w.@-]{1,40}/)?.[0] ?? "agent");
  const agent = Object.entries(agentsByVariable).find(([name]) => env[name])?.[1] ?? declared;
  if (agent) return { agent };
  return isTerminal(0) || isTerminal(1) ? { person: { ask: (question) => ask(question) } } : {};
}

export function isTerminal(descriptor: number): boolean {
  return process.getBuiltinModule("node:tty").isatty(descriptor);
}

/** Reads one line, prefilled with `draft`. Returns undefined without a terminal, and on Escape, Ctrl-C or Ctrl-D. */
export function ask(question: string, draft = ""): Promise<string | undefined> {
  if (!isTerminal(0)) return Promise.resolve(undefined);
  const line = process
    .getBuiltinModule("node:readline")
    .createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    const onKey = (_: string, key?: { name?: string }) => {
      if (key?.name !== "escape") return;
      process.stderr.write("\n");
      line.close();
    };
    process.stdin.on("keypress", onKey);
    line.on("close", () => {
      process.stdin.off("keypress", onKey);
      resolve(undefined);
    });
    line.question(question, (answer) => {
      resolve(answer);
      line.close();
    });
    line.write(draft);
  });
}
