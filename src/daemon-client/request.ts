import type { Agent, IncomingHttpHeaders } from "node:http";
import { isRecord } from "../platform/collections.ts";
import { type AmsError, deserializeError, exitStatuses } from "../platform/errors.ts";
import { readDaemonInfo } from "./files.ts";

export const loopback = "127.0.0.1";

export interface DaemonRequest {
  readonly path: string;
  /** JSON, which makes it a POST. */
  readonly body?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** The daemon on the port has shown itself to be this home's, so it may be sent that home's key. */
  readonly home?: string;
  readonly signal?: AbortSignal;
  /** Keeps connections open. Without one, each request has its own. */
  readonly agent?: Agent;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** Who is asking a daemon, and about which project. */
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

/** Percent-encoded, since a header holds only ASCII. */
export function toIdentityHeaders(identity: CallerIdentity): Record<string, string> {
  return Object.fromEntries(
    Object.entries(identityHeaders).flatMap(([field, header]) => {
      const value = identity[field as keyof CallerIdentity];
      return value === undefined ? [] : [[header, encodeURIComponent(value.toWellFormed())]];
    }),
  );
}

/** On `node:http`, because `fetch` takes longer to load than a search takes. */
export function requestDaemon(
  port: number,
  { path, body, home, signal, agent, ...given }: DaemonRequest,
): Promise<HttpReply> {
  const key = home && readDaemonInfo(home)?.key;
  const headers = { ...given.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const post =
    body === undefined ? {} : { method: "POST", headers: { ...headers, "content-type": "application/json" } };
  return new Promise((resolve, reject) => {
    process
      .getBuiltinModule("node:http")
      .request({ host: loopback, port, path, headers, signal, agent: agent ?? false, ...post }, (response) => {
        const parts: Buffer[] = [];
        response
          .on("data", (part) => parts.push(part))
          .on("end", () =>
            resolve({
              status: response.statusCode ?? 0,
              headers: response.headers,
              text: Buffer.concat(parts).toString(),
            }),
          )
          .on("error", reject);
      })
      .on("error", reject)
      .end(body);
  });
}

/** Undefined for anything but a JSON object. */
export function parseJsonObject(json: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The error in a reply, if AMS wrote it. A later version may have codes that this one does not. */
export function parseErrorReply(json: string): AmsError | undefined {
  const { code, message, fix, ...details } = Object(parseJsonObject(json)?.error);
  if (![code, message, fix].every((field) => typeof field === "string")) return undefined;
  return deserializeError({ ...details, code: Object.hasOwn(exitStatuses, code) ? code : "INTERNAL", message, fix });
}
