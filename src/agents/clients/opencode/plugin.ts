// opencode has no hook commands, so AMS installs a plugin that passes opencode's events to `ams hook`.
import { join } from "node:path";
import type { AgentConnection, HookFile } from "../../config/client.ts";
import { isFileProblem, UserFile } from "../../editing/user-file.ts";
import { type ConfigLevel, hookTimeoutSeconds, isDefaultHome } from "../../hooks/command.ts";
import { opencodeFolder } from "./hooks.ts";

const signature = "// Written by AMS, which rewrites and removes it.";

/**
 * The plugin holds none of AMS's logic, because any change to this text, even to a comment, makes every installed copy
 * out of date. With the default home, the text is the same for everyone.
 */
export const renderPlugin = (
  home: string,
  level: ConfigLevel,
) => `${signature} It passes opencode's events to "ams hook".
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const isWindows = process.platform === "win32";
const home = resolve(homedir(), ${JSON.stringify(isDefaultHome(home) ? ".ams" : home)});
const launcher = join(home, "bin", isWindows ? "ams.cmd" : "ams");

/** What AMS has for the model, if anything. It never rejects. */
const runHook = (event, payload) =>
  new Promise((answer) => {
    if (!existsSync(launcher)) return answer();
    const input = JSON.stringify(payload);
    // Detached, since opencode 2 ends its whole process group as soon as a run has its answer.
    const options = { stdio: ["pipe", "pipe", "ignore"], shell: isWindows, detached: !isWindows, windowsHide: true };
    const child = spawn(isWindows ? '"' + launcher + '"' : launcher, ["hook", "opencode", event], options);
    const printed = [];
    const finish = () => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      answer(Buffer.concat(printed).toString());
    };
    const timer = setTimeout(finish, ${1000 * hookTimeoutSeconds});
    child.on("error", finish).on("close", finish);
    child.stdout.on("data", (bytes) => printed.push(bytes));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((text) => JSON.parse(text).hookSpecificOutput.additionalContext)
    .then((context) => (typeof context === "string" ? context : undefined))
    .catch(() => undefined);

const neverFailing =
  (handler) =>
  (...given) =>
    handler(...given).catch(() => {});

/** What both versions of opencode need. Undefined if another copy acts: it may load a project's and the user's. */
function connect(cwd, parentOf) {
  const [loaded, key] = [(globalThis[Symbol.for("ams.plugins")] ??= new Set()), launcher + " " + cwd];
  if (loaded.has(key)) return undefined;
  loaded.add(key);

  /** By id: once AMS has heard of its start, whether it is a subagent's. */
  const sessions = new Map();
  const inHand = new Set();
  const tell = (event, payload) => {
    const told = runHook(event, { ...payload, cwd }).finally(() => inHand.delete(told));
    inHand.add(told);
    return told;
  };
  // A session that is resumed is not announced. One that cannot be looked up is told nothing, and is asked about again.
  const isSubagent = (id) => {
    if (!sessions.has(id)) {
      const timeUp = new Promise((_, fail) => setTimeout(fail, ${1000 * hookTimeoutSeconds}).unref());
      sessions.set(id, Promise.race([parentOf(id), timeUp]).then(Boolean, () => sessions.delete(id)));
    }
    return sessions.get(id);
  };
  return {
    sessions,
    tell,
    ask: async (event, input, output) => ((await isSubagent(input.sessionID)) ? undefined : tell(event, { input, output })),
    dispose: neverFailing(async () => {
      loaded.delete(key);
      await Promise.all(inHand);
      await Promise.all([...sessions.keys()].map((sessionID) => tell("dispose", { properties: { sessionID } })));
    }),
  };
}

/** For opencode 1. */
export const Ams = async ({ directory, client }) => {
  const ams = connect(directory, async (id) => (await client.session.get({ path: { id } })).data.parentID);
  if (!ams) return {};
  return {
    event: neverFailing(async ({ event }) => {
      const { type, properties } = event;
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        ams.sessions.set(id, ams.tell(type, event).then(() => Boolean(parentID)));
      } else if (type === "session.idle" || type === "session.compacted") ams.tell(type, event);
    }),
    "chat.message": neverFailing(async (input, output) => {
      const text = await ams.ask("chat.message", input, output);
      if (!text) return;
      // Parts are ordered by id.
      const [id, { sessionID }] = [output.parts.at(-1).id.slice(0, -3) + "zzz", input];
      output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", synthetic: true, text });
    }),
    "tool.execute.after": neverFailing(async (input, output) => {
      const text = output.metadata?.exit > 0 && (await ams.ask("tool.execute.after", input, output));
      if (text) output.output += "\\n\\n" + text;
    }),
    dispose: ams.dispose,
  };
};

const formerEvents = {
  "session.execution.succeeded": "session.idle",
  "session.execution.failed": "session.idle",
  "session.execution.interrupted": "session.idle",
  "session.compaction.ended": "session.compacted",
};

/** For opencode 2. AMS is told everything in the terms of version 1. */
async function setup({ location, session, tool, event }) {
  const ams = connect(location.directory, async (sessionID) => (await session.get({ sessionID })).parentID);
  if (!ams) return undefined;
  await session.hook(
    "prompt",
    neverFailing(async ({ sessionID, prompt, delivery }) => {
      const text = await ams.ask("chat.message", { sessionID }, { parts: [{ type: "text", text: prompt.text }] });
      if (text) await session.synthetic({ sessionID, text, delivery, resume: false });
    }),
  );
  await tool.hook(
    "execute.after",
    neverFailing(async (call) => {
      const { sessionID, input: args, result } = call;
      if (!(result?.metadata?.exit > 0)) return;
      const output = { output: result.content.map(({ text }) => text).join("\\n"), metadata: result.metadata };
      const text = await ams.ask("tool.execute.after", { sessionID, tool: call.tool, args }, output);
      if (text) call.result = { ...result, content: [...result.content, { type: "text", text }] };
    }),
  );
  const listening = new AbortController();
  neverFailing(async () => {
    // One server has the sessions of every folder.
    for await (const { type, data } of event.subscribe({ signal: listening.signal }))
      if (formerEvents[type] && ams.sessions.has(data.sessionID))
        ams.tell(formerEvents[type], { properties: { sessionID: data.sessionID } });
  })();
  return () => {
    listening.abort();
    return ams.dispose();
  };
}

// opencode 2 refuses a second plugin of one id.
export default { id: "ams-${level}", server: Ams, setup };
`;

export function pluginFile(connection: AgentConnection, level: ConfigLevel): HookFile {
  const path = level === "user" ? join(opencodeFolder(), "plugins", "ams.js") : ".opencode/plugins/ams.js";
  const file = new UserFile(connection, path);
  const source = renderPlugin(connection.home, level);
  // Git may have checked the file out with other line ends.
  const read = () => file.read()?.replaceAll("\r\n", "\n");
  return {
    path,
    install: () =>
      file.tryChange(async () => {
        const existing = read();
        if (existing && !existing.startsWith(signature)) throw new SyntaxError("a plugin that AMS did not write");
        return existing === source ? undefined : file.write(source);
      }),
    remove: () => file.tryChange(async () => (read()?.startsWith(signature) ? file.remove() : undefined)),
    state() {
      try {
        const existing = read();
        if (!existing) return "missing";
        if (existing === source) return "ok";
        return existing.startsWith(signature) ? "outdated" : "invalid";
      } catch (error) {
        if (isFileProblem(error)) return "invalid";
        throw error;
      }
    },
  };
}
