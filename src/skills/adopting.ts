import type { SkillSource } from "../config/skills-config.ts";
import { unique } from "../platform/collections.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { contained } from "./containment.ts";
import { copiesOf, installedSkills, isOnRecord, type Selection, type Stray, select, strays } from "./roster.ts";
import { listingOf, type Offer } from "./sources/catalogue.ts";
import { register, sourcesOf } from "./sources/registry.ts";
import type { Upstreams } from "./sources/upstreams.ts";
import { stage } from "./staging.ts";
import { isTrusted } from "./states.ts";
import { readSkill, saveSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { keepVersion } from "./store/versions.ts";
import { logged, requirePerson, type Warden } from "./warden.ts";

/** One or two names in common with a repository can be chance. */
const namesThatShowASource = 3;

export interface AdoptRequest extends Selection {
  readonly source?: SkillSource;
  readonly dry_run?: boolean;
}

type Match = { readonly source: SkillSource; readonly offer: Offer };

/** The record of a stray as it is, with no source. Its files are not touched. */
export async function track(warden: Warden, stray: Stray, why: string, dryRun = false): Promise<Skill> {
  const [{ files, hash, problem } = {}] = copiesOf(stray);
  if (!files || !hash) throw new AmsError("TOO_LARGE", `${stray.folders[0]} cannot be read: ${problem}`, "Mend that.");
  contained(stray.name, files);
  const { backups = [], log = [] } = readSkill(warden.home, stray) ?? {};
  if (!dryRun) await keepVersion(warden.home, files);
  const skill: Skill = { ...stray, state: "tracked", hash, backups, log };
  return logged(warden, skill, { action: "adopt", from: "discovered", why });
}

/** Puts strays on record, and finds a source for them. A named source is also given to skills that have none. */
export async function adopt(warden: Warden, upstreams: Upstreams, request: AdoptRequest) {
  const { source, names = [], dry_run } = request;
  const sourceless = source
    ? installedSkills(warden).filter((skill) => !skill.source && skill.state !== "retired")
    : [];
  const found = strays(warden);
  const chosen = select<Stray | Skill>(warden, [...found, ...sourceless], request);
  if (source) await upstreams.require(source);
  const [adopted, skipped] = [[], []] as [Skill[], { name: string; reason: string }[]];
  for (const entry of chosen) {
    try {
      const isNew = !isOnRecord(entry);
      const skill = isNew ? await track(warden, entry, "it was found in an agent's folder", dry_run) : entry;
      const match = source
        ? await matchIn(upstreams, source, skill, names)
        : await guess(warden, upstreams, skill, found);
      if (isNew || match) adopted.push(await link(warden, skill, match, dry_run));
    } catch (error) {
      if (names.length > 0) throw error;
      skipped.push({ name: entry.name, reason: toAmsError(error).message });
    }
  }
  return { adopted, skipped };
}

async function matchIn(upstreams: Upstreams, source: SkillSource, { name }: Skill, named: readonly string[]) {
  const isThere = named.length > 0 || listingOf(await upstreams.require(source), name);
  return isThere ? { source, offer: await upstreams.offer(source, name) } : undefined;
}

/** The source that has this very content; else the only one that has its name, and enough of the others'. */
async function guess(warden: Warden, upstreams: Upstreams, skill: Skill, found: readonly Stray[]) {
  const sources = sourcesOf(warden.settings);
  const catalogues = await Promise.all(sources.map((source) => upstreams.open(source)));
  const likely: Match[] = [];
  for (const [index, source] of sources.entries()) {
    const catalogue = catalogues[index];
    if (!catalogue || catalogue instanceof AmsError || !listingOf(catalogue, skill.name)) continue;
    const offer = await upstreams.offer(source, skill.name).catch(() => undefined);
    if (offer?.origin.hash === skill.hash) return { source, offer };
    const shared = unique(found.map(({ name }) => name)).filter((name) => listingOf(catalogue, name));
    if (offer && shared.length >= namesThatShowASource) likely.push({ source, offer });
  }
  return likely.length === 1 ? likely[0] : undefined;
}

/** A copy that differs from its source may be older or may be someone's work, so it counts as patched. */
async function link(warden: Warden, skill: Skill, match: Match | undefined, dryRun?: boolean): Promise<Skill> {
  if (!match) return dryRun ? skill : saveSkill(warden.home, skill);
  if (isTrusted(skill.state)) requirePerson(warden, `adopt ${skill.name} --source URL`);
  const { origin } = match.offer;
  const standing = origin.hash === skill.hash ? { origin, patched: undefined } : { patched: true };
  if (dryRun) return { ...skill, ...standing, source: match.source.url };
  const source = await register(warden.home, match.source);
  const deed = { action: "link", why: `the source ${source} has it` };
  const linked = await saveSkill(warden.home, logged(warden, { ...skill, ...standing, source }, deed));
  return linked.patched ? stage(warden, linked, match.offer, ["patched"]) : linked;
}
