import { uniq } from "es-toolkit";
import { AmsError } from "../../platform/errors.ts";
import { shortHash } from "../../platform/strings.ts";
import { requirePersonForSkill, type SkillContext } from "../context.ts";
import { readCopy, type SkillCopy, toSafeFiles } from "../files.ts";
import { applyChange, findEditedCopies, isSameContent } from "../folders/apply-change.ts";
import { isInFolders, listInstalledSkills, readCopies, requireUnclaimed, selectSkill } from "../folders/inventory.ts";
import { isTrusted, isWithdrawn } from "../states.ts";
import { removeNews } from "../store/news.ts";
import { readSkills, skillKey } from "../store/records.ts";
import type { Skill, SkillBackup } from "../store/schema.ts";
import { saveVersion } from "../store/versions.ts";

// `ams skills rollback` restores a backup, and `ams skills patch` approves a local edit.

interface SkillRequest {
  readonly name: string;
  readonly scope?: string;
  readonly why?: string;
}

/**
 * By default, each rollback goes one step further back. An edit returns to its own folder, and is still unapproved.
 * What the folders hold now is backed up in turn.
 */
export async function rollBackSkill(
  skillContext: SkillContext,
  request: SkillRequest & { to?: string },
): Promise<Skill> {
  const { name, to, why = "an earlier version was wanted" } = request;
  requirePersonForSkill(skillContext, `rollback ${name}`);
  const installed = listInstalledSkills(skillContext);
  const uninstalled = readSkills(skillContext.home).filter((skill) => skill.uninstalled);
  const skill = selectSkill(skillContext, [...installed, ...uninstalled], request);
  if (skill.state === "retired") throw new AmsError("INVALID_INPUT", `${name} is retired.`, "That is final.");
  const { recorded, edits, origin, source, patched, hash, unapproved } = chooseBackup(skill, readCopies(skill), to);
  // An edit may come from a folder that is no longer in the scope.
  const folders = uniq([...skill.folders, ...Object.keys(edits)]);
  requireUnclaimed({ ...skill, folders }, installed);
  const isOutOfUse = isWithdrawn(skill.state);
  const after: Skill = {
    ...skill,
    folders,
    hash: recorded ?? hash,
    origin,
    source,
    patched,
    // Unless the present version is declined, the next update would bring it straight back.
    declined: uniq([...(skill.declined ?? []), ...(skill.origin ? [skill.origin.hash] : [])]),
    uninstalled: undefined,
    staged: undefined,
    reviewed: undefined,
    withdrawn: isOutOfUse ? edits : undefined,
    ...(unapproved && isTrusted(skill.state) && { state: "tracked" }),
    // Content from before AMS tracked the skill was never approved, and was only in these folders.
    ...(!recorded && { folders: Object.keys(edits), state: isOutOfUse ? skill.state : "tracked" }),
  };
  const targetHash = (folder: string) => (isOutOfUse ? null : (edits[folder] ?? recorded ?? null));
  await removeNews(skillContext.home, skillKey(skill), ["edited", "updated", "staged", "removed"]);
  return applyChange(skillContext, {
    before: skill,
    after,
    copies: folders.map(readCopy),
    targetHash,
    action: "rollback",
    why,
  });
}

function chooseBackup(skill: Skill, copies: readonly SkillCopy[], to: string | undefined): SkillBackup {
  const current = { recorded: skill.hash, edits: { ...skill.withdrawn, ...findEditedCopies(skill.hash, copies) } };
  const isEarlier = (backup: SkillBackup) =>
    skill.uninstalled || (backup.before !== "rollback" && !isSameContent(backup, current));
  const backup = skill.backups.findLast((stored) =>
    to ? stored.hash.startsWith(to.toLowerCase()) : isEarlier(stored),
  );
  if (backup) return backup;
  const known = skill.backups.map(({ hash }) => shortHash(hash)).join(", ");
  const fix = known ? `Name one with --to: ${known}.` : "One is made whenever its content is replaced.";
  throw new AmsError("NOT_FOUND", `${skill.name} has no ${to ? `back-up ${to}` : "earlier version backed up"}.`, fix);
}

/** Goes back to the source's version that the patch was made on, if that is known. */
function clearPatch(skillContext: SkillContext, skill: Skill, why: string): Promise<Skill> {
  const hash = skill.origin?.hash ?? skill.hash;
  // An edit made after the patch is not part of it, and stays.
  const copies = readCopies(skill).filter((copy) => copy.hash === skill.hash);
  const after = { ...skill, hash, patched: undefined };
  return applyChange(skillContext, { before: skill, after, copies, targetHash: () => hash, action: "unpatch", why });
}

/**
 * Approves the edit that was made here, gives it to the skill's other folders, and keeps updates from overwriting it.
 */
export async function markPatched(
  skillContext: SkillContext,
  request: SkillRequest & { clear?: boolean },
): Promise<Skill> {
  const { name, clear, why = clear ? "updates may replace it again" : "it is changed on purpose" } = request;
  requirePersonForSkill(skillContext, `patch ${name}`);
  const skill = selectSkill(skillContext, listInstalledSkills(skillContext), request);
  if (clear) return clearPatch(skillContext, skill, why);
  if (!isInFolders(skill))
    throw new AmsError("INVALID_INPUT", `${name} is ${skill.state}.`, "Only a skill in use is patched.");

  const copies = readCopies(skill);
  const edits = copies.filter(({ hash }) => hash !== null && hash !== skill.hash);
  const [edit] = edits;
  if (uniq(edits.map(({ hash }) => hash)).length > 1) {
    const message = `${edits.map(({ folder }) => folder).join(" and ")} were edited differently.`;
    throw new AmsError("INVALID_INPUT", message, "Make them alike, or delete the one that you do not want.");
  }
  if (edit?.problem)
    throw new AmsError(
      "TOO_LARGE",
      `${edit.folder} cannot be read: ${edit.problem}`,
      "Fix that folder, and try again.",
    );
  if (edit?.files) toSafeFiles(name, edit.files);
  const hash = edit?.files ? await saveVersion(skillContext.home, edit.files) : skill.hash;
  await removeNews(skillContext.home, skillKey(skill), ["edited"]);
  const after = { ...skill, hash, patched: true };
  return applyChange(skillContext, { before: skill, after, copies, targetHash: () => hash, action: "patch", why });
}
