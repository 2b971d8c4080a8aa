export const states = [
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
export type State = (typeof states)[number];

const ways: Record<State, readonly State[]> = {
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

/** Where a skill may go without `--force`. */
export const nextStates = (state: State): State[] => (state === "retired" ? [] : [...ways[state], "retired"]);

/** Only these update by themselves. */
export const isTrusted = (state: State) => state === "approved" || state === "active";

export const awaitsApproval = (state: State) => states.indexOf(state) < states.indexOf("approved");

/** These are kept out of the agents' folders. */
export const isWithdrawn = (state: State) => state === "disabled" || state === "retired";

/** Why a new version waits for a person. */
export const holds = {
  edited: "it was edited here",
  patched: "it is marked as patched",
  gains_risk: "it gains a risky capability",
  changes_commands: "it changes its scripts or commands",
  requires_approval: "its skill.yaml asks for approval",
  not_approved: "the skill is not approved or active",
  rolled_back: "this version was rolled back",
} as const;
export type Hold = keyof typeof holds;
export const holdNames = Object.keys(holds) as [Hold, ...Hold[]];
