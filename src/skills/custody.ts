import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { track } from "./adopting.ts";
import { contained } from "./containment.ts";
import { shortHash } from "./files.ts";
import { withdraw } from "./lifecycle.ts";
import { place } from "./placement.ts";
import {
  copiesOf,
  everySkill,
  installedSkills,
  isInFolders,
  isOnRecord,
  type Selection,
  select,
  selectOne,
} from "./roster.ts";
import { isWithdrawn } from "./states.ts";
import { newsKinds, retract } from "./store/news.ts";
import { keyOf, readSkills, saveSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { keepVersion } from "./store/versions.ts";
import { logged, requirePerson, type Warden } from "./warden.ts";

// What a person does with the content that is on this machine: remove it, restore it, or make it their own.

interface Request {
  readonly name: string;
  readonly scope?: string;
  readonly why?: string;
}

export async function uninstall(warden: Warden, request: Selection & { why?: string; dry_run?: boolean }) {
  const { why = "it was not wanted", dry_run } = request;
  const removed: Skill[] = [];
  for (const entry of select(warden, everySkill(warden), request)) {
    const skill = isOnRecord(entry) ? entry : await track(warden, entry, why, dry_run);
    const after = { ...skill, uninstalled: true, staged: undefined, reviewed: undefined };
    removed.push(dry_run ? skill : await withdraw(warden, skill, after, { action: "uninstall", why }));
    if (!dry_run) await retract(warden.home, keyOf(skill), newsKinds);
  }
  return removed;
}

/** By default, to the newest back-up that is not what the folders hold. What they hold is backed up in turn. */
export async function rollBack(warden: Warden, request: Request & { to?: string }): Promise<Skill> {
  const { name, to, why = "an earlier version was wanted" } = request;
  requirePerson(warden, `rollback ${name}`);
  const skill = selectOne(warden, readSkills(warden.home), request);
  if (skill.state === "retired") throw new AmsError("INVALID_INPUT", `${name} is retired.`, "That is final.");
  const copies = copiesOf(skill);
  const isOut = isWithdrawn(skill.state);
  const isPresent = (hash: string) =>
    isOut ? hash === skill.hash && !skill.uninstalled : copies.every((copy) => copy.hash === hash);
  const backup = skill.backups.findLast(({ hash }) => (to ? hash.startsWith(to.toLowerCase()) : !isPresent(hash)));
  if (!backup) {
    const known = skill.backups.map(({ hash }) => shortHash(hash)).join(", ");
    const fix = known ? `Its back-ups are ${known}.` : "One is made whenever its content is replaced.";
    throw new AmsError("NOT_FOUND", `${name} has no ${to ? `back-up ${to}` : "other version backed up"}.`, fix);
  }
  const after: Skill = {
    ...skill,
    ...{ hash: backup.hash, origin: backup.origin, patched: backup.local || undefined },
    // Or the next update would bring it straight back.
    declined: skill.origin?.hash === backup.origin?.hash ? skill.declined : skill.origin?.hash,
    ...{ uninstalled: undefined, withdrawn: undefined, reviewed: undefined },
  };
  const wanted = () => (isOut ? null : backup.hash);
  await retract(warden.home, keyOf(skill), ["edited", "updated"]);
  return place(warden, { before: skill, after, copies, wanted, action: "rollback", why });
}

/** Approves the edit that was made here, gives it to the skill's other folders, and keeps updates from overwriting it. */
export async function markPatched(warden: Warden, request: Request & { clear?: boolean }): Promise<Skill> {
  const { name, clear, why = clear ? "updates may replace it again" : "it is changed on purpose" } = request;
  requirePerson(warden, `patch ${name}`);
  const skill = selectOne(warden, installedSkills(warden), request);
  if (clear)
    return saveSkill(warden.home, logged(warden, { ...skill, patched: undefined }, { action: "unpatch", why }));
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
