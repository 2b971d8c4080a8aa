import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { type AccessToken, findToken, generateSecret, type Role, roles } from "../config/access-tokens.ts";
import type { Exposure } from "../config/exposure.ts";
import { listRepositories } from "../config/repositories.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import { DaemonStatus } from "../daemon-client/status.ts";
import type { Operation } from "../operations/operation.ts";
import { isRecord } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { sha256 } from "../platform/hash.ts";
import { identifyCall } from "./callers.ts";

// Who a request is from, what that user may do, and what that user may see.

/**
 * Finds a request's token. A request that passes with no token is from the machine's owner, who may act as any user.
 */
export class Authenticator {
  /** The secret of this home's own commands and hooks, which read it from a file that only the owner can open. */
  readonly localKey: string | undefined;

  constructor(
    private readonly home: string,
    readonly exposure: Exposure,
  ) {
    this.localKey = exposure.requiresToken ? generateSecret() : undefined;
  }

  /** A token applies even where none is required, so that it behaves on loopback as it will on a team server. */
  authenticate({ authorization = "" }: IncomingHttpHeaders): AccessToken | undefined {
    const secret = /^Bearer +(\S+) *$/i.exec(authorization)?.[1] ?? "";
    const isOwner = this.localKey === undefined ? !secret.startsWith("ams_") : isSameSecret(secret, this.localKey);
    if (isOwner) return undefined;
    const token = findToken(this.home, secret);
    if (token) return token;
    const message = secret ? "That token is unknown, revoked or expired." : "This server needs a token.";
    const fix = "Send Authorization: Bearer TOKEN, or set AMS_TOKEN. `ams token create` on the server makes one.";
    throw new AmsError("UNAUTHORIZED", message, fix);
  }
}

const isSameSecret = (a: string, b: string) => timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));

const roleByEffect = { read: "reader", write: "member", index: "admin" } as const;

/** A field that changes a setting changes it for everyone, so only an admin may give such a field. */
export function requiredRole(operation: Operation, input: object, onlyReads = false): Role {
  const adminFields = [...(operation.switches ?? []), ...(operation.adminFields ?? [])];
  if (adminFields.some((field) => field in input)) return "admin";
  return operation.role ?? roleByEffect[onlyReads ? "read" : operation.effect];
}

export function requireRole(token: AccessToken | undefined, needed: Role): void {
  if (!token || roles.indexOf(token.role) >= roles.indexOf(needed)) return;
  const message = `That takes the role ${needed}, and this token's is ${token.role}.`;
  throw new AmsError("FORBIDDEN", message, "Ask whoever runs the server.");
}

/** Removes other users' files from a report on a whole repository, such as a sync's. Even a note's name is private. */
export function filterOtherUsers<T>(report: T, token: AccessToken): T {
  if (typeof report === "string") {
    const folders = [...report.matchAll(/\busers[/\\]([^/\\]+)[/\\]memory[/\\]/g)];
    const other = folders.find(([, user]) => user !== token.user);
    return (other ? `${report.slice(0, other.index)}(another user's file)` : report) as T;
  }
  if (Array.isArray(report)) return report.map((entry) => filterOtherUsers(entry, token)) as T;
  if (!isRecord(report)) return report;
  const status = DaemonStatus.safeParse(report).data;
  const visible = status ? filterStatus(status, token) : report;
  const entries = Object.entries(visible).map(([key, value]) => [key, filterOtherUsers(value, token)]);
  return Object.fromEntries(entries) as T;
}

function filterStatus(status: DaemonStatus, { user, role }: AccessToken): DaemonStatus {
  return {
    ...status,
    projects: role === "admin" ? status.projects : [],
    memories: status.memories?.filter((memory) => memory.user === user),
  };
}

export const sessionPath = "/api/v1/session";

export const SessionInfo = z.object({
  user: z.string(),
  role: z.enum(roles),
  token_required: z.boolean(),
  repository: z.string(),
  repositories: z.array(z.string()),
});
export type SessionInfo = z.infer<typeof SessionInfo>;

/** The route tells a caller which user and role the server has recognized. */
export function addSessionRoute(app: FastifyInstance, auth: Authenticator): void {
  app.get(sessionPath, async ({ headers }): Promise<SessionInfo> => {
    const token = auth.authenticate(headers);
    const { settings, ...caller } = identifyCall("rest", headers, undefined, token);
    const { user, repository } = resolveMemoryTarget(settings, caller);
    return {
      user,
      role: token?.role ?? "admin",
      token_required: auth.exposure.requiresToken,
      repository: repository.name,
      repositories: listRepositories(settings.home, settings.config).map(({ name }) => name),
    };
  });
}
