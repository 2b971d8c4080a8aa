import { uniq } from "es-toolkit";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { decodeText } from "../../text/encoding.ts";
import { diffLines, type Hunk } from "../../text/merge/line-diff.ts";
import { requirePersonForSkill, type SkillContext } from "../context.ts";
import { type SkillFile, type SkillFiles, shortHash } from "../files.ts";
import {
  isInFolders,
  listInstalledSkills,
  readCopies,
  readDistinctCopies,
  type SkillSelection,
  selectSkills,
  selectUpdatableSkills,
} from "../folders/inventory.ts";
import { assessSkill, compareCapabilities } from "../scan/assessment.ts";
import { SourceReader } from "../sources/reader.ts";
import { saveSkill } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { readSkillVersion } from "../store/versions.ts";
import { applyVersion, checkVersion, stageVersion, unstageVersion } from "./staging.ts";
import { findLatestVersions } from "./update.ts";

/** Stages what each source has now. Where one cannot say, what was staged stands. */
async function restage(skillContext: SkillContext, skills: readonly Skill[]) {
  const latest = await findLatestVersions(skillContext, new SourceReader(skillContext), skills);
  const results: { skill: Skill; problem?: AmsError }[] = [];
  for (const skill of skills) {
    const sourceVersion = latest.get(skill);
    if (sourceVersion instanceof AmsError) results.push({ skill, problem: sourceVersion });
    else if (!sourceVersion) results.push({ skill: await unstageVersion(skillContext, skill) });
    else {
      const { holds } = checkVersion(skillContext.home, skill, readCopies(skill), {
        hash: sourceVersion.origin.hash,
        files: sourceVersion.files,
      });
      results.push({ skill: await stageVersion(skillContext, skill, sourceVersion, holds) });
    }
  }
  return results;
}

/** For each skill, what its source's new version changes, and each edit that was made here. */
export async function diffSkills(skillContext: SkillContext, selection: SkillSelection) {
  const { home } = skillContext;
  const [diffs, problems] = [[], []] as [ReturnType<typeof diffVersion>[], { name: string; message: string }[]];
  for (const { skill, problem } of await restage(skillContext, selectUpdatableSkills(skillContext, selection))) {
    const { name, staged } = skill;
    if (problem) problems.push({ name, message: problem.message });
    for (const { folder, hash, files, problem } of readDistinctCopies(skill)) {
      if (problem) problems.push({ name, message: `${folder} cannot be read: ${problem}` });
      else if (hash !== skill.hash && (files || isInFolders(skill)))
        diffs.push(diffVersion(home, skill, files, folder));
    }
    if (!staged) continue;
    diffs.push(diffVersion(home, skill, readSkillVersion(home, staged.hash)));
    await recordReview(skillContext, skill, staged.hash);
  }
  return { skills: diffs.sort((a, b) => compareText(a.name, b.name) || compareText(b.against, a.against)), problems };
}

/** From the version on record. A `folder` is that of an edit, which is `gone` if it has no files. */
function diffVersion(home: string, skill: Skill, next: SkillFiles | undefined, folder?: string) {
  const { name, scope, project } = skill;
  const staged = folder ? undefined : skill.staged;
  const recorded = readSkillVersion(home, skill.hash);
  const after = assessSkill(next ?? recorded);
  const capabilities = compareCapabilities(assessSkill(recorded), after);
  const changed = [...capabilities.gained, ...capabilities.undeclared];
  return {
    ...{ name, scope, project, folder, hash: staged?.hash, commit: staged?.commit, holds: staged?.holds ?? [] },
    against: staged ? ("source" as const) : next ? ("edit" as const) : ("gone" as const),
    files: diffFiles(recorded, next ?? recorded),
    capabilities,
    evidence: after.evidence.filter(({ capability, kind }) => kind === "instruction" && changed.includes(capability)),
  };
}

/** An agent's look is no review, and a script's does not stand in for the one that a person made. */
async function recordReview(
  { home, actor: { agent, relayed } }: SkillContext,
  skill: Skill,
  hash: string,
): Promise<void> {
  if (agent === undefined && !(relayed && skill.reviewed?.relayed === false))
    await saveSkill(home, { ...skill, reviewed: { hash, relayed } });
}

export interface AcceptRequest extends SkillSelection {
  /** The start of the hash that was reviewed. By default, the one that `diff` last showed. */
  readonly hash?: string;
  readonly yes?: boolean;
  readonly why?: string;
}

/** All are checked before any is taken. */
export async function acceptSkills(skillContext: SkillContext, request: AcceptRequest) {
  const { home, monitor } = skillContext;
  const { names = [], why = "it was reviewed" } = request;
  requirePersonForSkill(skillContext, `accept ${names.join(" ") || "--all"}`);
  const chosen = selectSkills(skillContext, listInstalledSkills(skillContext), request).filter(
    ({ staged }) => staged || names.length > 0,
  );
  const retired = chosen.find(({ state }) => state === "retired");
  if (retired) throw new AmsError("INVALID_INPUT", `${retired.name} is retired.`, "That is final.");

  const reviews = (await restage(skillContext, chosen)).map(({ skill, problem }) => {
    const { holds: _, ...origin } = requireReviewed(skill, request.hash, problem);
    if (problem) monitor.say?.(`${problem.message} The version that was reviewed is taken as it is.`);
    const [copies, files] = [readCopies(skill), readSkillVersion(home, origin.hash)];
    const { change } = checkVersion(home, skill, copies, { hash: origin.hash, files });
    if (change.undeclared.length > 0 && !request.yes) {
      const message = `The new version of ${skill.name} uses ${change.undeclared.join(", ")} without declaring it.`;
      const fix = `If you have read it and trust it: ams skills accept ${skill.name} --yes`;
      throw new AmsError("UNDECLARED_RISK", message, fix, { undeclared: change.undeclared });
    }
    return { skill, copies, change, offer: { origin, files } };
  });

  const accepted = [];
  for (const { skill, copies, change, offer: sourceVersion } of reviews) {
    const event = { action: "accept", why, forced: change.undeclared.length > 0 || undefined };
    accepted.push({ skill: await applyVersion(skillContext, skill, copies, sourceVersion, event), change });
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

export interface FileDiff {
  readonly path: string;
  readonly change: "added" | "removed" | "changed";
  /** It cannot be shown as lines. */
  readonly binary: boolean;
  readonly hunks: Hunk[];
}

export function diffFiles(before: SkillFiles, after: SkillFiles): FileDiff[] {
  return uniq([...before.keys(), ...after.keys()])
    .sort()
    .flatMap((path) => {
      const [earlier, later] = [before.get(path), after.get(path)];
      if (earlier && later?.bytes.equals(earlier.bytes)) return [];
      const [from, to] = [decodeOrUndefined(earlier), decodeOrUndefined(later)];
      const change = !earlier ? "added" : later ? "changed" : "removed";
      const binary = to === undefined || (from === undefined && !later);
      return { path, change, binary, hunks: binary ? [] : diffLines(from ?? "", to) };
    });
}

function decodeOrUndefined(file: SkillFile | undefined): string | undefined {
  try {
    return file ? decodeText(file.bytes).text : "";
  } catch {
    return undefined;
  }
}
