import type { SkillSource } from "../config/skills-config.ts";
import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { assess } from "./assessment.ts";
import { checkSkillName } from "./containment.ts";
import { readCopy } from "./copies.ts";
import { judge } from "./gates.ts";
import { place } from "./placement.ts";
import { copiesOf, installedSkills, requireUnclaimed } from "./roster.ts";
import { foldersFor, type Reach } from "./scopes.ts";
import { listingOf, type Offer } from "./sources/catalogue.ts";
import { builtInSource, register, sourcesOf } from "./sources/registry.ts";
import type { Upstreams } from "./sources/upstreams.ts";
import { atVersion } from "./staging.ts";
import { holds as reasons } from "./states.ts";
import { retract } from "./store/news.ts";
import { keyOf, readSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { keepVersion } from "./store/versions.ts";
import type { Warden } from "./warden.ts";

/** A skill, read from its source, and where it is to go. */
export interface Order {
  readonly name: string;
  readonly source: SkillSource & { readonly name?: string };
  readonly reach: Reach;
  readonly offer: Offer;
}

export interface InstallOptions {
  readonly force?: boolean;
  readonly dry_run?: boolean;
  readonly why?: string;
}

/** The one source that has a skill. With several, AMS does not guess. */
export async function sourceWith({ settings }: Warden, upstreams: Upstreams, name: string): Promise<SkillSource> {
  if (listingOf(await upstreams.require(builtInSource), checkSkillName(name))) return builtInSource;
  const sources = sourcesOf(settings);
  const catalogues = await Promise.all(sources.map((source) => upstreams.open(source)));
  const [found, ...others] = sources.filter((_, index) => {
    const catalogue = catalogues[index];
    return catalogue && !(catalogue instanceof AmsError) && listingOf(catalogue, name);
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

/** All are checked before any is installed. */
export async function install(warden: Warden, orders: readonly Order[], options: InstallOptions) {
  const others = installedSkills(warden);
  const plans = orders.map((order) => plan(warden, order, others, options));
  const results = [];
  for (const { order, before, after, copies } of plans) {
    const { origin, files } = order.offer;
    const wanted = (folder: string) => (after.folders.includes(folder) ? origin.hash : null);
    if (!options.dry_run) {
      const source = await register(warden.home, order.source, order.source.name);
      await keepVersion(warden.home, files);
      const deed = {
        action: "install",
        why: options.why ?? "it was chosen",
        from: before?.state,
        forced: options.force,
      };
      await place(warden, { before, after: { ...after, source }, copies, wanted, ...deed });
      await retract(warden.home, keyOf(after), ["staged", "edited", "failed", "discovered", "removed"]);
    }
    const replaced = copies.filter(({ folder, hash }) => hash !== null && hash !== wanted(folder));
    results.push({ skill: after, assessment: assess(files), replaced: replaced.map(({ folder }) => folder) });
  }
  return results;
}

function plan(warden: Warden, order: Order, others: readonly Skill[], { force }: InstallOptions) {
  const { name, reach, offer } = order;
  const identity = { name, scope: reach.scope, project: reach.project };
  const folders = foldersFor(reach, name);
  if (folders.length === 0)
    throw new AmsError("INVALID_INPUT", `The scope ${reach.scope} has no folder.`, "Give it an --agent or a --folder.");
  requireUnclaimed({ ...identity, folders }, others);

  const present = others.find((skill) => keyOf(skill) === keyOf(identity));
  const before = present ?? readSkill(warden.home, identity);
  if (present) requireReplaceable(warden, present, offer, force);
  const blank = { ...identity, hash: offer.origin.hash, backups: [], log: [] };
  const after = atVersion({ ...blank, ...before, folders, state: "active", uninstalled: undefined }, offer.origin);
  return { order, before, after, copies: unique([...folders, ...(present?.folders ?? [])]).map(readCopy) };
}

/** Installing again is no way round the gates of an update. */
function requireReplaceable({ home }: Warden, skill: Skill, { origin, files }: Offer, force?: boolean): void {
  const { name } = skill;
  if (skill.state === "retired")
    throw new AmsError("INVALID_INPUT", `${name} is retired, which is final.`, "Uninstall it to free the name.");
  if (force) return;
  // A copy that is gone, or is this version already, has nothing to lose.
  const copies = copiesOf(skill).filter(({ hash }) => hash !== null && hash !== origin.hash);
  const { holds } = judge(home, skill, copies, { hash: origin.hash, files });
  const obstacles: string[] = holds
    .filter((hold) => origin.hash !== skill.hash || hold === "edited")
    .map((hold) => reasons[hold]);
  if (skill.state === "disabled") obstacles.unshift("it is disabled");
  if (obstacles.length === 0) return;
  const fix = `Review it with \`ams skills diff ${name}\`, or add --force: what is there is backed up.`;
  throw new AmsError(
    "NOT_REVIEWED",
    `${name} is installed already, and was left as it is: ${obstacles.join("; ")}.`,
    fix,
  );
}
