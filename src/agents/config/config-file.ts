import { isDeepStrictEqual } from "node:util";
import { AmsError } from "../../platform/errors.ts";
import { formatJsonFile } from "../../platform/fs/durable.ts";
import { editCommand } from "../../platform/fs/paths.ts";
import { ensureRecord, prune, recordAt } from "../editing/config-data.ts";
import { type ConfigData, type ConfigFormat, rewrite } from "../editing/format.ts";
import { isValidUnder, json } from "../editing/json.ts";
import { toml } from "../editing/toml.ts";
import { type FileChange, type InstallLocation, isFileProblem, UserFile } from "../editing/user-file.ts";
import type { ConfigFile } from "./client.ts";
import { mergeServerEntry } from "./server-entry.ts";

// Puts AMS into one configuration file, and takes it out again.

const formatOf = (path: string): ConfigFormat => (path.endsWith(".toml") ? toml : json);

/** The fault that keeps it from being read, if there is one. A missing file says nothing. */
export function readConfigFile(file: UserFile): ConfigData | Error {
  try {
    return formatOf(file.path).parse(file.read() ?? "");
  } catch (error) {
    if (isFileProblem(error)) return error as Error;
    throw error;
  }
}

export function changed(data: ConfigData, change: ((data: ConfigData) => void) | undefined): ConfigData {
  const copy = structuredClone(data);
  change?.(copy);
  return copy;
}

/** Order counts: in a list of rules, it decides. */
export const wouldChange = (data: ConfigData, change: ((data: ConfigData) => void) | undefined) =>
  JSON.stringify(changed(data, change)) !== JSON.stringify(data);

function connect({ server, allow, gate, shadow }: ConfigFile, data: ConfigData): void {
  if (server) {
    const servers = ensureRecord(data, ...server.servers);
    servers[server.name] = mergeServerEntry(servers[server.name], server.entry);
  }
  gate?.(data);
  allow?.(data);
  shadow?.(data);
}

function disconnect({ server, revoke }: ConfigFile, data: ConfigData): void {
  if (server) delete recordAt(data, ...server.servers)[server.name];
  revoke?.(data);
}

export const containsAms = (config: ConfigFile, data: ConfigData) =>
  wouldChange(data, (copy) => disconnect(config, copy));

/** A file with a gate alone is the user's or the team's: AMS only takes a rule out of it. */
export const isInstallTarget = ({ server, allow }: ConfigFile) => server !== undefined || allow !== undefined;

/** Why the client cannot read a file that AMS can. It is the user's writing, so it is reported and not mended. */
export function findRejectedSyntax(file: UserFile, { refuses = [] }: ConfigFile): string | undefined {
  const text = file.read() ?? "{}";
  const has = {
    "a comment": () => !isValidUnder({ allowTrailingComma: true, disallowComments: true }, text),
    "a trailing comma": () => !isValidUnder({}, text),
    "a byte-order mark": () => file.hasByteOrderMark,
  };
  const liberty = refuses.find((one) => has[one]());
  return liberty && `has ${liberty}, so its client cannot read it`;
}

function saysNothing(text: string, { boilerplate = {} }: ConfigFile): boolean {
  return ["", "{}", JSON.stringify(boilerplate)].includes(text.replace(/\s/g, ""));
}

/** Nothing is saved that does not read back as intended. */
function checked(file: UserFile, edit: () => string, isRight: (data: ConfigData) => boolean): string {
  try {
    const text = edit();
    if (isRight(formatOf(file.path).parse(text))) return text;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new AmsError("INVALID_CONFIG", "laid out in a way that AMS cannot edit safely", editCommand(file.target));
}

async function writeInto(file: UserFile, config: ConfigFile): Promise<FileChange | undefined> {
  const format = formatOf(file.path);
  const found = file.read();
  const text = found ?? (config.boilerplate ? formatJsonFile(config.boilerplate) : "");
  const data = format.parse(text);
  const wanted = changed(data, (copy) => connect(config, copy));
  const edited = checked(
    file,
    () => rewrite(format, text, wanted),
    (result) => isDeepStrictEqual(result, wanted),
  );
  if (edited === text) return undefined;
  if (!containsAms(config, data) && !(config.keepsReceipt && found !== undefined && file.receipt))
    file.receipt =
      found === undefined
        ? {}
        : { empties: format.emptiesIn(found), ...(saysNothing(found, config) && { blank: found }) };
  return file.write(edited);
}

export function installConfig(place: InstallLocation, config: ConfigFile): Promise<FileChange> {
  const file = new UserFile(place, config.path);
  return file.attempt(async () => {
    try {
      const change = (await writeInto(file, config)) ?? { path: file.path, action: "unchanged" };
      const reason = findRejectedSyntax(file, config);
      return { ...change, ...(reason && { reason }) };
    } catch (error) {
      if (!(error instanceof SyntaxError) || !isInstallTarget(config) || config.isNeverSetAside) throw error;
      const set_aside = file.setAside();
      await writeInto(file, config);
      return { path: file.path, action: "created", reason: error.message, set_aside };
    }
  });
}

export function uninstallConfig(place: InstallLocation, config: ConfigFile): Promise<FileChange> {
  const file = new UserFile(place, config.path);
  return file.attempt(async () => {
    const format = formatOf(file.path);
    const text = file.read() ?? "";
    const data = format.parse(text);
    if (!containsAms(config, data)) return undefined;
    const { empties = {} } = file.receipt ?? {};
    const wanted = changed(data, (copy) => disconnect(config, copy));
    prune(data, wanted, empties, config.required ?? []);
    const rest = checked(
      file,
      () => rewrite(format, text, wanted, empties),
      (result) => !containsAms(config, result),
    );
    return file.leave(rest, saysNothing(rest, config));
  });
}
