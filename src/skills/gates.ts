import { assess, type CapabilityChange, changeBetween, heldBy } from "./assessment.ts";
import { isRisky } from "./capabilities/names.ts";
import { runnablePartsOf } from "./capabilities/runnable.ts";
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
  const approved = readVersion(home, skill.hash);
  const [before, after] = [assess(approved), assess(next.files)];
  const change = changeBetween(before, after);
  // A risky capability was approved for what the skill did with it then, and not for anything else.
  const keepsRisk = change.risky.length === 0 && heldBy(after).some(isRisky);
  const known = runnablePartsOf(approved, before.sightings);
  const applies: Record<Hold, boolean> = {
    edited: isEdited(skill, copies),
    patched: skill.patched === true,
    gains_risk: change.risky.length > 0,
    changes_commands: keepsRisk && [...runnablePartsOf(next.files, after.sightings)].some((part) => !known.has(part)),
    requires_approval: before.manifest.requiresApproval || after.manifest.requiresApproval,
    not_approved: !isTrusted(skill.state),
    rolled_back: skill.declined?.includes(next.hash) === true,
  };
  return { change, holds: holdNames.filter((hold) => applies[hold]) };
}
