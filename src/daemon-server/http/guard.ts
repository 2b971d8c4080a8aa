import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import type { Exposure } from "../../config/exposure.ts";
import { AmsError } from "../../platform/errors.ts";

const loopbackHost = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::(\d{1,5}))?$/i;

/** Refuses what a web page could send. Any site can make a browser call a loopback port, or rebind its name to one. */
export function refuseCrossSite(
  headers: IncomingHttpHeaders,
  exposure: Exposure,
  { mayBeLinkedTo = false } = {},
): void {
  const { host = "", origin, "sec-fetch-site": fetchSite, "sec-fetch-dest": destination } = headers;
  if (!isOwnHost(host, exposure))
    throw crossSiteError("The Host header is not one of this server's addresses.", exposure);
  if (origin !== undefined && !isOwnOrigin(origin, host, exposure))
    throw crossSiteError("The Origin header names another site.", exposure);
  // An image or a link on another site sends no Origin.
  const isOtherSite = fetchSite === "cross-site" || fetchSite === "same-site";
  if (isOtherSite && !(mayBeLinkedTo && destination === "document"))
    throw crossSiteError("The request was made by another site.", exposure);
  // A proxy's requests look local, and a daemon that was started again by a hook may have lost its variables.
  if (isForwarded(headers) && !exposure.requiresToken)
    throw new AmsError("FORBIDDEN", "A proxy sent this, and the daemon asks for no token.", "Set daemon.publicUrl.");
}

export function isForwarded(headers: IncomingHttpHeaders): boolean {
  return ["forwarded", "x-forwarded-for", "x-real-ip"].some((name) => name in headers);
}

export const isLoopbackHost = (host = "") => loopbackHost.test(host);

/** Only a name can be rebound, so a server that listens beyond loopback accepts any IP address. */
function isOwnHost(host: string, exposure: Exposure): boolean {
  if (isLoopbackHost(host)) return true;
  const name = /^\[?(.*?)\]?(?::\d{1,5})?$/.exec(host.toLowerCase())?.[1] ?? "";
  if (name === exposure.publicUrl?.hostname) return true;
  if (exposure.host === undefined) return false;
  return isIP(name) > 0 || [exposure.host, hostname()].some((ownName) => ownName.toLowerCase() === name);
}

/** The port counts: a development server on this machine is another site. */
function isOwnOrigin(origin: string, host: string, { publicUrl }: Exposure): boolean {
  if (origin === publicUrl?.origin) return true;
  const originHost = /^http:\/\/(.+)/.exec(origin)?.[1] ?? "";
  const originMatch = loopbackHost.exec(originHost);
  const hostMatch = loopbackHost.exec(host);
  if (originMatch && hostMatch) return originMatch[1] === hostMatch[1];
  return publicUrl?.protocol !== "https:" && originHost.toLowerCase() === host.toLowerCase();
}

function crossSiteError(message: string, { requiresToken }: Exposure): AmsError {
  const fix = requiresToken
    ? "Use the server's own address, or set daemon.publicUrl to the one that you use."
    : "Call http://127.0.0.1 from a program on this machine.";
  return new AmsError("FORBIDDEN", message, fix);
}
