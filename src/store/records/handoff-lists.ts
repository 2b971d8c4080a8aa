// This is apart from handoffs.ts because the operations' schemas need it at start-up.

/** The lists of a hand-off, in order, each with its heading. */
export const handoffHeadings = {
  earlier: "Carried over from",
  requests: "Later requests",
  done: "Done",
  failed: "Failed",
  open_questions: "Open questions",
  next_steps: "Next steps",
  files: "Files touched",
} as const;
export type HandoffList = keyof typeof handoffHeadings;
export const handoffLists = Object.keys(handoffHeadings) as HandoffList[];
