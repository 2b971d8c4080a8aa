import { join } from "node:path";
import * as z from "zod";
import { AmsError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { randomId, sha256 } from "../platform/hash.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { readJsonFile } from "./files/json-file.ts";
import { checkName } from "./names.ts";

// The tokens that a team server accepts. Only their hashes are stored.

/** Each role may do everything that the roles before it may. */
export const roles = ["reader", "member", "admin"] as const;
export type Role = (typeof roles)[number];

export const AccessToken = z.object({
  id: z.string(),
  user: z.string(),
  role: z.enum(roles),
  label: z.string().optional(),
  created: z.string(),
  expires: z.string().optional(),
  revoked: z.string().optional(),
});
export type AccessToken = z.infer<typeof AccessToken>;

const TokenFile = z.object({ tokens: z.array(AccessToken.extend({ hash: z.string() })) });
type StoredToken = z.infer<typeof TokenFile>["tokens"][number];

const tokensFile = (home: string) => join(home, "state", "tokens.json");
const cache = new StampedCache<StoredToken[]>();

/** Reflects the file's current content, so that a revoked token fails at its next request. */
function readTokens(home: string): StoredToken[] {
  const read = () => readJsonFile(tokensFile(home), TokenFile)?.tokens ?? [];
  return cache.get(home, read, () => [tokensFile(home)]);
}

function updateTokens<T>(home: string, edit: (tokens: StoredToken[]) => T): Promise<T> {
  return withLock(join(home, "state", "tokens.lock"), { timeoutMs: 30_000 }, async () => {
    const tokens = structuredClone(readTokens(home));
    const result = edit(tokens);
    await replaceFile(tokensFile(home), formatJsonFile({ tokens }), { mode: 0o600 });
    return result;
  });
}

const withoutHash = ({ hash: _, ...token }: StoredToken): AccessToken => token;

export const listTokens = (home: string) => readTokens(home).map(withoutHash);

export function isTokenValid({ revoked, expires }: AccessToken): boolean {
  return !revoked && (expires === undefined || expires > new Date().toISOString());
}

/** A secret has 192 random bits, so it needs neither a slow hash nor a constant-time comparison. */
export function findToken(home: string, secret: string): AccessToken | undefined {
  const hash = sha256(secret);
  const stored = readTokens(home).find((token) => token.hash === hash);
  return stored && isTokenValid(stored) ? withoutHash(stored) : undefined;
}

export function generateSecret(): string {
  return `ams_${Buffer.from(crypto.getRandomValues(new Uint8Array(24))).toString("hex")}`;
}

/** The result is the only place where the secret ever appears. */
export function createToken(
  home: string,
  request: Omit<AccessToken, "id" | "created">,
): Promise<AccessToken & { token: string }> {
  const user = checkName("user", request.user);
  return updateTokens(home, (tokens) => {
    // On a case-insensitive file system, the two users would share one folder.
    const sameName = tokens.find((other) => other.user !== user && other.user.toLowerCase() === user.toLowerCase());
    if (sameName)
      throw new AmsError("INVALID_INPUT", `There is a user ${sameName.user} already.`, "Use that spelling.");
    const token = { id: randomId(), ...request, created: new Date().toISOString() };
    const secret = generateSecret();
    tokens.push({ ...token, hash: sha256(secret) });
    return { ...token, token: secret };
  });
}

export function revokeToken(home: string, id: string): Promise<AccessToken> {
  return updateTokens(home, (tokens) => {
    const token = tokens.find((stored) => stored.id === id || stored.hash === sha256(id));
    if (!token) throw new AmsError("NOT_FOUND", "No token has that id.", "`ams token list` shows them.");
    token.revoked ??= new Date().toISOString();
    return withoutHash(token);
  });
}
