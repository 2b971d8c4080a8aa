import type { SkillScope } from "../config/skills-config.ts";
import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { shortHash } from "./files.ts";
import type { Order } from "./installing.ts";
import { isInFolders } from "./roster.ts";
import { reachOf, scopeNamed, scopesOf } from "./scopes.ts";
import { type SkillSet, setFormat } from "./set-format.ts";
import { builtInSource, checkUrl, sourceNamed } from "./sources/registry.ts";
import type { Upstreams } from "./sources/upstreams.ts";
import { isTrusted } from "./states.ts";
import type { Skill } from "./store/schema.ts";
import type { Warden } from "./warden.ts";

function whyLeftOut(skill: Skill): string | undefined {
  if (!skill.source || !skill.origin) return "it is no version of a source";
  if (!isInFolders(skill) || !isTrusted(skill.state)) return `it is ${skill.state}`;
  return undefined;
}

/** What can be installed again from a source. A local change cannot, so it is named in a warning. */
export function setOf(
  { settings }: Warden,
  skills: readonly Skill[],
  shorten: (skill: Skill, folder: string) => string,
) {
  const warnings: string[] = [];
  const pinned = skills.flatMap((skill) => {
    const [{ name, scope, source, origin }, reason] = [skill, whyLeftOut(skill)];
    if (reason || skill.hash !== origin?.hash)
      warnings.push(reason ? `${name} is left out: ${reason}.` : `${name} is pinned without its local patch.`);
    if (reason || !source || !origin) return [];
    const { commit, path, hash } = origin;
    const folders = skill.folders.map((folder) => shorten(skill, folder));
    return { name, scope, source: sourceNamed(settings, source), commit, path, hash, folders };
  });
  const scopes = unique(pinned.map(({ scope }) => scope)).map((name) => [name, scopeNamed(settings, name)]);
  const set: SkillSet = { format: setFormat, skills: pinned, scopes: Object.fromEntries(scopes) };
  return { set, warnings };
}

/** The set's scopes that this machine lacks. A file from elsewhere may name agents, but never a folder to write in. */
export function missingScopes({ settings }: Warden, set: SkillSet): Record<string, SkillScope> {
  const missing = unique(set.skills.map(({ scope }) => scope)).filter((name) => !scopesOf(settings).has(name));
  return Object.fromEntries(
    missing.map((name) => {
      const scope = Object.hasOwn(set.scopes, name) ? set.scopes[name] : undefined;
      if (scope && !scope.folders?.length) return [name, scope];
      if (!scope)
        throw new AmsError("INVALID_INPUT", `The set uses the scope ${name}, and lacks it.`, "Save it again.");
      const fix = `Say where it is on this machine: ams skills scopes add ${name} --folder DIR`;
      throw new AmsError("NOT_FOUND", `The set uses the scope ${name}, which has folders of its own.`, fix);
    }),
  );
}

/** Each at its pinned commit and with its pinned content, unless `latest`. */
export function ordersFor(warden: Warden, upstreams: Upstreams, set: SkillSet, latest = false): Promise<Order>[] {
  const scopes = new Map(Object.entries(missingScopes(warden, set)));
  return set.skills.map(async ({ name, scope, commit, path, hash, ...pinned }) => {
    const source = { ...pinned.source, url: checkUrl(pinned.source.url) };
    const reach = reachOf(warden.settings, scope, scopes.get(scope));
    // AMS's own skill goes with the AMS that is installed.
    const isPinned = !latest && source.url !== builtInSource.url;
    const offer = await upstreams.offer(isPinned ? { url: source.url, ref: commit } : source, name, path);
    if (!isPinned || offer.origin.hash === hash) return { name, source, reach, offer };
    const message = `${name} at ${shortHash(commit)} is not what was pinned: ${shortHash(offer.origin.hash)}, not ${shortHash(hash)}.`;
    throw new AmsError("CANDIDATE_CHANGED", message, "Ask whoever saved the set to save it again.");
  });
}
