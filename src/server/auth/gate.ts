import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Exposure } from "../../config/exposure.ts";
import { findToken, newSecret, type Role, roles, type Token } from "../../config/tokens.ts";
import type { Operation } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { sha256 } from "../../platform/hash.ts";

/** Says whose a request is. With no token it is the machine's owner's, who may do anything, as any user. */
export class Gate {
  /** For this home's own commands and hooks. They read it from a file that only its owner can. */
  readonly localKey: string | undefined;

  constructor(
    private readonly home: string,
    readonly exposure: Exposure,
  ) {
    this.localKey = exposure.requiresToken ? newSecret() : undefined;
  }

  /** A token counts even where none is needed, so that one which is tried out on loopback behaves as it will. */
  tokenOf({ authorization = "" }: IncomingHttpHeaders): Token | undefined {
    const secret = /^Bearer +(\S+) *$/i.exec(authorization)?.[1] ?? "";
    if (this.localKey === undefined ? !secret.startsWith("ams_") : isSame(secret, this.localKey)) return undefined;
    const token = findToken(this.home, secret);
    if (token) return token;
    const message = secret ? "That token is unknown, revoked or expired." : "This server needs a token.";
    const fix = "Send Authorization: Bearer TOKEN, or set AMS_TOKEN. `ams token create` on the server makes one.";
    throw new AmsError("UNAUTHORIZED", message, fix);
  }
}

const isSame = (a: string, b: string) => timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));

const roleByEffect = { read: "reader", write: "member", index: "admin" } as const;

/** A field that changes a setting changes it for everyone. */
export function roleFor(operation: Operation, input: object, onlyReads = false): Role {
  const isForAdmins = [...(operation.switches ?? []), ...(operation.adminFields ?? [])].some((field) => field in input);
  return isForAdmins ? "admin" : (operation.role ?? roleByEffect[onlyReads ? "read" : operation.effect]);
}

export function requireRole(token: Token | undefined, needed: Role): void {
  if (!token || roles.indexOf(token.role) >= roles.indexOf(needed)) return;
  const message = `That takes the role ${needed}, and this token's is ${token.role}.`;
  throw new AmsError("FORBIDDEN", message, "Ask whoever runs the server.");
}
