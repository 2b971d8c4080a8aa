import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { syncFolder } from "../../platform/fs/durable.ts";
import { randomId } from "../../platform/hash.ts";
import { appendLog, type SkillContext, type SkillEvent } from "../context.ts";
import { isOccupied, readCopy, type SkillCopy, writeCopy } from "../files.ts";
import { awaitsApproval } from "../states.ts";
import { saveSkill } from "../store/records.ts";
import type { FolderChange, Skill, SkillBackup } from "../store/schema.ts";
import { readSkillVersion, saveVersion } from "../store/versions.ts";

export interface SkillChange extends SkillEvent {
  readonly before: Skill | undefined;
  readonly after: Skill;
  /** As they were when the change was decided on. One that has been edited since is left alone. */
  readonly copies: readonly SkillCopy[];
  /** What a folder is to hold. */
  wanted(folder: string): string | null;
}

/**
 * The one way that an agent's folder changes. What is there is backed up and the new folders are written aside; only
 * then is the change put on record, and each folder swapped whole.
 */
export async function applyChange(
  skillContext: SkillContext,
  { before, after, copies, wanted, ...event }: SkillChange,
): Promise<Skill> {
  const { home, monitor } = skillContext;
  const displaced = copies.filter(({ folder, hash }) => hash !== wanted(folder));
  const moving = displaced.map(({ folder, hash }) => ({ folder, from: hash, to: wanted(folder) }));
  for (const { files, folder, hash } of displaced) {
    if (files) await saveVersion(home, files);
    if (before && hash !== null && hash !== before.hash && wanted(folder))
      monitor.say?.(`${folder} had been edited. That is backed up, and \`ams skills rollback\` restores it.`);
  }
  const backups = addBackups(before, after, displaced, event.action);
  await prepareFolders(home, moving);
  return swapFolders(
    skillContext,
    await saveSkill(home, appendLog(skillContext, { ...after, backups, moving }, event)),
  );
}

/** Ends a change that a kill or a failure cut short. */
export async function resumeChange(skillContext: Pick<SkillContext, "home" | "monitor">, skill: Skill): Promise<Skill> {
  await prepareFolders(skillContext.home, skill.moving ?? []);
  return swapFolders(skillContext, skill);
}

/** On the same disk, so that a rename reaches it, and if possible outside the folder that agents search. */
function workRootOf(folder: string): string {
  const [skills, above] = [dirname(folder), dirname(dirname(folder))];
  mkdirSync(skills, { recursive: true });
  try {
    accessSync(above, constants.W_OK);
    return join(statSync(above).dev === statSync(skills).dev ? above : skills, ".ams-skills");
  } catch {
    return join(skills, ".ams-skills");
  }
}

const workDirOf = (folder: string) => join(workRootOf(folder), `${basename(dirname(folder))}@${basename(folder)}`);

async function prepareFolders(home: string, moving: readonly FolderChange[]): Promise<void> {
  try {
    for (const { folder, to } of moving) {
      rmSync(workDirOf(folder), { recursive: true, force: true });
      mkdirSync(workDirOf(folder), { recursive: true });
      if (to) await writeCopy(join(workDirOf(folder), "new"), readSkillVersion(home, to));
    }
  } catch (error) {
    removeWorkDirs(moving);
    throw error;
  }
}

async function swapFolders(
  { home, monitor }: Pick<SkillContext, "home" | "monitor">,
  { moving = [], ...skill }: Skill,
): Promise<Skill> {
  // All are read first, because one may be a link to another.
  for (const { move, found } of moving.map((move) => ({ move, found: readCopy(move.folder) }))) {
    const { folder, from, to } = move;
    if (found.hash !== null && found.hash !== from) {
      if (found.hash !== to) monitor.say?.(`${folder} has just been edited, so it was left as it is.`);
      continue;
    }
    const [workDir, kept] = [workDirOf(folder), join(workRootOf(folder), `kept-${skill.name}-${randomId(6)}`)];
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink())
      monitor.say?.(`The link from ${folder} to ${readlinkSync(folder)} is removed.`);
    // Nothing stands between the two renames: no system call of Node's swaps folders in one.
    if (isOccupied(folder)) renameSync(folder, found.hasExtraFiles ? kept : join(workDir, "old"));
    if (to) renameSync(join(workDir, "new"), folder);
    await syncFolder(dirname(folder));
    if (found.hasExtraFiles) monitor.say?.(`${folder} held more than a back-up takes, so it was moved to ${kept}.`);
  }
  removeWorkDirs(moving);
  return saveSkill(home, skill);
}

function removeWorkDirs(moving: readonly FolderChange[]): void {
  const folders = moving.map(({ folder }) => folder).filter((folder) => existsSync(dirname(folder)));
  for (const folder of folders) rmSync(workDirOf(folder), { recursive: true, force: true });
  for (const workRoot of uniq(folders.map(workRootOf))) {
    try {
      rmdirSync(workRoot);
    } catch {
      // Something is kept there.
    }
  }
}

const maxPublishedBackups = 10;

type BackupContent = Pick<SkillBackup, "hash" | "recorded" | "edits">;

/** The copies that are not the version on record, by folder. */
export function findEditedCopies(recorded: string | undefined, copies: readonly SkillCopy[]): Record<string, string> {
  return Object.fromEntries(
    copies.flatMap(({ folder, hash, files }) => (files && hash && hash !== recorded ? [[folder, hash]] : [])),
  );
}

export const isSameContent = (a: Omit<BackupContent, "hash">, b: Omit<BackupContent, "hash">) =>
  a.recorded === b.recorded && isDeepStrictEqual(a.edits, b.edits);

/** Adds what a change displaces: the version on record, and then any edits of it, which someone would miss first. */
export function addBackups(
  before: Skill | undefined,
  after: Skill,
  copies: readonly SkillCopy[],
  action: string,
): SkillBackup[] {
  const recorded = before?.uninstalled ? undefined : before?.hash;
  const { origin, source, patched } = (recorded && before) || {};
  const edits = { ...(recorded && before?.withdrawn), ...findEditedCopies(recorded, copies) };
  const edit = Object.values(edits).find((hash) => hash !== after.hash);
  const displaced: BackupContent[] = [
    ...(recorded && (recorded !== after.hash || after.uninstalled) ? [{ hash: recorded, recorded, edits: {} }] : []),
    ...(edit ? [{ hash: edit, recorded, edits }] : []),
  ];
  const at = new Date().toISOString();
  const all = [
    ...after.backups.filter((backup) => !displaced.some((content) => isSameContent(backup, content))),
    ...displaced.map((content) => ({
      ...{ ...content, at, before: action, origin, source, patched },
      local: content.hash !== origin?.hash,
      ...(before && awaitsApproval(before.state) && { unapproved: true }),
    })),
  ];
  const dropped = all.filter(({ local }) => !local).slice(0, -maxPublishedBackups);
  return all.filter((backup) => !dropped.includes(backup));
}
