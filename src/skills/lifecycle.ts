import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { track } from "./adopting.ts";
import { readCopy } from "./copies.ts";
import { place } from "./placement.ts";
import { copiesOf, everySkill, installedSkills, isEdited, isInFolders, isOnRecord, selectOne } from "./roster.ts";
import { foldersFor, reachesHere } from "./scopes.ts";
import { isTrusted, isWithdrawn, nextStates, type State } from "./states.ts";
import { retract } from "./store/news.ts";
import { keyOf, saveSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { type Deed, logged, requirePerson, type Warden } from "./warden.ts";

export interface MoveRequest {
  readonly name: string;
  readonly scope?: string;
  readonly state: State;
  readonly force?: boolean;
  readonly why?: string;
}

export async function moveSkill(warden: Warden, request: MoveRequest): Promise<Skill> {
  const { name, state: to, force, why = "no reason was given" } = request;
  const entry = selectOne(warden, everySkill(warden), request);
  const known = isOnRecord(entry) ? entry : undefined;
  const from = known?.state ?? "discovered";
  const skill = known ?? { ...(await track(warden, entry, why, from === to)), state: from };
  if (from === to) return skill;

  const isUsual = nextStates(from).includes(to);
  if (from === "retired")
    throw new AmsError("INVALID_INPUT", `${name} is retired, which is final.`, "Nothing moves it.");
  if (!isUsual && !force) {
    const message = `${name} is ${from}, and from there it can become ${nextStates(from).join(", ")}; not ${to}.`;
    throw new AmsError("INVALID_INPUT", message, "Go by those steps, or add --force, which is logged.");
  }
  const comesBack = isWithdrawn(from) && !isWithdrawn(to);
  if (isTrusted(to) || comesBack) requirePerson(warden, `lifecycle ${name} ${to}`);

  const deed = { action: "move", from, why, forced: !isUsual || undefined };
  // A stray's first entry is this move, not the adoption that it implies.
  const moved = { ...skill, state: to, log: known ? skill.log : skill.log.slice(0, -1) };
  await retract(
    warden.home,
    keyOf(skill),
    to === "retired" ? ["staged", "edited", "failed", "discovered"] : ["discovered"],
  );
  if (isWithdrawn(to)) return withdraw(warden, skill, to === "retired" ? { ...moved, staged: undefined } : moved, deed);
  if (comesBack) return putBack(warden, skill, moved, deed);
  if (isTrusted(to) && isEdited(skill))
    warden.monitor.say?.(
      `${name} was edited here. That is not approved by this; \`ams skills patch ${name}\` keeps it.`,
    );
  return saveSkill(warden.home, logged(warden, moved, deed));
}

/** Out of its own folders, and out of any other of its scope that has been given a copy. */
export function withdraw(warden: Warden, before: Skill, after: Skill, deed: Deed): Promise<Skill> {
  const reach = reachesHere(warden.settings).find(
    ({ scope, project }) => scope === before.scope && project === before.project,
  );
  const others = installedSkills(warden).flatMap((skill) => (keyOf(skill) === keyOf(before) ? [] : skill.folders));
  const unclaimed = (reach ? foldersFor(reach, before.name) : []).filter((folder) => !others.includes(folder));
  const copies = unique([...before.folders, ...unclaimed]).map(readCopy);
  const held = copies.flatMap(({ folder, hash, files }) =>
    files && hash && before.folders.includes(folder) ? [[folder, hash]] : [],
  );
  const withdrawn = isInFolders(before) ? Object.fromEntries(held) : before.withdrawn;
  return place(warden, { before, after: { ...after, withdrawn }, copies, wanted: () => null, ...deed });
}

/** Each folder gets back what it held, edits and all. */
function putBack(warden: Warden, before: Skill, after: Skill, deed: Deed): Promise<Skill> {
  const wanted = (folder: string) => before.withdrawn?.[folder] ?? before.hash;
  return place(warden, {
    before,
    after: { ...after, withdrawn: undefined },
    copies: copiesOf(before),
    wanted,
    ...deed,
  });
}
