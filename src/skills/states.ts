export const skillStates = [
  "discovered",
  "tracked",
  "candidate",
  "scanned",
  "approved",
  "active",
  "deprecated",
  "disabled",
  "retired",
] as const;
export type SkillState = (typeof skillStates)[number];

const transitions: Record<SkillState, readonly SkillState[]> = {
  discovered: ["tracked"],
  tracked: ["candidate", "scanned", "approved", "deprecated"],
  candidate: ["scanned", "approved"],
  scanned: ["approved", "candidate"],
  approved: ["active", "deprecated"],
  active: ["deprecated", "disabled", "candidate"],
  deprecated: ["disabled", "active"],
  disabled: ["active"],
  retired: [],
};

/** Returns the states that a skill may move to without `--force`. */
export const nextStates = (state: SkillState): SkillState[] =>
  state === "retired" ? [] : [...transitions[state], "retired"];

/** Only a skill in one of these states is updated automatically. */
export const isTrusted = (state: SkillState) => state === "approved" || state === "active";

export const awaitsApproval = (state: SkillState) => skillStates.indexOf(state) < skillStates.indexOf("approved");

/** A skill in one of these states is kept out of the agents' folders. */
export const isWithdrawn = (state: SkillState) => state === "disabled" || state === "retired";

/** The reasons why a new version is held for a person to review. */
export const holdReasons = {
  edited: "it was edited here",
  patched: "it is marked as patched",
  gains_risk: "it gains a risky capability",
  changes_commands: "it changes its scripts or commands",
  requires_approval: "its skill.yaml asks for approval",
  not_approved: "the skill is not approved or active",
  rolled_back: "this version was rolled back",
} as const;
export type Hold = keyof typeof holdReasons;
export const holdNames = Object.keys(holdReasons) as [Hold, ...Hold[]];
