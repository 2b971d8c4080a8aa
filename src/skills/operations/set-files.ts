import { homedir } from "node:os";
import { join, relative, sep } from "node:path";
import { readIfThere } from "../../config/json-file.ts";
import type { Context } from "../../operations/operation.ts";
import { replaceFile, toJsonFile } from "../../platform/durable.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { absolutePath, isWithin, realPath } from "../../platform/paths.ts";
import { openStore, withWriteContext } from "../../transactions/write-context.ts";
import { listProfiles, profilePath, readProfileAt } from "../profiles.ts";
import { installedSkills, type Selection, select } from "../roster.ts";
import { setFormat } from "../set-format.ts";
import { setOf } from "../sets.ts";
import type { Skill } from "../store/schema.ts";
import type { Warden } from "../warden.ts";

/** So that the file is the same on any machine, and does not give away a home folder's name. */
function portable({ project }: Skill, folder: string): string {
  const [base, prefix] = project ? [project, ""] : [realPath(homedir()), "~/"];
  return isWithin(base, folder) ? prefix + relative(base, folder).replaceAll(sep, "/") : folder;
}

/** The user's skills and this project's. */
function setHere(warden: Warden, selection: Selection) {
  const here = installedSkills(warden).filter(
    ({ project }) => !project || project === warden.settings.checkout?.folder,
  );
  return setOf(warden, select(warden, here, selection), portable);
}

export async function lockSkills(warden: Warden, request: Selection & { write?: boolean; out?: string }) {
  const { set, warnings } = setHere(warden, request);
  const { checkout, workingFolder = process.cwd() } = warden.settings;
  if (!request.write && !request.out) return { ...set, warnings };
  const path = request.out ? absolutePath(request.out) : join(checkout?.folder ?? workingFolder, "skills-lock.json");
  // Other installers use the same name.
  if (readIfThere(path)?.includes(setFormat) === false)
    throw new AmsError("INVALID_INPUT", `${path} is not AMS's, so it was left alone.`, "Name another file with --out.");
  await replaceFile(path, toJsonFile(set));
  return { ...set, warnings, path };
}

export function saveProfile(context: Context, warden: Warden, request: Selection & { name: string; shared?: boolean }) {
  const { name, shared = false } = request;
  const { set, warnings } = setHere(warden, request);
  if (set.skills.length === 0)
    throw new AmsError(
      "NOT_FOUND",
      `There is no skill to save. ${warnings.join(" ")}`.trim(),
      "Install one from a source.",
    );
  return withWriteContext(context, {}, async ({ store }) => {
    const path = profilePath(store, name, shared);
    await store.writeJson(path, store.screen(set));
    const result = { name, shared, path, skills: set.skills.map((skill) => skill.name), warnings };
    return { result, message: `Save the skill profile ${name}` };
  });
}

export async function describeProfiles(context: Context) {
  const store = await openStore(context, context.scope);
  return listProfiles(store).map((profile) => {
    try {
      return { ...profile, skills: readProfileAt(store, profile.path).skills.map(({ name }) => name) };
    } catch (error) {
      return { ...profile, skills: [], problem: messageOf(error) };
    }
  });
}
