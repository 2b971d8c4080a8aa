import { AmsError } from "../platform/errors.ts";

/** User and repository names become folder names, so each must be one safe path segment on every system. */
export const namePattern = /^[\p{L}\p{N}](?:[\p{L}\p{N}._-]{0,62}[\p{L}\p{N}_])?$/u;
export const nameRule = "Use up to 64 letters, digits, `.`, `_` or `-`, starting with a letter or digit.";

export function checkName(kind: "user" | "repository" | "project", name: string): string {
  if (namePattern.test(name)) return name;
  // A URL that was typed in the wrong place may hold a token, so it is not quoted.
  const quoted = /[:@]/.test(name) ? "That" : JSON.stringify(name.slice(0, 80));
  throw new AmsError("INVALID_INPUT", `${quoted} is not a valid ${kind} name.`, nameRule);
}
