import { fileURLToPath } from "node:url";
import { AmsError } from "./errors.ts";
import { absolutePath } from "./fs/paths.ts";

const urlForm = /^([a-z][a-z\d+.-]*):\/\/(?:([^/]*)@)?([^/]*)(.*)$/is;
/** Matches `git@host:path`. A single letter before the colon is a Windows drive, not a host. */
const scpForm = /^(?:([^/]*)@)?([^/:@\\]{2,}):(?!:)(.+)$/s;

/** Returns the remote in a form that is safe to store and to pass to git. Errors never quote it: it may hold a token. */
export function checkRemote(remote: string): string {
  const { kind, user, host } = parseRemote(remote);
  const hasCredentials = user !== undefined && (kind !== "ssh" || !/^\w[\w.-]{0,31}$/.test(user));
  if (kind !== "path" && (hasCredentials || /[?#]/.test(remote))) {
    const fix = "Leave them out; git's credential helper or an ssh key signs you in.";
    throw invalidRemote("holds credentials or a query", fix);
  }
  // git would take these for an option or for a remote helper such as `ext::`.
  if (/^-|\p{Cc}|^[\w+.-]+::/u.test(remote) || host.startsWith("-"))
    throw invalidRemote("is not one that AMS hands to git");
  if (kind === "path") return absolutePath(remote);
  if (kind === "file" && host === "") return fileURLToPath(remote);
  if (kind !== "https" && kind !== "ssh") throw invalidRemote("is not https or ssh");
  if (!/^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?$/i.test(host)) throw invalidRemote("has no valid host");
  return remote;
}

/** `kind` is the URL's scheme, `ssh` for the scp form, or `path` for a local folder. */
function parseRemote(remote: string): { kind: string; user?: string; host: string; path?: string } {
  const url = urlForm.exec(remote);
  if (url) {
    const [, scheme = "", user, host = "", path] = url;
    return { kind: scheme.toLowerCase(), user, host, path };
  }
  const [, user, host = "", path] = scpForm.exec(remote) ?? [];
  return { kind: host ? "ssh" : "path", user, host, path };
}

function invalidRemote(problem: string, fix = "Give an https or ssh URL, or a local path."): AmsError {
  return new AmsError("INVALID_INPUT", `The Git URL ${problem}.`, fix);
}

/** Removes the user, password and query from every URL in `text`. Other tools store URLs that AMS never checked. */
export function stripCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)(?!git@)[^\s/]*@/g, "").replace(/(?<=:\/\/[^\s?]{1,500})\?[^\s'"]*/g, "");
}

/** Returns `host/path`, which is the same over https and ssh, or undefined for a local path. */
export function normaliseRemote(url: string): string | undefined {
  const { host, path } = parseRemote(url);
  if (!host || !path) return undefined;
  const name = path.replace(/[?#].*/s, "").replace(/^\/+|(\.git)?\/*$/g, "");
  return `${host.replace(/:\d+$/, "")}/${name}`.toLowerCase();
}
