import { assess, type CapabilityChange, changeBetween } from "./assessment.ts";
import type { Copy } from "./copies.ts";
import type { SkillFiles } from "./files.ts";
import { isEdited } from "./roster.ts";
import { type Hold, holdNames, isTrusted } from "./states.ts";
import type { Skill } from "./store/schema.ts";
import { readVersion } from "./store/versions.ts";

export interface Verdict {
  /** With none, the version may go in unasked. */
  readonly holds: Hold[];
  readonly change: CapabilityChange;
}

/** A version is measured against the one on record, so that an edit which nobody approved excuses no gain. */
export function judge(
  home: string,
  skill: Skill,
  copies: readonly Copy[],
  next: { readonly hash: string; readonly files: SkillFiles },
): Verdict {
  const [before, after] = [assess(readVersion(home, skill.hash)), assess(next.files)];
  const change = changeBetween(before, after);
  const applies: Record<Hold, boolean> = {
    edited: isEdited(skill, copies),
    patched: skill.patched === true,
    gains_risk: change.risky.length > 0,
    requires_approval: before.manifest.requiresApproval || after.manifest.requiresApproval,
    not_approved: !isTrusted(skill.state),
    rolled_back: skill.declined?.includes(next.hash) === true,
  };
  return { change, holds: holdNames.filter((hold) => applies[hold]) };
}
