import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { track } from "./adopting.ts";
import { editsIn, isSameContent } from "./backups.ts";
import { contained } from "./containment.ts";
import { type Copy, readCopy } from "./copies.ts";
import { shortHash } from "./files.ts";
import { withdraw } from "./lifecycle.ts";
import { place } from "./placement.ts";
import {
  copiesOf,
  everySkill,
  installedSkills,
  isInFolders,
  isOnRecord,
  requireUnclaimed,
  type Selection,
  select,
  selectOne,
} from "./roster.ts";
import { isTrusted, isWithdrawn } from "./states.ts";
import { newsKinds, retract } from "./store/news.ts";
import { keyOf, readSkills } from "./store/records.ts";
import type { Backup, Skill } from "./store/schema.ts";
import { keepVersion } from "./store/versions.ts";
import { requirePerson, requirePersonBeyondProject, type Warden } from "./warden.ts";

// What a person does with the content that is on this machine: remove it, restore it, or make it their own.

interface Request {
  readonly name: string;
  readonly scope?: string;
  readonly why?: string;
}

export async function uninstall(warden: Warden, request: Selection & { why?: string; dry_run?: boolean }) {
  const { why = "it was not wanted", dry_run } = request;
  const removed: Skill[] = [];
  const chosen = select(warden, everySkill(warden), request);
  if (!dry_run) for (const entry of chosen) requirePersonBeyondProject(warden, entry, `uninstall ${entry.name}`);
  for (const entry of chosen) {
    const skill = isOnRecord(entry) ? entry : await track(warden, entry, why, dry_run);
    const after = { ...skill, uninstalled: true, staged: undefined, reviewed: undefined };
    if (!dry_run) await retract(warden.home, keyOf(skill), newsKinds);
    removed.push(dry_run ? skill : await withdraw(warden, skill, after, { action: "uninstall", why }));
  }
  return removed;
}

/**
 * By default, one step further back than any rollback before it. An edit returns to its own folder, as an edit that
 * nobody has approved. What the folders hold now is backed up in turn.
 */
export async function rollBack(warden: Warden, request: Request & { to?: string }): Promise<Skill> {
  const { name, to, why = "an earlier version was wanted" } = request;
  requirePerson(warden, `rollback ${name}`);
  const installed = installedSkills(warden);
  const uninstalled = readSkills(warden.home).filter((skill) => skill.uninstalled);
  const skill = selectOne(warden, [...installed, ...uninstalled], request);
  if (skill.state === "retired") throw new AmsError("INVALID_INPUT", `${name} is retired.`, "That is final.");
  const { recorded, edits, origin, source, patched, hash, unapproved } = chooseBackup(skill, copiesOf(skill), to);
  // An edit may come from a folder that the scope has given up since.
  const folders = unique([...skill.folders, ...Object.keys(edits)]);
  requireUnclaimed({ ...skill, folders }, installed);
  const isOut = isWithdrawn(skill.state);
  const after: Skill = {
    ...{ ...skill, folders, hash: recorded ?? hash, origin, source, patched },
    // Or the next update would bring it straight back.
    declined: unique([...(skill.declined ?? []), ...(skill.origin ? [skill.origin.hash] : [])]),
    ...{ uninstalled: undefined, staged: undefined, reviewed: undefined, withdrawn: isOut ? edits : undefined },
    ...(unapproved && isTrusted(skill.state) && { state: "tracked" }),
    // What was there before AMS was never approved, and was in those folders alone.
    ...(!recorded && { folders: Object.keys(edits), state: isOut ? skill.state : "tracked" }),
  };
  const wanted = (folder: string) => (isOut ? null : (edits[folder] ?? recorded ?? null));
  await retract(warden.home, keyOf(skill), ["edited", "updated", "staged", "removed"]);
  return place(warden, { before: skill, after, copies: folders.map(readCopy), wanted, action: "rollback", why });
}

function chooseBackup(skill: Skill, copies: readonly Copy[], to: string | undefined): Backup {
  const present = { recorded: skill.hash, edits: { ...skill.withdrawn, ...editsIn(skill.hash, copies) } };
  const isEarlier = (backup: Backup) =>
    skill.uninstalled || (backup.before !== "rollback" && !isSameContent(backup, present));
  const backup = skill.backups.findLast((one) => (to ? one.hash.startsWith(to.toLowerCase()) : isEarlier(one)));
  if (backup) return backup;
  const known = skill.backups.map(({ hash }) => shortHash(hash)).join(", ");
  const fix = known ? `Name one with --to: ${known}.` : "One is made whenever its content is replaced.";
  throw new AmsError("NOT_FOUND", `${skill.name} has no ${to ? `back-up ${to}` : "earlier version backed up"}.`, fix);
}

/** Goes back to the source's version that the patch was made on, if that is known. */
function clearPatch(warden: Warden, skill: Skill, why: string): Promise<Skill> {
  const hash = skill.origin?.hash ?? skill.hash;
  // An edit made since is not the patch, and stays.
  const copies = copiesOf(skill).filter((copy) => copy.hash === skill.hash);
  const after = { ...skill, hash, patched: undefined };
  return place(warden, { before: skill, after, copies, wanted: () => hash, action: "unpatch", why });
}

/** Approves the edit that was made here, gives it to the skill's other folders, and keeps updates from overwriting it. */
export async function markPatched(warden: Warden, request: Request & { clear?: boolean }): Promise<Skill> {
  const { name, clear, why = clear ? "updates may replace it again" : "it is changed on purpose" } = request;
  requirePerson(warden, `patch ${name}`);
  const skill = selectOne(warden, installedSkills(warden), request);
  if (clear) return clearPatch(warden, skill, why);
  if (!isInFolders(skill))
    throw new AmsError("INVALID_INPUT", `${name} is ${skill.state}.`, "Only a skill in use is patched.");

  const copies = copiesOf(skill);
  const edits = copies.filter(({ hash }) => hash !== null && hash !== skill.hash);
  const [edit] = edits;
  if (unique(edits.map(({ hash }) => hash)).length > 1) {
    const message = `${edits.map(({ folder }) => folder).join(" and ")} were edited differently.`;
    throw new AmsError("INVALID_INPUT", message, "Make them alike, or delete the one that you do not want.");
  }
  if (edit?.problem) throw new AmsError("TOO_LARGE", `${edit.folder} cannot be read: ${edit.problem}`, "Mend that.");
  if (edit?.files) contained(name, edit.files);
  const hash = edit?.files ? await keepVersion(warden.home, edit.files) : skill.hash;
  await retract(warden.home, keyOf(skill), ["edited"]);
  const after = { ...skill, hash, patched: true };
  return place(warden, { before: skill, after, copies, wanted: () => hash, action: "patch", why });
}
