import { readFileSync } from "node:fs";
import type { FastifyInstance } from "fastify";
import { packagePath } from "../../platform/fs/paths.ts";

const files = [
  { name: "index.html", type: "text/html", paths: ["/web", "/web/"] },
  { name: "page.js", type: "text/javascript" },
  { name: "page.css", type: "text/css" },
  { name: "icon.svg", type: "image/svg+xml" },
];

/**
 * The page never turns stored text into HTML. If it did, this policy would still keep that from running or calling out.
 */
const contentSecurityPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const headers = {
  "content-security-policy": contentSecurityPolicy.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  // With `no-referrer`, some browsers send `Origin: null` on the page's own calls.
  "referrer-policy": "same-origin",
  "x-dns-prefetch-control": "off",
  "x-frame-options": "DENY",
};

/** The files are read now, so that an upgrade on disk cannot pair a newer page with this daemon. */
export function addPageRoutes(app: FastifyInstance): void {
  for (const { name, type, paths = [`/web/${name}`] } of files) {
    const content = readFileSync(packagePath("dist", "web", name));
    for (const path of paths)
      app.get(path, (_request, reply) => reply.headers(headers).type(`${type}; charset=utf-8`).send(content));
  }
}
