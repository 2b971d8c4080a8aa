import { headersOf, loopback } from "../client/request.ts";
import type { Servers } from "../daemon/operations.ts";
import { dispatcher } from "./dispatch.ts";
import { listen } from "./http/listen.ts";
import { addRest } from "./http/rest.ts";
import type { Log } from "./log.ts";
import { RunningServer, whenAborted } from "./running-server.ts";

/** For debugging: it watches, embeds and syncs nothing by itself. */
export const serveRest: Servers["serveRest"] = async (settings, monitor, identity) => {
  const log: Log = (message) => monitor.say?.(message);
  const server = await RunningServer.create("ams-rest", settings, log);
  try {
    server.app.addHook("onRequest", async ({ headers }) => {
      for (const [name, value] of Object.entries(headersOf(identity))) headers[name] ??= value;
    });
    addRest(server.app, dispatcher(server, log));
    await listen(server.app, settings.port, "rest.port");
    log(`REST is at http://${loopback}:${settings.port}/api/v1. Ctrl-C stops it.`);
    await whenAborted(monitor.signal);
  } finally {
    await server.close();
  }
};
