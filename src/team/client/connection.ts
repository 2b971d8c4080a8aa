import type { Agent } from "node:http";
import * as z from "zod";
import { checkoutIdentityHeader } from "../../config/projects/identity.ts";
import { findStagingServer, type TeamServer } from "../../config/team-server.ts";
import {
  type CallerIdentity,
  type HttpReply,
  parseErrorReply,
  parseJsonObject,
  toIdentityHeaders,
} from "../../daemon-client/request.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError, systemCodeOf } from "../../platform/errors.ts";
import type { ProjectContext } from "../../transactions/project-context.ts";
import { type RelayInput, type RelayMessage, type RelayOutput, relayMessages } from "../protocol.ts";

// HTTP calls from a team client to its team server.

/** A team server, and who is calling it about which project. */
export interface TeamConnection extends Omit<CallerIdentity, "repository"> {
  readonly server: TeamServer;
  readonly signal?: AbortSignal;
}

const connectTimeoutMs = 10_000;
/** The server is silent until an operation is done, and an index rebuild takes long. */
const silenceTimeoutMs = 15 * 60_000;
const httpAgents = new Map<string, Agent>();

/** Redirects are not followed, so the token goes to this address and no other. A body makes the request a POST. */
export function sendToServer(
  { server, signal, ...identity }: TeamConnection,
  path: string,
  body?: string,
): Promise<HttpReply> {
  const url = new URL(server.url + path);
  const client = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
  // A hook has no time for a TLS handshake at every call.
  const agent = httpAgents.get(url.protocol) ?? new client.Agent({ keepAlive: true });
  httpAgents.set(url.protocol, agent);
  const headers = {
    ...toIdentityHeaders({ ...identity, repository: server.repository }),
    ...(server.token && { authorization: `Bearer ${server.token}` }),
    ...(body !== undefined && { "content-type": "application/json" }),
  };
  const options = { method: body === undefined ? "GET" : "POST", headers, agent, signal, timeout: connectTimeoutMs };
  return new Promise((resolve, reject) => {
    const fail = (error: unknown) =>
      reject(signal?.reason instanceof AmsError ? signal.reason : unreachableError(server, error));
    const request = client.request(url, options, (response) => {
      const { statusCode: status = 0, headers } = response;
      const finish = (parts: Buffer[]) => resolve({ status, headers, text: Buffer.concat(parts).toString() });
      response.toArray().then(finish, fail);
    });
    request
      .setTimeout(silenceTimeoutMs)
      .on("timeout", () => request.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" })))
      .on("error", (error) => {
        // The server closed an idle connection just as it was reused. Every call is safe to repeat.
        if (request.reusedSocket && systemCodeOf(error) === "ECONNRESET")
          resolve(sendToServer({ server, signal, ...identity }, path, body));
        else fail(error);
      })
      .end(body);
  });
}

function unreachableError({ url }: TeamServer, error: unknown): AmsError {
  const cause = systemCodeOf(error).replace("ABORT_ERR", "ETIMEDOUT") || "no answer";
  const fix = /CERT|SELF_SIGNED|UNABLE_TO/.test(cause)
    ? "If your own authority signed its certificate, name that one's file in NODE_EXTRA_CA_CERTS."
    : "Check AMS_URL, the network, and that the server's daemon is running.";
  return new AmsError("DAEMON_UNAVAILABLE", `The server at ${url} cannot be reached (${cause}).`, fix);
}

/**
 * Returns the server's own error, or describes what answered in its place. A page that AMS did not write is never
 * quoted.
 */
export function toServerError({ url }: TeamServer, { status, text }: HttpReply): AmsError {
  const error = parseErrorReply(text);
  if (error) return error;
  if (status >= 300 && status < 400)
    return new AmsError(
      "INVALID_CONFIG",
      `${url} answers with a redirect, which AMS does not follow.`,
      "Set AMS_URL to the address that it leads to.",
    );
  return new AmsError(
    status === 413 ? "TOO_LARGE" : "DAEMON_UNAVAILABLE",
    `${url} answered with status ${status}, and not as AMS does.`,
    "Check AMS_URL, and any proxy in front of the server.",
  );
}

async function fetchObject(connection: TeamConnection, path: string, body?: string): Promise<Record<string, unknown>> {
  const reply = await sendToServer(connection, path, body);
  const output = reply.status === 200 ? parseJsonObject(reply.text) : undefined;
  if (output) return output;
  throw toServerError(connection.server, reply);
}

/** Performs an operation on the server. */
export function callServer(
  connection: TeamConnection,
  operation: string,
  input: unknown,
): Promise<Record<string, unknown>> {
  return fetchObject(connection, `/api/v1/memory/${operation}`, JSON.stringify(input));
}

/** Validates a reply that this machine acts on, and does not merely print. */
export function parseServerReply<Shape extends z.ZodType>(
  { server }: TeamConnection,
  shape: Shape,
  reply: unknown,
): z.output<Shape> {
  const result = shape.safeParse(reply, { jitless: true });
  if (result.success) return result.data;
  const fix = "Run the same version of AMS on both machines.";
  throw new AmsError("VERSION_MISMATCH", `${server.url} gave an answer that this AMS cannot read.`, fix);
}

export async function fetchSession(connection: TeamConnection) {
  const Session = z.object({ user: z.string(), role: z.string(), repository: z.string() });
  return parseServerReply(connection, Session, await fetchObject(connection, "/api/v1/session"));
}

/** AMS_USER is not sent, because the token decides the user. A project that has memory off is not named. */
export function connectionForCommand({ settings, caller, monitor }: Context, server: TeamServer): TeamConnection {
  const { checkout, home, config } = settings;
  const project = checkout && config.enabled !== false ? checkoutIdentityHeader(checkout, home) : undefined;
  return { server, project, user: caller.user, agent: caller.agent, signal: monitor.signal };
}

/** Returns undefined unless the project's memory is on a team server. */
export function connectionForProject(
  { store, checkout }: ProjectContext,
  signal?: AbortSignal,
): TeamConnection | undefined {
  const server = findStagingServer(store.home, store.scope.repository);
  return server && { server, project: checkoutIdentityHeader(checkout, store.home), signal };
}

export async function callRelay<Name extends RelayMessage>(
  connection: TeamConnection,
  name: Name,
  input: RelayInput<Name>,
): Promise<RelayOutput<Name>> {
  return parseServerReply(
    connection,
    relayMessages[name].output,
    await callServer(connection, name, input),
  ) as RelayOutput<Name>;
}
