import { uniq } from "es-toolkit";
import type { SkillSource } from "../../config/files/skills-config.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { appendLog, requirePersonForSkill, type SkillContext } from "../context.ts";
import { toSafeFiles } from "../files.ts";
import {
  findUntrackedSkills,
  isTracked,
  listInstalledSkills,
  readCopies,
  type SkillSelection,
  selectSkills,
  type UntrackedSkill,
} from "../folders/inventory.ts";
import { findListing, type SourceVersion } from "../sources/catalogue.ts";
import type { SourceReader } from "../sources/reader.ts";
import { listSources, registerSource } from "../sources/registry.ts";
import { isTrusted } from "../states.ts";
import { readSkill, saveSkill } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { saveVersion } from "../store/versions.ts";
import { stageVersion } from "../updates/staging.ts";

/** With fewer names in common than this, a match with a repository may be chance. */
const minSharedNames = 3;

interface AdoptRequest extends SkillSelection {
  readonly source?: SkillSource;
  readonly dry_run?: boolean;
}

type SourceMatch = { readonly source: SkillSource; readonly version: SourceVersion };

/** Returns a record for an untracked skill, with no source. The skill's files are not touched. */
export async function trackSkill(
  skillContext: SkillContext,
  untracked: UntrackedSkill,
  why: string,
  dryRun = false,
): Promise<Skill> {
  const [{ files, hash, problem } = {}] = readCopies(untracked);
  if (!files || !hash)
    throw new AmsError(
      "TOO_LARGE",
      `${untracked.folders[0]} cannot be read: ${problem}`,
      "Fix that folder, and try again.",
    );
  toSafeFiles(untracked.name, files);
  const { backups = [], log = [] } = readSkill(skillContext.home, untracked) ?? {};
  if (!dryRun) await saveVersion(skillContext.home, files);
  const skill: Skill = { ...untracked, state: "tracked", hash, backups, log };
  return appendLog(skillContext, skill, { action: "adopt", from: "discovered", why });
}

/** Tracks untracked skills and finds their source. A named source is also given to tracked skills that have none. */
export async function adoptSkills(skillContext: SkillContext, reader: SourceReader, request: AdoptRequest) {
  const { source, names = [], dry_run } = request;
  const sourceless = source
    ? listInstalledSkills(skillContext).filter((skill) => !skill.source && skill.state !== "retired")
    : [];
  const untracked = findUntrackedSkills(skillContext);
  const selected = selectSkills<UntrackedSkill | Skill>(skillContext, [...untracked, ...sourceless], request);
  if (source) await reader.require(source);
  const adopted: Skill[] = [];
  const skipped: { name: string; reason: string }[] = [];
  for (const entry of selected) {
    try {
      const isNew = !isTracked(entry);
      const skill = isNew ? await trackSkill(skillContext, entry, "it was found in an agent's folder", dry_run) : entry;
      const match = source
        ? await matchInSource(reader, source, skill, names)
        : await guessSource(skillContext, reader, skill, untracked);
      if (isNew || match) adopted.push(await linkToSource(skillContext, skill, match, dry_run));
    } catch (error) {
      if (names.length > 0) throw error;
      skipped.push({ name: entry.name, reason: toAmsError(error).message });
    }
  }
  return { adopted, skipped };
}

async function matchInSource(reader: SourceReader, source: SkillSource, { name }: Skill, names: readonly string[]) {
  const isThere = names.length > 0 || findListing(await reader.require(source), name);
  return isThere ? { source, version: await reader.readSkill(source, name) } : undefined;
}

/** Picks the source with exactly this content, or else the only one with this name and enough of the others' names. */
async function guessSource(
  skillContext: SkillContext,
  reader: SourceReader,
  skill: Skill,
  untracked: readonly UntrackedSkill[],
) {
  const sources = listSources(skillContext.settings);
  const catalogues = await Promise.all(sources.map((source) => reader.open(source)));
  const likely: SourceMatch[] = [];
  for (const [index, source] of sources.entries()) {
    const catalogue = catalogues[index];
    if (!catalogue || catalogue instanceof AmsError || !findListing(catalogue, skill.name)) continue;
    const version = await reader.readSkill(source, skill.name).catch(() => undefined);
    if (version?.origin.hash === skill.hash) return { source, version };
    const shared = uniq(untracked.map(({ name }) => name)).filter((name) => findListing(catalogue, name));
    if (version && shared.length >= minSharedNames) likely.push({ source, version });
  }
  return likely.length === 1 ? likely[0] : undefined;
}

/** A copy that differs from its source may be older or may be someone's work, so it counts as patched. */
async function linkToSource(
  skillContext: SkillContext,
  skill: Skill,
  match: SourceMatch | undefined,
  dryRun?: boolean,
): Promise<Skill> {
  if (!match) return dryRun ? skill : saveSkill(skillContext.home, skill);
  if (isTrusted(skill.state)) requirePersonForSkill(skillContext, `adopt ${skill.name} --source URL`);
  const { origin } = match.version;
  const provenance = origin.hash === skill.hash ? { origin, patched: undefined } : { patched: true };
  if (dryRun) return { ...skill, ...provenance, source: match.source.url };
  const source = await registerSource(skillContext.home, match.source);
  const event = { action: "link", why: `the source ${source} has it` };
  const linked = await saveSkill(
    skillContext.home,
    appendLog(skillContext, { ...skill, ...provenance, source }, event),
  );
  return linked.patched ? stageVersion(skillContext, linked, match.version, ["patched"]) : linked;
}
