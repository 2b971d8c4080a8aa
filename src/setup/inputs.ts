import { uniq } from "es-toolkit";
import * as z from "zod";
import { clients } from "../agents/clients/index.ts";
import type { Client } from "../agents/config/client.ts";
import { FileChange, flag } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";

// The `--agent` and `--hooks` flags, and the output, that all commands which connect clients share.

const namesOf = (list: readonly Client[]) => list.map(({ name }) => name);

const oneOrMore = z.union([z.array(z.string()), z.string().transform((value) => [value])]).optional();

export const agentField = (known: readonly Client[]) =>
  oneOrMore.describe(`${namesOf(known).join(", ")} or all; may be repeated, or separated by commas`);

export const agentSuggestions = (known: readonly Client[]) => ({ agent: [...namesOf(known), "all"] });

export const hooksField = flag("put the hooks back; --no-hooks takes them out, and later runs remember that");

export const AgentFiles = z.object({ agent: z.string(), title: z.string(), files: z.array(FileChange) });
export const ConnectedAgent = AgentFiles.extend({ trust_step: z.string().nullable() });

/** Returns the clients that `--agent` names, or undefined if it names none. */
export function selectClients<Known extends Client>(
  known: readonly Known[],
  values: readonly string[] | undefined,
  isInAll: (client: Known) => boolean,
) {
  const names = values?.flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase());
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

/** Returns the names of the clients that have no hooks from now on. Without `named`, the flag applies to every client. */
export function applyHooksFlag(
  earlier: readonly string[] = [],
  flag: boolean | undefined,
  named: readonly Client[] = clients,
): string[] {
  if (flag === undefined) return [...earlier];
  const affected = namesOf(named.filter((client) => client.hookFile));
  return flag ? earlier.filter((name) => !affected.includes(name)) : uniq([...earlier, ...affected]);
}

export const noFileSkipped = (agents: readonly Pick<z.infer<typeof AgentFiles>, "files">[]) =>
  agents.every(({ files }) => files.every(({ action }) => action !== "skipped"));

export const setupClients = clients.filter(({ userLevel }) => userLevel);

export const SetupInput = z.strictObject({
  agent: agentField(setupClients),
  hooks: hooksField,
  yes: flag("import every project that is found in the chats, without asking"),
  project: oneOrMore.describe("import only the project in this folder; may be repeated"),
  import: z.boolean().default(true).describe("only connect the clients; look at no chats"),
});
export type SetupInput = z.output<typeof SetupInput>;
