import { uniq } from "es-toolkit";
import * as z from "zod";
import { clients } from "../agents/clients/index.ts";
import type { Client } from "../agents/config/client.ts";
import { FileChange, flag } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";

// What the operations that wire clients take and give.

const namesOf = (some: readonly Client[]) => some.map(({ name }) => name);

export const oneOrMore = z.union([z.array(z.string()), z.string().transform((one) => [one])]).optional();

export const agentField = (known: readonly Client[]) =>
  oneOrMore.describe(`${namesOf(known).join(", ")} or all; may be repeated, or separated by commas`);

export const agentSuggestions = (known: readonly Client[]) => ({ agent: [...namesOf(known), "all"] });

export const hooksField = flag("put the hooks back; --no-hooks takes them out, and later runs remember that");

export const AgentFiles = z.object({ agent: z.string(), title: z.string(), files: z.array(FileChange) });
export const ConnectedAgent = AgentFiles.extend({ trust_step: z.string().nullable() });

/** Undefined if none is named. */
export function selectClients<Known extends Client>(
  known: readonly Known[],
  given: readonly string[] | undefined,
  isInAll: (client: Known) => boolean,
) {
  const names = given?.flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase());
  const unknown = names?.find((name) => name !== "all" && !namesOf(known).includes(name));
  if (unknown !== undefined)
    throw new AmsError(
      "INVALID_INPUT",
      `agent: ${JSON.stringify(unknown)} is not one of ${namesOf(known).join(", ")} or all.`,
      "For another client, `ams project install-agent --print` gives the entry.",
    );
  if (!names?.length) return undefined;
  return known.filter((client) => names.includes(client.name) || (names.includes("all") && isInAll(client)));
}

/** The clients that are to have no hooks from now on. With none `named`, a flag is about them all. */
export function applyHooksFlag(
  earlier: readonly string[] = [],
  flag: boolean | undefined,
  named: readonly Client[] = clients,
): string[] {
  if (flag === undefined) return [...earlier];
  const meant = namesOf(named.filter((client) => client.hookFile));
  return flag ? earlier.filter((name) => !meant.includes(name)) : uniq([...earlier, ...meant]);
}

export const noFileSkipped = (agents: readonly Pick<z.infer<typeof AgentFiles>, "files">[]) =>
  agents.every(({ files }) => files.every(({ action }) => action !== "skipped"));
