import { once } from "node:events";
import { createServer } from "node:net";
import type { FastifyInstance } from "fastify";
import { greet } from "../../client/find.ts";
import { portTaken } from "../../client/port.ts";
import { loopback } from "../../client/request.ts";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";

/** Always on loopback, where this machine's commands look for it, and on `host` as well. */
export async function listen(app: FastifyInstance, port: number, setting: string, host?: string): Promise<void> {
  try {
    const isEveryAddress = host === "0.0.0.0" || host === "::";
    await app.listen({ host: isEveryAddress ? host : loopback, port });
    if (host === undefined || isEveryAddress) return;
    const second = createServer({ noDelay: true }, (socket) => app.server.emit("connection", socket));
    await once(second.listen(port, host), "listening");
    app.server.once("close", () => second.close());
  } catch (error) {
    if (systemCodeOf(error) === "EADDRINUSE") throw portTaken(port, await greet(port), setting);
    throw new AmsError(
      "DAEMON_UNAVAILABLE",
      `Port ${port} cannot be used: ${messageOf(error)}`,
      `Set another in ${setting}${host ? ", or correct daemon.host" : ""}.`,
    );
  }
}
