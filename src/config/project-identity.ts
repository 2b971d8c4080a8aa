import * as z from "zod";
import { AmsError } from "../platform/errors.ts";
import type { Checkout } from "./checkout.ts";
import { defaultNameOf, plainAliases, rootCommitAliases } from "./project-aliases.ts";

/** A project as a machine that does not have its folder is told of it. */
const Identity = z.object({
  name: z.string().regex(/^(?!p-[\da-f]{12}$)\P{Cc}{1,200}$/iu),
  aliases: z
    .array(z.string().regex(/^(remote|root|folder|name|id):\P{Cc}{1,500}$/u))
    .min(1)
    .max(20),
});
export type ProjectIdentity = z.infer<typeof Identity>;

/** One that the memory has already, or one that it may be the first to hear of. */
export type NamedProject = { readonly id: string } | ProjectIdentity;

const prefix = "identity:";

export function identify(checkout: Checkout, home: string): ProjectIdentity {
  return {
    name: defaultNameOf(checkout),
    aliases: [...plainAliases(checkout, home), ...rootCommitAliases(checkout, home)],
  };
}

/** For `X-AMS-Project`, in place of a folder. */
export function identityOf(checkout: Checkout, home: string): string {
  return prefix + JSON.stringify(identify(checkout, home));
}

/** The same from what a repository knows of it, which may be only the path of a folder that is gone. */
export function identityOfProject({
  name,
  records,
}: {
  name: string;
  records: readonly { aliases: string[] }[];
}): string {
  const known = records.flatMap(({ aliases }) => aliases.filter((alias) => !alias.startsWith("project:")));
  return (
    prefix + JSON.stringify({ name, aliases: known.map((alias) => alias.replace(/^path:/, "folder:")).slice(-20) })
  );
}

/** Undefined for anything else, such as a folder. */
export function readNamedProject(text: string): NamedProject | undefined {
  if (/^p-[\da-f]{12}$/.test(text)) return { id: text };
  if (!text.startsWith(prefix)) return undefined;
  try {
    return Identity.parse(JSON.parse(text.slice(prefix.length)));
  } catch {
    throw new AmsError("INVALID_INPUT", "X-AMS-Project is no project's identity.", "Run `ams project start` again.");
  }
}
