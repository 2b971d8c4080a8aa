import { compareText } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { assess, changeBetween } from "./assessment.ts";
import { diffFiles } from "./file-diff.ts";
import { type SkillFiles, shortHash } from "./files.ts";
import { judge } from "./gates.ts";
import {
  copiesOf,
  distinctCopies,
  installedSkills,
  isInFolders,
  livingSkills,
  type Selection,
  select,
} from "./roster.ts";
import { Upstreams } from "./sources/upstreams.ts";
import { stage, take, unstage } from "./staging.ts";
import { saveSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { readVersion } from "./store/versions.ts";
import { survey } from "./survey.ts";
import { requirePerson, type Warden } from "./warden.ts";

/** Stages what each source has now. Where one cannot say, what was staged stands. */
async function restage(warden: Warden, skills: readonly Skill[]) {
  const latest = await survey(warden, new Upstreams(warden), skills);
  const results: { skill: Skill; problem?: AmsError }[] = [];
  for (const skill of skills) {
    const offer = latest.get(skill);
    if (offer instanceof AmsError) results.push({ skill, problem: offer });
    else if (!offer) results.push({ skill: await unstage(warden, skill) });
    else {
      const { holds } = judge(warden.home, skill, copiesOf(skill), { hash: offer.origin.hash, files: offer.files });
      results.push({ skill: await stage(warden, skill, offer, holds) });
    }
  }
  return results;
}

/** For each skill, what its source's new version changes, and each edit that was made here. */
export async function diffSkills(warden: Warden, selection: Selection) {
  const { home } = warden;
  const [diffs, problems] = [[], []] as [ReturnType<typeof diffOf>[], { name: string; message: string }[]];
  for (const { skill, problem } of await restage(warden, livingSkills(warden, selection))) {
    const { name, staged } = skill;
    if (problem) problems.push({ name, message: problem.message });
    for (const { folder, hash, files, problem } of distinctCopies(skill)) {
      if (problem) problems.push({ name, message: `${folder} cannot be read: ${problem}` });
      else if (hash !== skill.hash && (files || isInFolders(skill))) diffs.push(diffOf(home, skill, files, folder));
    }
    if (!staged) continue;
    diffs.push(diffOf(home, skill, readVersion(home, staged.hash)));
    await noteReview(warden, skill, staged.hash);
  }
  return { skills: diffs.sort((a, b) => compareText(a.name, b.name) || compareText(b.against, a.against)), problems };
}

/** From the version on record. A `folder` is that of an edit, which is `gone` if it has no files. */
function diffOf(home: string, skill: Skill, next: SkillFiles | undefined, folder?: string) {
  const { name, scope, project } = skill;
  const staged = folder ? undefined : skill.staged;
  const recorded = readVersion(home, skill.hash);
  const after = assess(next ?? recorded);
  const capabilities = changeBetween(assess(recorded), after);
  const changed = [...capabilities.gained, ...capabilities.undeclared];
  return {
    ...{ name, scope, project, folder, hash: staged?.hash, commit: staged?.commit, holds: staged?.holds ?? [] },
    against: staged ? ("source" as const) : next ? ("edit" as const) : ("gone" as const),
    files: diffFiles(recorded, next ?? recorded),
    capabilities,
    evidence: after.sightings.filter(({ capability, kind }) => kind === "instruction" && changed.includes(capability)),
  };
}

/** An agent's look is no review, and a script's does not stand in for the one that a person made. */
async function noteReview({ home, actor: { agent, relayed } }: Warden, skill: Skill, hash: string): Promise<void> {
  if (agent === undefined && !(relayed && skill.reviewed?.relayed === false))
    await saveSkill(home, { ...skill, reviewed: { hash, relayed } });
}

export interface AcceptRequest extends Selection {
  /** The start of the hash that was reviewed. By default, the one that `diff` last showed. */
  readonly hash?: string;
  readonly yes?: boolean;
  readonly why?: string;
}

/** All are checked before any is taken. */
export async function acceptSkills(warden: Warden, request: AcceptRequest) {
  const { home, monitor } = warden;
  const { names = [], why = "it was reviewed" } = request;
  requirePerson(warden, `accept ${names.join(" ") || "--all"}`);
  const chosen = select(warden, installedSkills(warden), request).filter(({ staged }) => staged || names.length > 0);
  const retired = chosen.find(({ state }) => state === "retired");
  if (retired) throw new AmsError("INVALID_INPUT", `${retired.name} is retired.`, "That is final.");

  const reviews = (await restage(warden, chosen)).map(({ skill, problem }) => {
    const { holds: _, ...origin } = requireReviewed(skill, request.hash, problem);
    if (problem) monitor.say?.(`${problem.message} The version that was reviewed is taken as it is.`);
    const [copies, files] = [copiesOf(skill), readVersion(home, origin.hash)];
    const { change } = judge(home, skill, copies, { hash: origin.hash, files });
    if (change.undeclared.length > 0 && !request.yes) {
      const message = `The new version of ${skill.name} uses ${change.undeclared.join(", ")} without declaring it.`;
      const fix = `If you have read it and trust it: ams skills accept ${skill.name} --yes`;
      throw new AmsError("UNDECLARED_RISK", message, fix, { undeclared: change.undeclared });
    }
    return { skill, copies, change, offer: { origin, files } };
  });

  const accepted = [];
  for (const { skill, copies, change, offer } of reviews) {
    const deed = { action: "accept", why, forced: change.undeclared.length > 0 || undefined };
    accepted.push({ skill: await take(warden, skill, copies, offer, deed), change });
  }
  return accepted;
}

function requireReviewed({ name, staged, reviewed }: Skill, named: string | undefined, problem: AmsError | undefined) {
  const [seen, fix] = [named?.toLowerCase() ?? reviewed?.hash, `Review it with \`ams skills diff ${name}\`.`];
  const isOutOfReach = problem?.code === "SYNC_FAILED";
  if (problem && !(staged && isOutOfReach)) throw problem;
  if (!staged) {
    const message = `${name} has no new version to accept${seen ? ": its source has taken back the one reviewed" : ""}.`;
    throw new AmsError(seen ? "CANDIDATE_CHANGED" : "NOT_FOUND", message, "`ams skills check` asks its source.");
  }
  if (!seen) throw new AmsError("NOT_REVIEWED", `The new version of ${name} has not been reviewed.`, fix);
  if (staged.hash.startsWith(seen)) return staged;
  const message = `${name} has changed since it was reviewed: its source now has ${shortHash(staged.hash)}, not ${shortHash(seen)}.`;
  throw new AmsError("CANDIDATE_CHANGED", message, fix);
}
