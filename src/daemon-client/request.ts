import type { Agent, IncomingHttpHeaders } from "node:http";
import { isRecord } from "../platform/collections.ts";
import { type AmsError, deserializeError, exitStatuses } from "../platform/errors.ts";
import { readDaemonInfo } from "./files.ts";

export const loopback = "127.0.0.1";

export interface DaemonRequest {
  readonly path: string;
  /** A JSON body, which makes the request a POST. */
  readonly body?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sends this home's local key. Set it only after a handshake has shown that the daemon belongs to this home. */
  readonly home?: string;
  readonly signal?: AbortSignal;
  /** Keeps connections open. Without an agent, each request opens its own connection. */
  readonly agent?: Agent;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** Who is calling a server, and about which project. */
export interface CallerIdentity {
  readonly project?: string;
  readonly repository?: string;
  readonly user?: string;
  readonly agent?: string;
}

export const identityHeaders = {
  project: "x-ams-project",
  repository: "x-ams-repository",
  user: "x-ams-user",
  agent: "x-ams-agent",
} satisfies Record<keyof CallerIdentity, string>;

/** The values are percent-encoded, because a header holds only ASCII. */
export function toIdentityHeaders(identity: CallerIdentity): Record<string, string> {
  return Object.fromEntries(
    Object.entries(identityHeaders).flatMap(([field, header]) => {
      const value = identity[field as keyof CallerIdentity];
      return value === undefined ? [] : [[header, encodeURIComponent(value.toWellFormed())]];
    }),
  );
}

/** Uses `node:http`, because loading `fetch` takes longer than a search does. */
export function requestDaemon(
  port: number,
  { path, body, home, signal, agent, ...extra }: DaemonRequest,
): Promise<HttpReply> {
  const key = home && readDaemonInfo(home)?.key;
  const headers = { ...extra.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const post = { method: "POST", headers: { ...headers, "content-type": "application/json" } };
  const options = {
    host: loopback,
    port,
    path,
    headers,
    signal,
    agent: agent ?? false,
    ...(body !== undefined && post),
  };
  const http = process.getBuiltinModule("node:http");
  return new Promise((resolve, reject) => {
    const request = http.request(options, (response) => {
      const { statusCode: status = 0, headers } = response;
      const parts: Buffer[] = [];
      response.on("data", (part) => parts.push(part));
      response.on("end", () => resolve({ status, headers, text: Buffer.concat(parts).toString() }));
      response.on("error", reject);
    });
    request.on("error", reject).end(body);
  });
}

/** Returns undefined for anything but a JSON object. */
export function parseJsonObject(json: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the error in a reply, if AMS wrote the reply. A later version's unknown code becomes INTERNAL. */
export function parseErrorReply(json: string): AmsError | undefined {
  const { code, message, fix, ...details } = Object(parseJsonObject(json)?.error);
  if (![code, message, fix].every((field) => typeof field === "string")) return undefined;
  return deserializeError({ ...details, code: Object.hasOwn(exitStatuses, code) ? code : "INTERNAL", message, fix });
}
