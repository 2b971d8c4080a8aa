import type { Settings } from "../config/settings.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import { screen } from "../text/secrets/screen.ts";
import type { Skill } from "./store/schema.ts";

type LogEntry = Skill["log"][number];

/** What every skills command works with: the machine's settings, and who is calling. */
export interface SkillContext {
  readonly home: string;
  readonly settings: Settings;
  readonly monitor: Monitor;
  readonly actor: Pick<LogEntry, "by" | "through" | "relayed" | "agent">;
  /** Whether a command with no terminal, such as a set-up script, may decide for its user. */
  readonly allowsRelayed: boolean;
}

/**
 * This is stricter than the rule for Knowledge. An agent may relay its user's decision about a fact, but never about a
 * skill, because skills steer the agent itself.
 */
export function requirePersonForSkill({ actor, allowsRelayed }: SkillContext, command: string): void {
  if (!actor.relayed || (allowsRelayed && actor.agent === undefined)) return;
  const caller = actor.agent ? `the agent ${actor.agent}` : "a command with no terminal";
  const fix = `Ask the user to run \`ams skills ${command}\` in a terminal.`;
  throw new AmsError("PERSON_REQUIRED", `Only a person may decide that, and this is ${caller}.`, fix);
}

/** An agent may act alone only on its own project's skills, since any other skill steers other agents too. */
export function requirePersonOutsideProject(
  skillContext: SkillContext,
  { project }: Pick<Skill, "project">,
  command: string,
): void {
  const isOwn = project !== undefined && project === skillContext.settings.checkout?.folder;
  if (skillContext.actor.agent !== undefined && !isOwn) requirePersonForSkill(skillContext, command);
}

export type SkillEvent = Pick<LogEntry, "action" | "why" | "from" | "forced"> & { readonly hash?: string };

/** Returns the skill's record with one more log entry. It does not save the record. */
export function appendLog(
  { actor }: SkillContext,
  skill: Skill,
  { why, hash = skill.hash, ...event }: SkillEvent,
): Skill {
  const entry = { at: new Date().toISOString(), ...event, ...actor, why: screen(why).text, to: skill.state, hash };
  return { ...skill, log: [...skill.log, entry] };
}
