import { type Failure, toAmsError } from "../platform/errors.ts";
import type { CapabilityChange } from "./assessment.ts";
import { shortHash } from "./files.ts";
import { judge } from "./gates.ts";
import { copiesOf, isEdited, livingSkills, type Selection } from "./roster.ts";
import { orThrow, Upstreams } from "./sources/upstreams.ts";
import { stage, take, unstage } from "./staging.ts";
import type { Hold } from "./states.ts";
import { announce, retract } from "./store/news.ts";
import { type Identity, keyOf } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { type Latest, survey } from "./survey.ts";
import type { Warden } from "./warden.ts";

export interface Checked extends Identity {
  readonly outcome: "current" | "outdated" | "updated" | "staged" | "failed" | "no_source";
  readonly edited: boolean;
  /** Of the source's version, where that is another. */
  readonly hash?: string;
  readonly commit?: string;
  readonly holds?: Hold[];
  readonly capabilities?: CapabilityChange;
  readonly error?: Failure;
}

export interface UpdateRequest extends Selection {
  readonly deep?: boolean;
  /** Only say how things stand. */
  readonly dry_run?: boolean;
}

export async function updateSkills(warden: Warden, request: UpdateRequest, upstreams = new Upstreams(warden)) {
  const skills = livingSkills(warden, request);
  const latest = await survey(warden, upstreams, skills, request.deep);
  const checked: Checked[] = [];
  for (const skill of skills) {
    warden.monitor.signal?.throwIfAborted();
    const result = await updateOne(warden, skill, latest.get(skill), request);
    if (!request.dry_run) await report(warden, skill, result);
    checked.push(result);
  }
  return { skills: checked, lookups: upstreams.asked, passed: checked.every(({ error }) => !error) };
}

async function updateOne(warden: Warden, skill: Skill, latest: Latest, { dry_run }: UpdateRequest): Promise<Checked> {
  const { name, scope, project } = skill;
  const copies = copiesOf(skill);
  const about = { name, scope, project, edited: isEdited(skill, copies) };
  try {
    const offer = orThrow(latest);
    if (!offer) {
      if (!dry_run) await unstage(warden, skill);
      return { ...about, outcome: skill.source ? "current" : "no_source" };
    }
    const { hash, commit } = offer.origin;
    const { holds, change } = judge(warden.home, skill, copies, { hash, files: offer.files });
    const found = { ...about, hash, commit, holds, capabilities: change };
    if (dry_run) return { ...found, outcome: "outdated" };
    if (holds.length > 0) await stage(warden, skill, offer, holds);
    else await take(warden, skill, copies, offer, { action: "update", why: "it was clean, and gains no risk" });
    return { ...found, outcome: holds.length > 0 ? "staged" : "updated" };
  } catch (thrown) {
    const { code, message, fix } = toAmsError(thrown);
    return { ...about, outcome: "failed", error: { code, message, fix } };
  }
}

/** What happens unwatched must reach the user. Staging announces itself. */
async function report({ home }: Warden, skill: Skill, { outcome, edited, hash = "", error }: Checked): Promise<void> {
  const [subject, { name }] = [keyOf(skill), skill];
  if (outcome === "updated")
    await announce(home, subject, { kind: "updated", name, detail: `to ${shortHash(hash)}`, version: hash });
  if (error) await announce(home, subject, { kind: "failed", name, detail: error.message, version: error.code });
  if (edited) {
    const version = copiesOf(skill).map((copy) => copy.hash);
    await announce(home, subject, {
      kind: "edited",
      name,
      detail: "it is not as it was approved",
      version: version.join(),
    });
  }
  await retract(home, subject, [...(error ? [] : ["failed" as const]), ...(edited ? [] : ["edited" as const])]);
}
