import { AmsError } from "../../platform/errors.ts";
import {
  appendLog,
  requirePersonForSkill,
  requirePersonOutsideProject,
  type SkillContext,
  type SkillEvent,
} from "../context.ts";
import { applyChange, findEditedCopies } from "../folders/apply-change.ts";
import {
  isEdited,
  isInFolders,
  isTracked,
  listAllSkills,
  readCopies,
  type SkillSelection,
  selectSkill,
  selectSkills,
} from "../folders/inventory.ts";
import { listSources } from "../sources/registry.ts";
import { isTrusted, isWithdrawn, nextStates, type SkillState } from "../states.ts";
import { addNews, type NewsItem, newsKinds, removeNews } from "../store/news.ts";
import { saveSkill, skillKey } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { trackSkill } from "./adopt.ts";

interface StateChangeRequest {
  readonly name: string;
  readonly scope?: string;
  readonly state: SkillState;
  readonly force?: boolean;
  readonly why?: string;
}

/** Moves a skill to another state, and takes it out of the agents' folders or puts it back if the state requires. */
export async function changeSkillState(skillContext: SkillContext, request: StateChangeRequest): Promise<Skill> {
  const { name, state: to, force, why = "no reason was given" } = request;
  const entry = selectSkill(skillContext, listAllSkills(skillContext), request);
  if (isWithdrawn(to)) requirePersonOutsideProject(skillContext, entry, `lifecycle ${name} ${to}`);
  const tracked = isTracked(entry) ? entry : undefined;
  const from = tracked?.state ?? "discovered";
  const skill = tracked ?? { ...(await trackSkill(skillContext, entry, why, from === to)), state: from };
  const hasReturned = isWithdrawn(from) && readCopies(skill).some(({ hash }) => hash !== null);
  if (from === to)
    return hasReturned ? withdrawSkill(skillContext, skill, skill, { action: "move", from, why }) : skill;

  const isUsual = nextStates(from).includes(to);
  if (from === "retired")
    throw new AmsError("INVALID_INPUT", `${name} is retired, which is final.`, "Uninstall it to free the name.");
  if (!isUsual && !force) {
    const message = `${name} is ${from}, and from there it can become ${nextStates(from).join(", ")}; not ${to}.`;
    throw new AmsError("INVALID_INPUT", message, "Go by those steps, or add --force, which is logged.");
  }
  const comesBack = isWithdrawn(from) && !isWithdrawn(to);
  if (isTrusted(to) || comesBack || to === "retired") requirePersonForSkill(skillContext, `lifecycle ${name} ${to}`);
  const source = listSources(skillContext.settings).find((listed) => listed.name === skill.source);
  if (source && isTrusted(to) && !isTrusted(from))
    skillContext.monitor.say?.(`${name} now takes updates from ${source.url}.`);

  const event = { action: "move", from, why, forced: !isUsual || undefined };
  // An untracked skill's first log entry is this move, and not the adoption that the move implies.
  const moved = { ...skill, state: to, log: tracked ? skill.log : skill.log.slice(0, -1) };
  const obsoleteNews: NewsItem["kind"][] =
    to === "retired" ? ["staged", "edited", "failed", "discovered"] : ["discovered"];
  await removeNews(skillContext.home, skillKey(skill), obsoleteNews);
  if (isWithdrawn(to))
    return withdrawSkill(skillContext, skill, to === "retired" ? { ...moved, staged: undefined } : moved, event);
  if (comesBack) return restoreSkill(skillContext, skill, moved, event);
  if (isTrusted(to) && isEdited(skill))
    skillContext.monitor.say?.(
      `${name} was edited here. That is not approved by this; \`ams skills patch ${name}\` keeps it.`,
    );
  return saveSkill(skillContext.home, appendLog(skillContext, moved, event));
}

/** Takes a skill out of the agents' folders. If an agent does so, the user is told in the news. */
async function withdrawSkill(
  skillContext: SkillContext,
  before: Skill,
  after: Skill,
  event: SkillEvent,
): Promise<Skill> {
  const copies = readCopies(before);
  const { agent } = skillContext.actor;
  const withdrawn = isInFolders(before) ? findEditedCopies(before.hash, copies) : before.withdrawn;
  const detail = `the agent ${agent} took it out of use`;
  if (agent)
    await addNews(skillContext.home, skillKey(before), {
      kind: "removed",
      name: before.name,
      detail,
      version: `${before.log.length}`,
    });
  return applyChange(skillContext, {
    before,
    after: { ...after, withdrawn },
    copies,
    targetHash: () => null,
    ...event,
  });
}

/** Gives each folder back what it held, including any edits. */
async function restoreSkill(
  skillContext: SkillContext,
  before: Skill,
  after: Skill,
  event: SkillEvent,
): Promise<Skill> {
  const targetHash = (folder: string) => before.withdrawn?.[folder] ?? before.hash;
  await removeNews(skillContext.home, skillKey(before), ["removed"]);
  return applyChange(skillContext, {
    before,
    after: { ...after, withdrawn: undefined },
    copies: readCopies(before),
    targetHash,
    ...event,
  });
}

export async function uninstallSkills(
  skillContext: SkillContext,
  request: SkillSelection & { why?: string; dry_run?: boolean },
) {
  const { why = "it was not wanted", dry_run } = request;
  const removed: Skill[] = [];
  const selected = selectSkills(skillContext, listAllSkills(skillContext), request);
  if (!dry_run)
    for (const entry of selected) requirePersonOutsideProject(skillContext, entry, `uninstall ${entry.name}`);
  for (const entry of selected) {
    const skill = isTracked(entry) ? entry : await trackSkill(skillContext, entry, why, dry_run);
    const after = { ...skill, uninstalled: true, staged: undefined, reviewed: undefined };
    if (!dry_run) await removeNews(skillContext.home, skillKey(skill), newsKinds);
    removed.push(dry_run ? skill : await withdrawSkill(skillContext, skill, after, { action: "uninstall", why }));
  }
  return removed;
}
