import { uniq } from "es-toolkit";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { shortHash } from "../../platform/strings.ts";
import { decodeText } from "../../text/encoding.ts";
import { diffLines } from "../../text/merge/line-diff.ts";
import { requirePersonForSkill, type SkillContext } from "../context.ts";
import type { SkillFile, SkillFiles } from "../files.ts";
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
import type { SkillFileDiff } from "../schemas.ts";
import { SourceReader } from "../sources/reader.ts";
import { saveSkill } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { readSkillVersion } from "../store/versions.ts";
import { applyVersion, checkVersion, stageVersion, unstageVersion } from "./staging.ts";
import { findLatestVersions } from "./update.ts";

/** Stages what each source has now. If a source cannot be read, the staged version stays. */
async function restage(skillContext: SkillContext, skills: readonly Skill[]) {
  const latest = await findLatestVersions(skillContext, new SourceReader(skillContext), skills);
  const results: { skill: Skill; problem?: AmsError }[] = [];
  for (const skill of skills) {
    const version = latest.get(skill);
    if (version instanceof AmsError) results.push({ skill, problem: version });
    else if (!version) results.push({ skill: await unstageVersion(skillContext, skill) });
    else {
      const { holds } = checkVersion(skillContext.home, skill, readCopies(skill), version);
      results.push({ skill: await stageVersion(skillContext, skill, version, holds) });
    }
  }
  return results;
}

/** Shows, for each skill, what its source's new version changes, and each local edit. */
export async function diffSkills(skillContext: SkillContext, selection: SkillSelection) {
  const { home } = skillContext;
  const diffs: ReturnType<typeof diffVersion>[] = [];
  const problems: { name: string; message: string }[] = [];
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

/** Compares with the recorded version. With a `folder`, `next` is a local edit, or undefined if the copy is gone. */
function diffVersion(home: string, skill: Skill, next: SkillFiles | undefined, folder?: string) {
  const { name, scope, project } = skill;
  const staged = folder ? undefined : skill.staged;
  const recorded = readSkillVersion(home, skill.hash);
  const after = assessSkill(next ?? recorded);
  const capabilities = compareCapabilities(assessSkill(recorded), after);
  const changed = [...capabilities.gained, ...capabilities.undeclared];
  const againstCopy = next ? ("edit" as const) : ("gone" as const);
  return {
    name,
    scope,
    project,
    folder,
    hash: staged?.hash,
    commit: staged?.commit,
    holds: staged?.holds ?? [],
    against: staged ? ("source" as const) : againstCopy,
    files: diffFiles(recorded, next ?? recorded),
    capabilities,
    evidence: after.evidence.filter(({ capability, kind }) => kind === "instruction" && changed.includes(capability)),
  };
}

/** An agent's diff does not count as a review, and a script's diff does not replace a person's. */
async function recordReview(
  { home, actor: { agent, relayed } }: SkillContext,
  skill: Skill,
  hash: string,
): Promise<void> {
  if (agent === undefined && !(relayed && skill.reviewed?.relayed === false))
    await saveSkill(home, { ...skill, reviewed: { hash, relayed } });
}

interface AcceptRequest extends SkillSelection {
  /** A prefix of the reviewed version's hash. The default is the version that `ams skills diff` last showed. */
  readonly hash?: string;
  readonly yes?: boolean;
  readonly why?: string;
}

/** Applies the reviewed versions. Every skill is checked before any is changed. */
export async function acceptSkills(skillContext: SkillContext, request: AcceptRequest) {
  const { home, monitor } = skillContext;
  const { names = [], why = "it was reviewed" } = request;
  requirePersonForSkill(skillContext, `accept ${names.join(" ") || "--all"}`);
  const selected = selectSkills(skillContext, listInstalledSkills(skillContext), request).filter(
    ({ staged }) => staged || names.length > 0,
  );
  const retired = selected.find(({ state }) => state === "retired");
  if (retired) throw new AmsError("INVALID_INPUT", `${retired.name} is retired.`, "That is final.");

  const reviews = (await restage(skillContext, selected)).map(({ skill, problem }) => {
    const { holds: _, ...origin } = requireReviewed(skill, request.hash, problem);
    if (problem) monitor.say?.(`${problem.message} The version that was reviewed is taken as it is.`);
    const copies = readCopies(skill);
    const version = { origin, files: readSkillVersion(home, origin.hash) };
    const { change } = checkVersion(home, skill, copies, version);
    if (change.undeclared.length > 0 && !request.yes) {
      const message = `The new version of ${skill.name} uses ${change.undeclared.join(", ")} without declaring it.`;
      const fix = `If you have read it and trust it: ams skills accept ${skill.name} --yes`;
      throw new AmsError("UNDECLARED_RISK", message, fix, { undeclared: change.undeclared });
    }
    return { skill, copies, change, version };
  });

  const accepted = [];
  for (const { skill, copies, change, version } of reviews) {
    const event = { action: "accept", why, forced: change.undeclared.length > 0 || undefined };
    accepted.push({ skill: await applyVersion(skillContext, skill, copies, version, event), change });
  }
  return accepted;
}

function requireReviewed(
  { name, staged, reviewed }: Skill,
  hashPrefix: string | undefined,
  problem: AmsError | undefined,
) {
  const reviewedHash = hashPrefix?.toLowerCase() ?? reviewed?.hash;
  const fix = `Review it with \`ams skills diff ${name}\`.`;
  const isSourceUnreachable = problem?.code === "SYNC_FAILED";
  if (problem && !(staged && isSourceUnreachable)) throw problem;
  if (!staged) {
    const message = `${name} has no new version to accept${reviewedHash ? ": its source has taken back the one reviewed" : ""}.`;
    throw new AmsError(
      reviewedHash ? "CANDIDATE_CHANGED" : "NOT_FOUND",
      message,
      "`ams skills check` asks its source.",
    );
  }
  if (!reviewedHash) throw new AmsError("NOT_REVIEWED", `The new version of ${name} has not been reviewed.`, fix);
  if (staged.hash.startsWith(reviewedHash)) return staged;
  const message = `${name} has changed since it was reviewed: its source now has ${shortHash(staged.hash)}, not ${shortHash(reviewedHash)}.`;
  throw new AmsError("CANDIDATE_CHANGED", message, fix);
}

function diffFiles(before: SkillFiles, after: SkillFiles): SkillFileDiff[] {
  return uniq([...before.keys(), ...after.keys()])
    .sort()
    .flatMap((path) => {
      const earlier = before.get(path);
      const later = after.get(path);
      if (earlier && later?.bytes.equals(earlier.bytes)) return [];
      const from = decodeOrUndefined(earlier);
      const to = decodeOrUndefined(later);
      let change: SkillFileDiff["change"] = later ? "changed" : "removed";
      if (!earlier) change = "added";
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
