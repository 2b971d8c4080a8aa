import { uniq } from "es-toolkit";
import { readFileIfExists } from "../../config/files/json-file.ts";
import type { SkillSource } from "../../config/files/skills-config.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { absolutePath } from "../../platform/fs/paths.ts";
import { openStore } from "../../transactions/write-context.ts";
import { requirePersonForSkill, type SkillContext } from "../context.ts";
import { checkSkillName, readCopy, type SkillCopy } from "../files.ts";
import { applyChange } from "../folders/apply-change.ts";
import { listInstalledSkills, readCopies, requireUnclaimed } from "../folders/inventory.ts";
import { defaultScope, foldersFor, resolveSkillScope } from "../folders/scopes.ts";
import { type Assessment, assessSkill, capabilitiesOf } from "../scan/assessment.ts";
import { findListing, type SourceVersion } from "../sources/catalogue.ts";
import { SourceReader } from "../sources/reader.ts";
import { builtInSource, editSkillsConfig, listSources, registerSource, resolveSource } from "../sources/registry.ts";
import { holdReasons } from "../states.ts";
import { removeNews } from "../store/news.ts";
import { readSkill, skillKey } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { saveVersion } from "../store/versions.ts";
import { atVersion, checkVersion } from "../updates/staging.ts";
import { readSet, type SkillSet } from "./set-format.ts";
import { findMissingScopes, type InstallTarget, readProfile, resolveSetTargets } from "./sets.ts";

interface InstallOptions {
  readonly force?: boolean;
  readonly dry_run?: boolean;
  readonly why?: string;
}

interface InstallRequest extends InstallOptions {
  readonly names: readonly string[];
  readonly source?: string;
  readonly ref?: string;
  readonly scope?: string;
  readonly all?: boolean;
  readonly profile?: string;
  readonly lock?: string;
  readonly latest?: boolean;
}

