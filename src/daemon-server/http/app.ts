import { once } from "node:events";
import { createServer } from "node:net";
import rateLimit from "@fastify/rate-limit";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import Fastify from "fastify";
import { parseJson } from "../../config/files/json-file.ts";
import type { Settings } from "../../config/settings.ts";
import { type Handshake, portInUseError, probePort } from "../../daemon-client/discovery.ts";
import { handshakePath } from "../../daemon-client/files.ts";
import { loopback } from "../../daemon-client/request.ts";
import { hookPath } from "../../hooks/process/ask-daemon.ts";
import { toFailure } from "../../operations/failure.ts";
import { checkNesting } from "../../operations/perform.ts";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";
import { decodeStrictly } from "../../text/encoding.ts";
import type { Authenticator } from "../auth.ts";
import type { Log } from "../log.ts";
import { isForwarded, isLoopbackHost, refuseCrossSite } from "./guard.ts";
import { acceptRawUrls } from "./raw-url.ts";
import { httpStatuses } from "./statuses.ts";

const handshakePaths = [handshakePath, "/health"];
const maxBodyMegabytes = 4;
const requestTimeoutMs = 30_000;

function notJsonError(message: string, cause?: unknown): AmsError {
  const fix = "Send one JSON object, with the header Content-Type: application/json.";
  return Object.assign(new AmsError("INVALID_INPUT", message, fix), { cause });
}

/** Creates the HTTP server with its guards, its limits and the handshake route. The caller adds the other routes. */
export async function createApp(
  { config }: Settings,
  handshake: Handshake,
  auth: Authenticator,
  log: Log,
): Promise<FastifyInstance> {
  const sendError = (error: unknown, reply: FastifyReply, route = "") => {
    const failure = toFailure(translateFastifyError(error));
    const status = systemCodeOf(error) === "FST_ERR_CTP_INVALID_MEDIA_TYPE" ? 415 : httpStatuses[failure.code];
    // The dispatcher logs an operation's own faults.
    if (failure.code === "INTERNAL" && !(error instanceof AmsError)) log(`${route} failed: ${failure.message}`);
    if (status === 401) reply.header("www-authenticate", 'Bearer realm="AMS"');
    return reply.code(status).send({ error: failure });
  };
  const app = Fastify({
    bodyLimit: maxBodyMegabytes * 1024 * 1024,
    requestTimeout: requestTimeoutMs,
    // This allows a query of 8,000 percent-encoded Chinese characters.
    http: { maxHeaderSize: 96 * 1024 },
    return503OnClosing: false,
    frameworkErrors: (error, _request, reply) => void sendError(error, reply),
  });
  acceptRawUrls(app, requestTimeoutMs);
  addServerTiming(app);
  app.setErrorHandler((error, request, reply) => sendError(error, reply, request.routeOptions.url));
  app.setNotFoundHandler(({ method }) => {
    throw new AmsError("NOT_FOUND", `There is no ${method} route at this path.`, "See /api/v1/openapi.json.");
  });

  app.addHook("onRequest", async (request, reply) => {
    reply.headers({ "x-content-type-options": "nosniff", "cache-control": "no-store" });
    guardRequest(request, auth);
  });
  app.addHook("preValidation", async ({ body }) => checkNesting(body));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_request: unknown, bytes: Buffer) => {
    try {
      return parseJson(decodeStrictly(bytes).trim() || "{}");
    } catch (error) {
      throw notJsonError(`The body is ${messageOf(error)}.`, error);
    }
  });
  await app.register(rateLimit, {
    max: config.daemon?.requestsPerSecond ?? 1000,
    timeWindow: 1000,
    errorResponseBuilder: (_request, { max }) =>
      new AmsError(
        "RATE_LIMITED",
        `Over the limit of ${max} requests a second.`,
        "Wait a second, or raise daemon.requestsPerSecond.",
      ),
  });

  addHandshakeRoutes(app, handshake, auth);
  return app;
}

/**
 * Decides by the matched route, which no spelling of a path can fool. A new route needs a token unless it is listed
 * here.
 */
function guardRequest({ headers, method, routeOptions: { url = "" } }: FastifyRequest, auth: Authenticator): void {
  const isPage = /^\/web(\/|$)/.test(url);
  refuseCrossSite(headers, auth.exposure, { mayBeLinkedTo: isPage });
  const token = isPage || handshakePaths.includes(url) ? undefined : auth.authenticate(headers);
  if (token && url === hookPath)
    throw new AmsError(
      "FORBIDDEN",
      "Only this machine's own hooks may call that.",
      "Set AMS_URL on the agent's machine.",
    );
  // Another site cannot send this type without a preflight. The check is here because a parser never sees an empty
  // body.
  if (method === "POST" && !/^application\/json\s*(;|$)/i.test(headers["content-type"] ?? ""))
    throw new Fastify.errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE();
}

function addServerTiming(app: FastifyInstance): void {
  const arrivalTimes = new WeakMap<object, number>();
  app.server.prependListener("request", (request) => arrivalTimes.set(request, performance.now()));
  app.addHook("onSend", (request, reply, payload, done) => {
    const elapsedMs = performance.now() - (arrivalTimes.get(request.raw) ?? 0);
    reply.header("server-timing", `total;dur=${elapsedMs.toFixed(2)}`);
    done(null, payload);
  });
}

/** A server that requires tokens shows its pid, home and environment only to local callers. */
function addHandshakeRoutes(app: FastifyInstance, handshake: Handshake, auth: Authenticator): void {
  const { service, version } = handshake;
  for (const path of handshakePaths)
    app.get(path, { config: { rateLimit: false } }, async ({ headers, ip }) => {
      const isLocal = ip.endsWith(loopback) && isLoopbackHost(headers.host) && !isForwarded(headers);
      return { status: "ok", ...(isLocal || !auth.exposure.requiresToken ? handshake : { service, version }) };
    });
}

function translateFastifyError(error: unknown): unknown {
  const { code, statusCode = 500 } = error as FastifyError;
  if (code === "FST_ERR_CTP_INVALID_MEDIA_TYPE") return notJsonError("Only JSON is accepted.");
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE")
    return new AmsError("TOO_LARGE", `The body is over the limit of ${maxBodyMegabytes} MB.`, "Send less at a time.");
  return statusCode < 500 ? new AmsError("INVALID_INPUT", messageOf(error), "See /api/v1/openapi.json.") : error;
}

/**
 * Listens on loopback, where this machine's commands look, and on `host` as well. `setting` names the port in errors.
 */
export async function listen(app: FastifyInstance, port: number, setting: string, host?: string): Promise<void> {
  try {
    const isEveryAddress = host === "0.0.0.0" || host === "::";
    await app.listen({ host: isEveryAddress ? host : loopback, port });
    if (host === undefined || isEveryAddress) return;
    const hostListener = createServer({ noDelay: true }, (socket) => app.server.emit("connection", socket));
    await once(hostListener.listen(port, host), "listening");
    app.server.once("close", () => hostListener.close());
  } catch (error) {
    if (systemCodeOf(error) === "EADDRINUSE") throw portInUseError(port, await probePort(port), setting);
    throw new AmsError(
      "DAEMON_UNAVAILABLE",
      `Port ${port} cannot be used: ${messageOf(error)}`,
      `Set another in ${setting}${host ? ", or correct daemon.host" : ""}.`,
    );
  }
}
