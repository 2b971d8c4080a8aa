import { fileURLToPath } from "node:url";
import { AmsError } from "./errors.ts";
import { absolutePath } from "./fs/paths.ts";

const withScheme = /^([a-z][a-z\d+.-]*):\/\/(?:([^/]*)@)?([^/]*)(.*)$/is;
/** `git@host:path`. One letter before the colon is a drive. */
const likeScp = /^(?:([^/]*)@)?([^/:@\\]{2,}):(?!:)(.+)$/s;

/** A remote that is safe to store and to hand to git. A refusal never quotes it, since it may hold a token. */
export function checkRemote(written: string): string {
  const refuse = (problem: string, fix = "Give an https or ssh URL, or a local path.") =>
    new AmsError("INVALID_INPUT", `The Git URL ${problem}.`, fix);
  const [, scheme, user, host = ""] = withScheme.exec(written) ?? [
    "",
    undefined,
    ...(likeScp.exec(written) ?? []).slice(1),
  ];
  const kind = scheme?.toLowerCase() ?? (host ? "ssh" : "path");
  if (
    kind !== "path" &&
    (/[?#]/.test(written) || (user !== undefined && (kind !== "ssh" || !/^\w[\w.-]{0,31}$/.test(user))))
  ) {
    throw refuse("holds credentials or a query", "Leave them out; git's credential helper or an ssh key signs you in.");
  }
  if (/^-|\p{Cc}|^[\w+.-]+::/u.test(written) || host.startsWith("-")) throw refuse("is not one that AMS hands to git");
  if (kind === "path") return absolutePath(written);
  if (kind === "file" && host === "") return fileURLToPath(written);
  if (kind !== "https" && kind !== "ssh") throw refuse("is not https or ssh");
  if (!/^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?$/i.test(host)) throw refuse("has no valid host");
  return written;
}

/** For any text that may quote a URL which someone else stored. */
export function stripCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)(?!git@)[^\s/]*@/g, "").replace(/(?<=:\/\/[^\s?]{1,500})\?[^\s'"]*/g, "");
}

/** `host/path`, which is the same over https and ssh. Undefined for a local path. */
export function normaliseRemote(url: string): string | undefined {
  const [host, path] = withScheme.exec(url)?.slice(3) ?? likeScp.exec(url)?.slice(2) ?? [];
  if (!host || !path) return undefined;
  const name = path.replace(/[?#].*/s, "").replace(/^\/+|(\.git)?\/*$/g, "");
  return `${host.replace(/:\d+$/, "")}/${name}`.toLowerCase();
}
