import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";

/**
 * curl sends `?query=架构` as raw UTF-8, which Node's parser refuses. So a connection's first line is
 * percent-encoded before the parser sees it.
 */
export function acceptRawUrls(app: FastifyInstance, timeoutMs: number): void {
  const { server } = app;
  const handlers = server.listeners("connection") as ((socket: Socket) => void)[];
  /**
   * Sockets that have sent nothing yet. The parser has not seen them, so it would neither time them out nor close them.
   */
  const silentSockets = new Set<Socket>();
  server.removeAllListeners("connection");
  server.on("connection", (socket: Socket) => {
    const drop = () => socket.destroy();
    socket.on("error", drop).on("end", drop).setTimeout(timeoutMs, drop);
    silentSockets.add(socket);
    socket.on("close", () => silentSockets.delete(socket));
    socket.once("data", (first: Buffer) => {
      socket.pause().off("error", drop).off("end", drop).off("timeout", drop).setTimeout(0);
      silentSockets.delete(socket);
      socket.unshift(encodeFirstLine(first));
      for (const handle of handlers) handle.call(server, socket);
      socket.resume();
    });
  });
  // After one turn of the event loop the port is closed, so no new socket can arrive.
  app.addHook("preClose", async () => {
    setImmediate(() => {
      for (const socket of silentSockets) socket.destroy();
    });
  });
}

function encodeFirstLine(bytes: Buffer): Buffer {
  const end = bytes.includes("\n") ? bytes.indexOf("\n") : bytes.length;
  const line = bytes.toString("latin1", 0, end);
  const encoded = line.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  return encoded === line ? bytes : Buffer.concat([Buffer.from(encoded), bytes.subarray(end)]);
}
