import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished } from "vitest";
import { listSpooled, spoolEvent } from "../../src/hooks/process/spool.ts";
import { DaemonSandbox, eventually } from "./daemon.ts";
import { codeRepository, git, newFolder } from "./git.ts";

/** A server on loopback that answers as `handle` says, until the test ends. */
export async function startServer(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Stands in front of a daemon under a path prefix, and keeps all that it is sent. `state` may be "down" or "silent". */
async function recordingProxy(port) {
  const proxy = { state: "up", requests: [] };
  const unanswered = [];
  const origin = await startServer(async (incoming, answer) => {
    if (proxy.state === "down") return incoming.socket.destroy();
    if (proxy.state === "silent") return unanswered.push(incoming.socket);
    const { method, headers, url } = incoming;
    const body = Buffer.concat(await incoming.toArray());
    proxy.requests.push({ url, headers, body: body.toString() });
    const target = { host: "127.0.0.1", port, method, path: url.replace(/^\/memory/, ""), agent: false };
    request({ ...target, headers: { ...headers, host: `127.0.0.1:${port}` } }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
    )
      .on("error", () => incoming.socket.destroy())
      .end(body);
  });
  const sentTo = (name) => proxy.requests.filter(({ url }) => url.endsWith(name)).map(({ body }) => JSON.parse(body));
  const dropConnections = () => unanswered.map((socket) => socket.destroy());
  return Object.assign(proxy, { url: `${origin}/memory`, sentTo, dropConnections });
}

/** A team server, and team clients that each have a clone of one project at a path of their own. */
export async function team() {
  const server = await DaemonSandbox.create({}, { AMS_REQUIRE_TOKEN: "1" });
  const tokenFor = async (user, role = "member") =>
    (await server.ams("token", "create", "--user", user, "--role", role)).json.token;
  const token = await tokenFor("mate");
  await server.startDaemon();
  const [proxy, origin] = [await recordingProxy(server.port), codeRepository("shop")];

  async function teamClient(name, env = {}) {
    const box = await DaemonSandbox.create({}, { AMS_URL: proxy.url, AMS_TOKEN: token, ...env });
    const cwd = newFolder(name);
    git(cwd, "clone", origin, ".");
    git(cwd, "remote", "set-url", "origin", "https://git.example.invalid/team/shop.git");
    const exec = (args, more = {}) => box.start(args, more, cwd).finished;
    const spoolDrained = () => eventually(() => expect(listSpooled(box.home)).toEqual([]));

    /** What a hook does, but with time enough on any machine. */
    async function sendHookEvent(session, moment, { agent = "codex", text } = {}) {
      const hookEvent = { agent, session, folder: cwd, moment, at: Date.now(), server: box.env.AMS_URL };
      spoolEvent(box.home, hookEvent);
      const body = { ...hookEvent, text, expires: Date.now() + 60_000 };
      const { id, context } = ["start", "prompt"].includes(moment)
        ? (await box.http("/api/v1/hook", { body })).json
        : {};
      if (id) spoolEvent(box.home, { ...hookEvent, delivered: id });
      await spoolDrained();
      return context;
    }
    return { box, cwd, exec, sendHookEvent, ams: async (...args) => (await exec(args)).json };
  }
  return { server, proxy, token, tokenFor, teamClient, folder: `${server.root}/users/mate/memory` };
}
