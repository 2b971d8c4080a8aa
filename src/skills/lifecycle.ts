import { AmsError } from "../platform/errors.ts";
import { track } from "./adopting.ts";
import { editsIn } from "./backups.ts";
import { place } from "./placement.ts";
import { copiesOf, everySkill, isEdited, isInFolders, isOnRecord, selectOne } from "./roster.ts";
import { sourcesOf } from "./sources/registry.ts";
import { isTrusted, isWithdrawn, nextStates, type State } from "./states.ts";
import { announce, retract } from "./store/news.ts";
import { keyOf, saveSkill } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { type Deed, logged, requirePerson, requirePersonBeyondProject, type Warden } from "./warden.ts";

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
  if (isWithdrawn(to)) requirePersonBeyondProject(warden, entry, `lifecycle ${name} ${to}`);
  const known = isOnRecord(entry) ? entry : undefined;
  const from = known?.state ?? "discovered";
  const skill = known ?? { ...(await track(warden, entry, why, from === to)), state: from };
  const hasReturned = isWithdrawn(from) && copiesOf(skill).some(({ hash }) => hash !== null);
  if (from === to) return hasReturned ? withdraw(warden, skill, skill, { action: "move", from, why }) : skill;

  const isUsual = nextStates(from).includes(to);
  if (from === "retired")
    throw new AmsError("INVALID_INPUT", `${name} is retired, which is final.`, "Nothing moves it.");
  if (!isUsual && !force) {
    const message = `${name} is ${from}, and from there it can become ${nextStates(from).join(", ")}; not ${to}.`;
    throw new AmsError("INVALID_INPUT", message, "Go by those steps, or add --force, which is logged.");
  }
  const comesBack = isWithdrawn(from) && !isWithdrawn(to);
  if (isTrusted(to) || comesBack || to === "retired") requirePerson(warden, `lifecycle ${name} ${to}`);
  const source = sourcesOf(warden.settings).find((one) => one.name === skill.source);
  if (source && isTrusted(to) && !isTrusted(from))
    warden.monitor.say?.(`${name} now takes updates from ${source.url}.`);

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

/** An agent may do this to a skill of its own project, but not unnoticed. */
export async function withdraw(warden: Warden, before: Skill, after: Skill, deed: Deed): Promise<Skill> {
  const [copies, { agent }, { name }] = [copiesOf(before), warden.actor, before];
  const withdrawn = isInFolders(before) ? editsIn(before.hash, copies) : before.withdrawn;
  const detail = `the agent ${agent} took it out of use`;
  if (agent)
    await announce(warden.home, keyOf(before), { kind: "removed", name, detail, version: `${before.log.length}` });
  return place(warden, { before, after: { ...after, withdrawn }, copies, wanted: () => null, ...deed });
}

/** Each folder gets back what it held, edits and all. */
async function putBack(warden: Warden, before: Skill, after: Skill, deed: Deed): Promise<Skill> {
  const wanted = (folder: string) => before.withdrawn?.[folder] ?? before.hash;
  await retract(warden.home, keyOf(before), ["removed"]);
  return place(warden, {
    before,
    after: { ...after, withdrawn: undefined },
    copies: copiesOf(before),
    wanted,
    ...deed,
  });
}
