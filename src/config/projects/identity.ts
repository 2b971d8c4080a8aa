import * as z from "zod";
import { AmsError } from "../../platform/errors.ts";
import { cheapAliases, defaultProjectName, rootCommitAliases } from "./aliases.ts";
import type { Checkout } from "./checkout.ts";

// How a project is described to a team server, which does not have its folder.

/** Describes a project to a machine that does not have its folder. */
const Identity = z.object({
  name: z.string().regex(/^(?!p-[\da-f]{12}$)\P{Cc}{1,200}$/iu),
  aliases: z
    .array(z.string().regex(/^(remote|root|folder|name|id):\P{Cc}{1,500}$/u))
    .min(1)
    .max(20),
});
export type ProjectIdentity = z.infer<typeof Identity>;

/** Either a project that the repository already has, or the identity of one that may be new to it. */
export type NamedProject = { readonly id: string } | ProjectIdentity;

const headerPrefix = "identity:";

export function identifyCheckout(checkout: Checkout, home: string): ProjectIdentity {
  return {
    name: defaultProjectName(checkout),
    aliases: [...cheapAliases(checkout, home), ...rootCommitAliases(checkout, home)],
  };
}

/** The value of the `X-AMS-Project` header for a checkout. */
export function checkoutIdentityHeader(checkout: Checkout, home: string): string {
  return headerPrefix + JSON.stringify(identifyCheckout(checkout, home));
}

/** The same header, built from a repository's records. They may hold only the path of a folder that no longer exists. */
export function projectIdentityHeader(project: { name: string; records: readonly { aliases: string[] }[] }): string {
  const aliases = project.records
    .flatMap((record) => record.aliases)
    .filter((alias) => !alias.startsWith("project:"))
    .map((alias) => alias.replace(/^path:/, "folder:"));
  return headerPrefix + JSON.stringify({ name: project.name, aliases: aliases.slice(-20) });
}

/** Parses an `X-AMS-Project` header. Returns undefined if it holds something else, such as a folder's path. */
export function parseProjectHeader(text: string): NamedProject | undefined {
  if (/^p-[\da-f]{12}$/.test(text)) return { id: text };
  if (!text.startsWith(headerPrefix)) return undefined;
  try {
    return Identity.parse(JSON.parse(text.slice(headerPrefix.length)));
  } catch {
    throw new AmsError("INVALID_INPUT", "X-AMS-Project is no project's identity.", "Run `ams project start` again.");
  }
}
