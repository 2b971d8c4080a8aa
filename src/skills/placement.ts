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
import { unique } from "../platform/collections.ts";
import { syncFolder } from "../platform/durable.ts";
import { randomId } from "../platform/hash.ts";
import { withBackups } from "./backups.ts";
import { type Copy, isOccupied, readCopy, writeCopy } from "./copies.ts";
import { saveSkill } from "./store/records.ts";
import type { Move, Skill } from "./store/schema.ts";
import { keepVersion, readVersion } from "./store/versions.ts";
import { type Deed, logged, type Warden } from "./warden.ts";

export interface Change extends Deed {
  readonly before: Skill | undefined;
  readonly after: Skill;
  /** As they were when the change was decided on. One that has been edited since is left alone. */
  readonly copies: readonly Copy[];
  /** What a folder is to hold. */
  wanted(folder: string): string | null;
}

/**
 * The one way that an agent's folder changes. What is there is backed up and the new folders are written aside; only
 * then is the change put on record, and each folder swapped whole.
 */
export async function place(warden: Warden, { before, after, copies, wanted, ...deed }: Change): Promise<Skill> {
  const { home, monitor } = warden;
  const displaced = copies.filter(({ folder, hash }) => hash !== wanted(folder));
  const moving = displaced.map(({ folder, hash }) => ({ folder, from: hash, to: wanted(folder) }));
  for (const { files, folder, hash } of displaced) {
    if (files) await keepVersion(home, files);
    if (before && hash !== null && hash !== before.hash && wanted(folder))
      monitor.say?.(`${folder} had been edited. That is backed up, and \`ams skills rollback\` restores it.`);
  }
  const backups = withBackups(before, after, displaced, deed.action);
  await draft(home, moving);
  return swapIn(warden, await saveSkill(home, logged(warden, { ...after, backups, moving }, deed)));
}

/** Ends a change that a kill or a failure cut short. */
export async function finishPlacing(warden: Pick<Warden, "home" | "monitor">, skill: Skill): Promise<Skill> {
  await draft(warden.home, skill.moving ?? []);
  return swapIn(warden, skill);
}

/** On the same disk, so that a rename reaches it, and if possible outside the folder that agents search. */
function workshopOf(folder: string): string {
  const [skills, above] = [dirname(folder), dirname(dirname(folder))];
  mkdirSync(skills, { recursive: true });
  try {
    accessSync(above, constants.W_OK);
    return join(statSync(above).dev === statSync(skills).dev ? above : skills, ".ams-skills");
  } catch {
    return join(skills, ".ams-skills");
  }
}

const benchOf = (folder: string) => join(workshopOf(folder), `${basename(dirname(folder))}@${basename(folder)}`);

async function draft(home: string, moving: readonly Move[]): Promise<void> {
  try {
    for (const { folder, to } of moving) {
      rmSync(benchOf(folder), { recursive: true, force: true });
      mkdirSync(benchOf(folder), { recursive: true });
      if (to) await writeCopy(join(benchOf(folder), "new"), readVersion(home, to));
    }
  } catch (error) {
    tidy(moving);
    throw error;
  }
}

async function swapIn(
  { home, monitor }: Pick<Warden, "home" | "monitor">,
  { moving = [], ...skill }: Skill,
): Promise<Skill> {
  // All are read first, because one may be a link to another.
  for (const { move, found } of moving.map((move) => ({ move, found: readCopy(move.folder) }))) {
    const { folder, from, to } = move;
    if (found.hash !== null && found.hash !== from) {
      if (found.hash !== to) monitor.say?.(`${folder} has just been edited, so it was left as it is.`);
      continue;
    }
    const [bench, kept] = [benchOf(folder), join(workshopOf(folder), `kept-${skill.name}-${randomId(6)}`)];
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink())
      monitor.say?.(`The link from ${folder} to ${readlinkSync(folder)} is removed.`);
    // Nothing stands between the two renames: no system call of Node's swaps folders in one.
    if (isOccupied(folder)) renameSync(folder, found.hasMore ? kept : join(bench, "old"));
    if (to) renameSync(join(bench, "new"), folder);
    await syncFolder(dirname(folder));
    if (found.hasMore) monitor.say?.(`${folder} held more than a back-up takes, so it was moved to ${kept}.`);
  }
  tidy(moving);
  return saveSkill(home, skill);
}

function tidy(moving: readonly Move[]): void {
  const folders = moving.map(({ folder }) => folder).filter((folder) => existsSync(dirname(folder)));
  for (const folder of folders) rmSync(benchOf(folder), { recursive: true, force: true });
  for (const workshop of unique(folders.map(workshopOf))) {
    try {
      rmdirSync(workshop);
    } catch {
      // Something is kept there.
    }
  }
}
