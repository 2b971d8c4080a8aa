import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { type RepoPolicy, readRepoPolicy } from "../config/files/repo-file.ts";
import { namePattern } from "../config/names.ts";
import { resolveGitCommonDir } from "../config/projects/checkout.ts";
import type { Git } from "../platform/git.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editRepoFile } from "../store/repository.ts";
import { readRepoPolicyAt } from "./remote-contents.ts";
import { recordsSettings } from "./schemas.ts";

// Decides whose Records may be sent to the remote, from who can read it and from each user's setting.

/** Whether a user's Records are sent. With `auto`, they are sent only if no other person uses the remote. */
export type RecordsSetting = (typeof recordsSettings)[number];

/** Who can read the remote, as far as its files tell. */
export interface RemoteAudience {
  readonly users: readonly string[];
  readonly isShared: boolean;
  /** The users whose Records are not sent. */
  readonly withheld: readonly string[];
}

/** This file exists once the remote has been seen with two users. */
const sharedMarkerFileOf = (git: Git) => join(resolveGitCommonDir(git.root), "ams-shared-remote");

/** Call this when the remote changes, since what was known of the old one says nothing of the new one. */
export const forgetAudience = (git: Git) => rmSync(sharedMarkerFileOf(git), { force: true });

function recordsSettingOf({ file }: RepoPolicy, user: string): RecordsSetting {
  return recordsSettings.find((setting) => setting === file?.users[user]?.records) ?? "auto";
}

/**
 * Saves the setting in repo.json, so that it holds on all of the user's machines. The caller holds the `files`
 * lock.
 */
export async function saveRecordsSetting(
  store: MemoryStore,
  setting: RecordsSetting,
  user = store.scope.user,
): Promise<void> {
  await editRepoFile(store, (file) => {
    const { records: _, ...entry } = file.users[user] ?? {};
    return { ...file, users: { ...file.users, [user]: setting === "auto" ? entry : { ...entry, records: setting } } };
  });
}

/** Call this after restoring an older repo.json, whose settings could send what has been made private since. */
export async function keepStricterRecordsSettings(store: MemoryStore, before: RepoPolicy): Promise<void> {
  const restored = readRepoPolicy(store.root);
  for (const user of Object.keys(restored.file?.users ?? {})) {
    const setting = recordsSettingOf(before, user);
    const older = recordsSettingOf(restored, user);
    const sendsMore = setting === "private" ? older !== "private" : setting === "auto" && older === "share";
    if (sendsMore && before.file?.users[user]) await saveRecordsSetting(store, setting, user);
  }
}

/**
 * `tips` are the remote's branches. A setting that the `incoming` commit changes counts already, so that the merge
 * finds the files which that setting expects.
 */
export async function readAudience(git: Git, tips: readonly string[], incoming?: string): Promise<RemoteAudience> {
  const mine = readRepoPolicy(git.root);
  const policies = new Map<string, RepoPolicy>();
  const names = Object.keys(mine.file?.users ?? {});
  for (const commit of uniq(["HEAD", ...tips])) {
    const policy = commit === "HEAD" ? mine : await readRepoPolicyAt(git, commit);
    policies.set(commit, policy);
    const { text } = await git.tryRun(["ls-tree", "-d", "--name-only", "-z", `${commit}:users`]);
    names.push(...Object.keys(policy.file?.users ?? {}), ...text.split("\0"));
  }
  const users = uniq(names).filter((name) => namePattern.test(name));
  // A colleague whose folder is deleted can still read the remote.
  const wasShared = existsSync(sharedMarkerFileOf(git));
  if (users.length > 1 && !wasShared) writeFileSync(sharedMarkerFileOf(git), "");
  const isShared = wasShared || users.length > 1;

  const theirs = (incoming && policies.get(incoming)) || mine;
  const differs = users.some((user) => recordsSettingOf(mine, user) !== recordsSettingOf(theirs, user));
  const fork = incoming && differs ? await git.mergeBase("HEAD", incoming) : undefined;
  const base = fork ? await readRepoPolicyAt(git, fork) : {};
  const withheld = users.filter((user) => {
    const isUnchangedHere = recordsSettingOf(mine, user) === recordsSettingOf(base, user);
    const setting = recordsSettingOf(isUnchangedHere ? theirs : mine, user);
    return setting === "private" || (setting === "auto" && isShared);
  });
  return { users, isShared, withheld };
}

/** Tells a person who sets a remote what will be sent to it, before anything is. */
export function describeWhatIsSent(
  { root, scope: { user, repository } }: MemoryStore,
  hasHistory: boolean,
  newSetting?: RecordsSetting,
): string[] {
  const policy = readRepoPolicy(root);
  const others = Object.keys(policy.file?.users ?? {}).filter((name) => name !== user);
  const setting = newSetting ?? recordsSettingOf(policy, user);
  const records = `Your Records (${hasHistory ? "whole chats, " : ""}chat summaries that quote your prompts, candidates, hand-offs, search queries and feedback)`;
  const always = "Your notes of every project, your decisions and the names and remotes of your projects will be sent.";
  if (setting === "share") return [always, `${records} will be sent too, whoever can read the remote.`];
  if (setting === "private" || others.length > 0) return [always, `${records} stay on this machine.`];
  return [
    always,
    `${records} will be sent too, unless the remote has another person's folder.`,
    `Whoever joins later can read what was sent before. If this remote is for a team, run \`ams sync --records private --repo ${repository.name}\` now.`,
  ];
}
