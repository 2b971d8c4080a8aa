// Installs AMS into one configuration file, and uninstalls it again.
import { isDeepStrictEqual } from "node:util";
import type { FileChange } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { formatJsonFile } from "../../platform/fs/durable.ts";
import { editCommand } from "../../platform/fs/paths.ts";
import { ensureRecord, pruneEmptied, recordAt } from "../editing/config-data.ts";
import { type ConfigData, type ConfigFormat, rewriteConfig } from "../editing/format.ts";
import { isValidJson, jsonFormat } from "../editing/json.ts";
import { tomlFormat } from "../editing/toml.ts";
import { type InstallLocation, type InstallReceipt, isFileProblem, UserFile } from "../editing/user-file.ts";
import type { ConfigFile } from "./client.ts";
import { mergeServerEntry } from "./server-entry.ts";

type Edit = (data: ConfigData) => void;

const formatOf = ({ path }: UserFile): ConfigFormat => (path.endsWith(".toml") ? tomlFormat : jsonFormat);

/** An invalid file is set aside and written anew, unless `config` forbids that. */
export function installConfig(location: InstallLocation, config: ConfigFile): Promise<FileChange> {
  const file = new UserFile(location, config.path);
  return file.tryChange(async () => {
    try {
      const change = await writeAms(file, config);
      const reason = findRejectedSyntax(file, config);
      return reason ? { ...change, reason } : change;
    } catch (error) {
      if (!(error instanceof SyntaxError) || !isInstallTarget(config) || config.isNeverSetAside) throw error;
      const set_aside = file.setAside();
      await writeAms(file, config);
      return { path: file.path, action: "created", reason: error.message, set_aside };
    }
  });
}

export function uninstallConfig(location: InstallLocation, config: ConfigFile): Promise<FileChange> {
  const file = new UserFile(location, config.path);
  return file.tryChange(async () => {
    const format = formatOf(file);
    const text = file.read() ?? "";
    const data = format.parse(text);
    if (!containsAms(config, data)) return undefined;
    const { empties = {} } = file.receipt ?? {};
    const wanted = editCopy(data, (copy) => removeAms(config, copy));
    pruneEmptied(data, wanted, empties, config.requiredLists ?? []);
    const rest = verifyEdit(
      file,
      () => rewriteConfig(format, text, wanted, empties),
      (result) => !containsAms(config, result),
    );
    return isBlank(rest, config) ? file.restoreBlank() : file.write(rest);
  });
}

/** Returns the error if the file cannot be read or parsed. A missing file counts as empty. */
export function readConfigFile(file: UserFile): ConfigData | Error {
  try {
    return formatOf(file).parse(file.read() ?? "");
  } catch (error) {
    if (isFileProblem(error)) return error as Error;
    throw error;
  }
}

/** A change of order counts too, since order decides in a list of rules. */
export const wouldChange = (data: ConfigData, edit: Edit | undefined) =>
  JSON.stringify(editCopy(data, edit)) !== JSON.stringify(data);

export const containsAms = (config: ConfigFile, data: ConfigData) =>
  wouldChange(data, (copy) => removeAms(config, copy));

/** False for a file with only `requireApproval`. That file is the user's or the team's, and AMS only removes a rule. */
export const isInstallTarget = ({ server, addSettings }: ConfigFile) =>
  server !== undefined || addSettings !== undefined;

/** Says why the client cannot read a file that AMS can. The user wrote that syntax, so AMS reports it and leaves it. */
export function findRejectedSyntax(file: UserFile, { rejectedSyntax = [] }: ConfigFile): string | undefined {
  const text = file.read() ?? "{}";
  const fileHas = {
    "a comment": () => !isValidJson(text, { allowTrailingComma: true, disallowComments: true }),
    "a trailing comma": () => !isValidJson(text, {}),
    "a byte-order mark": () => file.hasByteOrderMark,
  };
  const culprit = rejectedSyntax.find((syntax) => fileHas[syntax]());
  return culprit && `has ${culprit}, so its client cannot read it`;
}

async function writeAms(file: UserFile, config: ConfigFile): Promise<FileChange> {
  const format = formatOf(file);
  const original = file.read();
  const text = original ?? (config.boilerplate ? formatJsonFile(config.boilerplate) : "");
  const data = format.parse(text);
  const wanted = editCopy(data, (copy) => addAms(config, copy));
  const edited = verifyEdit(
    file,
    () => rewriteConfig(format, text, wanted),
    (result) => isDeepStrictEqual(result, wanted),
  );
  if (edited === text) return { path: file.path, action: "unchanged" };
  const keepsReceipt = containsAms(config, data) || (config.keepsReceipt && original !== undefined && file.receipt);
  if (!keepsReceipt) file.receipt = buildReceipt(original, format, config);
  return file.write(edited);
}

function buildReceipt(original: string | undefined, format: ConfigFormat, config: ConfigFile): InstallReceipt {
  if (original === undefined) return {};
  const empties = format.findEmptyContainers(original);
  return isBlank(original, config) ? { empties, blank: original } : { empties };
}

function addAms({ server, requireApproval, addSettings, disableUserServer }: ConfigFile, data: ConfigData): void {
  if (server) {
    const servers = ensureRecord(data, ...server.serversKey);
    servers[server.name] = mergeServerEntry(servers[server.name], server.entry);
  }
  requireApproval?.(data);
  addSettings?.(data);
  disableUserServer?.(data);
}

function removeAms({ server, removeSettings }: ConfigFile, data: ConfigData): void {
  if (server) delete recordAt(data, ...server.serversKey)[server.name];
  removeSettings?.(data);
}

function editCopy(data: ConfigData, edit: Edit | undefined): ConfigData {
  const copy = structuredClone(data);
  edit?.(copy);
  return copy;
}

function isBlank(text: string, { boilerplate = {} }: ConfigFile): boolean {
  return ["", "{}", JSON.stringify(boilerplate)].includes(text.replace(/\s/g, ""));
}

/** Returns the edited text only if it parses back as intended, so that a faulty edit is never saved. */
function verifyEdit(file: UserFile, edit: () => string, isIntended: (data: ConfigData) => boolean): string {
  try {
    const text = edit();
    if (isIntended(formatOf(file).parse(text))) return text;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new AmsError("INVALID_CONFIG", "laid out in a way that AMS cannot edit safely", editCommand(file.target));
}