const usageError = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help skills install`.");

/** Installs the named skills, or those of a profile or a lock file, and describes each. */
export async function installSkills(context: Context, skillContext: SkillContext, request: InstallRequest) {
  if (!request.dry_run) requirePersonForSkill(skillContext, `install ${request.names.map(checkSkillName).join(" ")} …`);
  const reader = new SourceReader(skillContext);
  const set = await loadRequestedSet(context, request);
  if (!set) return installTargets(skillContext, await resolveNamedTargets(skillContext, reader, request), request);

  // Every lookup must end before a failure is reported, because each is using a mirror.
  const targets = resolveSetTargets(skillContext, reader, set, request.latest);
  await Promise.allSettled(targets);
  const resolved = await Promise.all(targets);
  const scopes = findMissingScopes(skillContext, set);
  if (!request.dry_run && Object.keys(scopes).length > 0)
    await editSkillsConfig(skillContext.home, (skills) =>
      Object.assign(skills, { scopes: { ...scopes, ...skills.scopes } }),
    );
  return installTargets(skillContext, resolved, request);
}

async function loadRequestedSet(
  context: Context,
  { profile, lock, names, ...rest }: InstallRequest,
): Promise<SkillSet | undefined> {
  if (profile === undefined && lock === undefined) return undefined;
  if ((profile && lock) || rest.source || rest.ref || rest.scope)
    throw usageError(
      "A profile or a lock file says where its skills come from and go; give one, and no source or scope.",
    );
  const set = profile
    ? readProfile(await openStore(context, context.scope), profile)
    : readLock(absolutePath(lock ?? ""));
  const absent = names.find((name) => !set.skills.some((skill) => skill.name === name));
  if (absent) throw new AmsError("NOT_FOUND", `${profile ?? lock} has no skill named ${absent}.`, "Name none for all.");
  return { ...set, skills: set.skills.filter(({ name }) => names.length === 0 || names.includes(name)) };
}

function readLock(path: string): SkillSet {
  const bytes = readFileIfExists(path);
  if (bytes) return readSet(bytes, path);
  throw new AmsError("NOT_FOUND", `There is no ${path}.`, "`ams skills lock --write` makes one.");
}

async function resolveNamedTargets(
  skillContext: SkillContext,
  reader: SourceReader,
  request: InstallRequest,
): Promise<InstallTarget[]> {
  const { settings } = skillContext;
  const named = request.source === undefined ? undefined : resolveSource(settings, request.source, request.ref);
  if (!named && (request.all || request.ref)) throw usageError("--all and --ref need a --source.");
  if (request.names.length === 0 && !request.all) throw usageError("Name a skill, or give --all, --profile or --lock.");
  const resolvedScope = resolveSkillScope(settings, request.scope ?? defaultScope);
  const listed = named && request.all ? (await reader.require(named)).listings.map(({ name }) => name) : [];
  const targets: InstallTarget[] = [];
  for (const name of new Set([...request.names, ...listed].map(checkSkillName))) {
    const source = named ?? (await findSourceOf(skillContext, reader, name));
    targets.push({ name, source, resolvedScope, version: await reader.readSkill(source, name) });
  }
  if (targets.length > 0) return targets;
  throw new AmsError("NOT_FOUND", `${named?.url} has no skill.`, "A skill is a committed folder with a SKILL.md.");
}

/** Finds the only source that has a skill. If several have it, the user must choose. */
async function findSourceOf({ settings }: SkillContext, reader: SourceReader, name: string): Promise<SkillSource> {
  if (findListing(await reader.require(builtInSource), checkSkillName(name))) return builtInSource;
  const sources = listSources(settings);
  const catalogues = await Promise.all(sources.map((source) => reader.open(source)));
  const [found, ...others] = sources.filter((_, index) => {
    const catalogue = catalogues[index];
    return catalogue && !(catalogue instanceof AmsError) && findListing(catalogue, name);
  });
  if (found && others.length === 0) return found;
  const fix = `Name its repository: ams skills install ${name} --source URL`;
  if (found) {
    const names = [found, ...others].map((source) => source.name).join(", ");
    throw new AmsError("INVALID_INPUT", `Several sources have a skill named ${name}: ${names}.`, fix);
  }
  const failure = catalogues.find((catalogue) => catalogue instanceof AmsError)?.message ?? "";
  throw new AmsError("NOT_FOUND", `No source has a skill named ${name}. ${failure}`.trim(), fix);
}

/** Every target is checked before any is installed. */
async function installTargets(skillContext: SkillContext, targets: readonly InstallTarget[], options: InstallOptions) {
  const others = listInstalledSkills(skillContext);
  const plans = targets.map((target) => planInstall(skillContext, target, others, options));
  const results = [];
  for (const { target, before, after, copies } of plans) {
    const { origin, files } = target.version;
    const targetHash = (folder: string) => (after.folders.includes(folder) ? origin.hash : null);
    if (!options.dry_run) {
      const source = await registerSource(skillContext.home, target.source, target.source.name);
      await saveVersion(skillContext.home, files);
      const event = {
        action: "install",
        why: options.why ?? "it was chosen",
        from: before?.state,
        forced: options.force,
      };
      await applyChange(skillContext, { before, after: { ...after, source }, copies, targetHash, ...event });
      await removeNews(skillContext.home, skillKey(after), ["staged", "edited", "failed", "discovered", "removed"]);
    }
    const replaced = copies.filter(({ folder, hash }) => hash !== null && hash !== targetHash(folder));
    results.push(describeInstall(after, assessSkill(files), replaced));
  }
  return results;
}

function describeInstall(skill: Skill, assessment: Assessment, replaced: readonly SkillCopy[]) {
  const { name, scope, project, state, folders, hash } = skill;
  const { manifest, undeclared } = assessment;
  const suggested = manifest.scope && manifest.scope !== scope ? [`It suggests the scope ${manifest.scope}.`] : [];
  return {
    name,
    scope,
    project,
    state,
    folders,
    hash,
    commit: skill.origin?.commit,
    capabilities: capabilitiesOf(assessment),
    undeclared,
    replaced: replaced.map(({ folder }) => folder),
    warnings: [...manifest.warnings, ...suggested],
  };
}

function planInstall(
  skillContext: SkillContext,
  target: InstallTarget,
  others: readonly Skill[],
  { force }: InstallOptions,
) {
  const { name, resolvedScope, version } = target;
  const identity = { name, scope: resolvedScope.scope, project: resolvedScope.project };
  const folders = foldersFor(resolvedScope, name);
  if (folders.length === 0)
    throw new AmsError(
      "INVALID_INPUT",
      `The scope ${resolvedScope.scope} has no folder.`,
      "Give it an --agent or a --folder.",
    );
  requireUnclaimed({ ...identity, folders }, others);

  const installed = others.find((skill) => skillKey(skill) === skillKey(identity));
  const before = installed ?? readSkill(skillContext.home, identity);
  if (installed) requireReplaceable(skillContext, installed, version, force);
  const blank = { ...identity, hash: version.origin.hash, backups: [], log: [] };
  const after = atVersion({ ...blank, ...before, folders, state: "active", uninstalled: undefined }, version.origin);
  return { target, before, after, copies: uniq([...folders, ...(installed?.folders ?? [])]).map(readCopy) };
}

/** Installing a skill again must not bypass the checks that would hold its update. */
function requireReplaceable(
  { home }: SkillContext,
  skill: Skill,
  { origin, files }: SourceVersion,
  force?: boolean,
): void {
  const { name } = skill;
  if (skill.state === "retired")
    throw new AmsError("INVALID_INPUT", `${name} is retired, which is final.`, "Uninstall it to free the name.");
  if (force) return;
  // A copy that is missing, or already has this version, has nothing to lose.
  const copies = readCopies(skill).filter(({ hash }) => hash !== null && hash !== origin.hash);
  const { holds } = checkVersion(home, skill, copies, { origin, files });
  const obstacles: string[] = holds
    .filter((hold) => origin.hash !== skill.hash || hold === "edited")
    .map((hold) => holdReasons[hold]);
  if (skill.state === "disabled") obstacles.unshift("it is disabled");
  if (obstacles.length === 0) return;
  const fix = `Review it with \`ams skills diff ${name}\`, or add --force: what is there is backed up.`;
  throw new AmsError(
    "NOT_REVIEWED",
    `${name} is installed already, and was left as it is: ${obstacles.join("; ")}.`,
    fix,
  );
}
