import { AmsError } from "../platform/errors.ts";

/** Users and repositories name folders, so a name must be one safe path segment on every system. */
export const namePattern = /^[\p{L}\p{N}](?:[\p{L}\p{N}._-]{0,62}[\p{L}\p{N}_])?$/u;
export const nameRule = "Use up to 64 letters, digits, `.`, `_` or `-`, starting with a letter or digit.";

export function checkName(kind: "user" | "repository" | "project", name: string): string {
  if (namePattern.test(name)) return name;
  // A URL in the wrong place may hold a token.
  const quoted = /[:@]/.test(name) ? "That" : JSON.stringify(name.slice(0, 80));
  throw new AmsError("INVALID_INPUT", `${quoted} is not a valid ${kind} name.`, nameRule);
}
