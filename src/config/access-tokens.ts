import { join } from "node:path";
import * as z from "zod";
import { AmsError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { randomId, sha256 } from "../platform/hash.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { readJsonFile } from "./files/json-file.ts";
import { checkName } from "./names.ts";

/** Each may do all that those before it may. */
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
type Stored = z.infer<typeof TokenFile>["tokens"][number];

const fileOf = (home: string) => join(home, "state", "tokens.json");
const cache = new StampedCache<Stored[]>();

/** From the file as it is now, so a revoked token fails at its next call. */
function storedIn(home: string): Stored[] {
  const read = () => readJsonFile(fileOf(home), TokenFile)?.tokens ?? [];
  return cache.get(home, read, () => [fileOf(home)]);
}

function update<T>(home: string, edit: (tokens: Stored[]) => T): Promise<T> {
  return withLock(join(home, "state", "tokens.lock"), { timeoutMs: 30_000 }, async () => {
    const tokens = structuredClone(storedIn(home));
    const result = edit(tokens);
    await replaceFile(fileOf(home), formatJsonFile({ tokens }), { mode: 0o600 });
    return result;
  });
}

const withoutHash = ({ hash: _, ...token }: Stored): AccessToken => token;

export const listTokens = (home: string) => storedIn(home).map(withoutHash);

export function isTokenValid({ revoked, expires }: AccessToken): boolean {
  return !revoked && (expires === undefined || expires > new Date().toISOString());
}

/** 192 random bits need no slow hash, and the time that comparing two hashes takes tells nothing of them. */
export function findToken(home: string, secret: string): AccessToken | undefined {
  const hash = sha256(secret);
  const stored = storedIn(home).find((token) => token.hash === hash);
  return stored && isTokenValid(stored) ? withoutHash(stored) : undefined;
}

export function generateSecret(): string {
  return `ams_${Buffer.from(crypto.getRandomValues(new Uint8Array(24))).toString("hex")}`;
}

/** The secret is in the answer, and nowhere else. */
export function createToken(
  home: string,
  asked: Omit<AccessToken, "id" | "created">,
): Promise<AccessToken & { token: string }> {
  const user = checkName("user", asked.user);
  return update(home, (tokens) => {
    // Most laptops would give the two one folder.
    const twin = tokens.find((other) => other.user !== user && other.user.toLowerCase() === user.toLowerCase());
    if (twin) throw new AmsError("INVALID_INPUT", `There is a user ${twin.user} already.`, "Use that spelling.");
    const [token, secret] = [{ id: randomId(), ...asked, created: new Date().toISOString() }, generateSecret()];
    tokens.push({ ...token, hash: sha256(secret) });
    return { ...token, token: secret };
  });
}

export function revokeToken(home: string, id: string): Promise<AccessToken> {
  return update(home, (tokens) => {
    const token = tokens.find((one) => one.id === id || one.hash === sha256(id));
    if (!token) throw new AmsError("NOT_FOUND", "No token has that id.", "`ams token list` shows them.");
    token.revoked ??= new Date().toISOString();
    return withoutHash(token);
  });
}
