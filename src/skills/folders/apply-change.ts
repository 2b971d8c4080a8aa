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

interface SkillChange extends SkillEvent {
  readonly before: Skill | undefined;
  readonly after: Skill;
  /** The copies as they were when the change was decided. A copy that was edited since then is left alone. */
  readonly copies: readonly SkillCopy[];
  /** Returns the version that a folder should hold, or null to remove the folder. */
  targetHash(folder: string): string | null;
}

/**
 * This is the only function that changes an agent's folder. It backs up what is there, writes the new folders aside,
 * records the change, and only then swaps each folder whole.
 */
export async function applyChange(
  skillContext: SkillContext,
  { before, after, copies, targetHash, ...event }: SkillChange,
): Promise<Skill> {
  const { home, monitor } = skillContext;
  const displaced = copies.filter(({ folder, hash }) => hash !== targetHash(folder));
  const moving = displaced.map(({ folder, hash }) => ({ folder, from: hash, to: targetHash(folder) }));
  for (const { files, folder, hash } of displaced) {
    if (files) await saveVersion(home, files);
    if (before && hash !== null && hash !== before.hash && targetHash(folder))
      monitor.say?.(`${folder} had been edited. That is backed up, and \`ams skills rollback\` restores it.`);
  }
  const backups = addBackups(before, after, displaced, event.action);
  await prepareFolders(home, moving);
  const pending = await saveSkill(home, appendLog(skillContext, { ...after, backups, moving }, event));
  return swapFolders(skillContext, pending);
}

/** Finishes a change that a kill or a failure interrupted. */
export async function resumeChange(skillContext: Pick<SkillContext, "home" | "monitor">, skill: Skill): Promise<Skill> {
  await prepareFolders(skillContext.home, skill.moving ?? []);
  return swapFolders(skillContext, skill);
}

/**
 * Returns where new folders are prepared: on the same disk, so that a rename works, and if possible outside the folder
 * that agents search.
 */
function workRootOf(folder: string): string {
  const skillsFolder = dirname(folder);
  const parent = dirname(skillsFolder);
  mkdirSync(skillsFolder, { recursive: true });
  try {
    accessSync(parent, constants.W_OK);
    return join(statSync(parent).dev === statSync(skillsFolder).dev ? parent : skillsFolder, ".ams-skills");
  } catch {
    return join(skillsFolder, ".ams-skills");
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
  // Every folder is read before any is swapped, because one may be a link to another.
  const changes = moving.map((change) => ({ ...change, current: readCopy(change.folder) }));
  for (const { folder, from, to, current } of changes) {
    if (current.hash !== null && current.hash !== from) {
      if (current.hash !== to) monitor.say?.(`${folder} has just been edited, so it was left as it is.`);
      continue;
    }
    const workDir = workDirOf(folder);
    const kept = join(workRootOf(folder), `kept-${skill.name}-${randomId(6)}`);
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink())
      monitor.say?.(`The link from ${folder} to ${readlinkSync(folder)} is removed.`);
    // Node cannot swap two folders atomically, so nothing else may run between these two renames.
    if (isOccupied(folder)) renameSync(folder, current.hasExtraFiles ? kept : join(workDir, "old"));
    if (to) renameSync(join(workDir, "new"), folder);
    await syncFolder(dirname(folder));
    if (current.hasExtraFiles) monitor.say?.(`${folder} held more than a back-up takes, so it was moved to ${kept}.`);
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
      // The folder still holds something that was moved there for the user.
    }
  }
}

const maxPublishedBackups = 10;

type BackupContent = Pick<SkillBackup, "hash" | "recorded" | "edits">;

/** Maps each folder whose copy differs from the recorded version to the hash of that copy. */
export function findEditedCopies(recorded: string | undefined, copies: readonly SkillCopy[]): Record<string, string> {
  return Object.fromEntries(
    copies.flatMap(({ folder, hash, files }) => (files && hash && hash !== recorded ? [[folder, hash]] : [])),
  );
}

export const isSameContent = (a: Omit<BackupContent, "hash">, b: Omit<BackupContent, "hash">) =>
  a.recorded === b.recorded && isDeepStrictEqual(a.edits, b.edits);

/** Adds backups of what a change replaces. Edits come last, so that a rollback restores them first. */
function addBackups(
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
      ...content,
      at,
      before: action,
      origin,
      source,
      patched,
      local: content.hash !== origin?.hash,
      ...(before && awaitsApproval(before.state) && { unapproved: true }),
    })),
  ];
  const dropped = all.filter(({ local }) => !local).slice(0, -maxPublishedBackups);
  return all.filter((backup) => !dropped.includes(backup));
}
