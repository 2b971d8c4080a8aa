import { join } from "node:path";
import type { Connection, HookFile } from "../client.ts";
import { isFaultOfFile, UserFile } from "../editing/files.ts";
import { isUsualHome, type Level } from "../wiring/hook-command.ts";
import { timeoutSeconds } from "../wiring/hook-lists.ts";
import { userFolder } from "./folder.ts";

const mark = "// Written by AMS, which rewrites and removes it.";

/** It has no logic of AMS's, so that an upgrade seldom changes it. With the usual home, it is the same for everyone. */
export const pluginSource = (home: string) => `${mark} It passes opencode's events to "ams hook".
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const isWindows = process.platform === "win32";
const home = resolve(homedir(), ${JSON.stringify(isUsualHome(home) ? ".ams" : home)});
const launcher = join(home, "bin", isWindows ? "ams.cmd" : "ams");

/** What AMS has for the model, if anything. It never rejects. */
const runHook = (event, payload) =>
  new Promise((answer) => {
    if (!existsSync(launcher)) return answer();
    const input = JSON.stringify(payload);
    const options = { stdio: ["pipe", "pipe", "ignore"], shell: isWindows, windowsHide: true };
    const child = spawn(isWindows ? '"' + launcher + '"' : launcher, ["hook", "opencode", event], options);
    const printed = [];
    const finish = () => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      answer(Buffer.concat(printed).toString());
    };
    const timer = setTimeout(finish, ${1000 * timeoutSeconds});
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

export const Ams = async ({ directory: cwd, client }) => {
  // opencode may load both a project's copy and the user's. The first acts.
  const [loaded, key] = [(globalThis[Symbol.for("ams.plugins")] ??= new Set()), launcher + " " + cwd];
  if (loaded.has(key)) return {};
  loaded.add(key);

  /** By id: once AMS has heard of its start, whether it is a subagent's. */
  const sessions = new Map();
  const inHand = new Set();
  const tell = (event, payload) => {
    const told = runHook(event, { ...payload, cwd }).finally(() => inHand.delete(told));
    inHand.add(told);
    return told;
  };
  // A session that is resumed is not announced.
  const lookUp = async (id) => Boolean((await client.session.get({ path: { id } })).data.parentID);
  const isSubagent = (id) => {
    if (!sessions.has(id)) {
      const timeUp = new Promise((answer) => setTimeout(answer, 500, false).unref());
      sessions.set(id, Promise.race([lookUp(id).catch(() => false), timeUp]));
    }
    return sessions.get(id);
  };

  return {
    event: neverFailing(async ({ event }) => {
      const { type, properties } = event;
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        sessions.set(id, tell(type, event).then(() => Boolean(parentID)));
      } else if (type === "session.idle" || type === "session.compacted") tell(type, event);
    }),
    "chat.message": neverFailing(async (input, output) => {
      const { sessionID } = input;
      if (await isSubagent(sessionID)) return;
      const text = await tell("chat.message", { input, output });
      if (!text) return;
      // Parts are ordered by id.
      const id = output.parts.at(-1).id.slice(0, -3) + "zzz";
      output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", synthetic: true, text });
    }),
    "tool.execute.after": neverFailing(async (input, output) => {
      if (!(output.metadata?.exit > 0) || (await isSubagent(input.sessionID))) return;
      const text = await tell("tool.execute.after", { input, output });
      if (text) output.output += "\\n\\n" + text;
    }),
    dispose: neverFailing(async () => {
      loaded.delete(key);
      await Promise.all(inHand);
      await Promise.all([...sessions.keys()].map((sessionID) => tell("dispose", { properties: { sessionID } })));
    }),
  };
};
`;

export function pluginFile(connection: Connection, level: Level): HookFile {
  const path = level === "user" ? join(userFolder(), "plugins", "ams.js") : ".opencode/plugins/ams.js";
  const [file, source] = [new UserFile(connection, path), pluginSource(connection.home)];
  // Git may have checked it out with other line ends.
  const read = () => file.read()?.replaceAll("\r\n", "\n");
  return {
    path,
    install: () =>
      file.attempt(async () => {
        const found = read();
        if (found && !found.startsWith(mark)) throw new SyntaxError("a plugin that AMS did not write");
        return found === source ? undefined : file.write(source);
      }),
    remove: () => file.attempt(async () => (read()?.startsWith(mark) ? file.remove() : undefined)),
    state() {
      try {
        const found = read();
        if (!found) return "missing";
        return found === source ? "ok" : found.startsWith(mark) ? "outdated" : "invalid";
      } catch (error) {
        if (isFaultOfFile(error)) return "invalid";
        throw error;
      }
    },
  };
}
