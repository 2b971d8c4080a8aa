import type { Notice } from "./notices.ts";

export const emptyReasons = ["empty_memory", "no_match", "filtered_out", "index_pending"] as const;

export interface WhyEmpty {
  reason: (typeof emptyReasons)[number];
  message: string;
  suggestions: string[];
}

export interface Emptiness {
  /** Where this user's notes go. */
  readonly folder: string;
  readonly itemCount: number;
  /** How many items would have matched with no filter. */
  readonly unfiltered: number;
  readonly notices: readonly Notice[];
}

export function explainEmpty({ folder, itemCount, unfiltered, notices }: Emptiness): WhyEmpty {
  const fixes = notices.map(({ fix }) => fix);
  const waiting = notices.find(({ code }) => code === "index_busy" || code === "vectors_pending");
  if (itemCount === 0 && waiting?.code !== "index_busy") {
    const suggestions = [
      `Save Markdown notes in ${folder}.`,
      "Or use a folder of notes: `ams repo add NAME DIR`, then `ams repo use NAME`.",
    ];
    return { reason: "empty_memory", message: "This memory has no notes yet.", suggestions };
  }
  if (unfiltered > 0) {
    return {
      reason: "filtered_out",
      message: "Some items match, but the filters leave them all out.",
      suggestions: ["Search again with fewer filters."],
    };
  }
  if (waiting)
    return { reason: "index_pending", message: `Nothing matches so far. ${waiting.message}`, suggestions: fixes };
  return {
    reason: "no_match",
    message: `Nothing among ${itemCount} items matches.`,
    suggestions: ["Try other words.", ...fixes],
  };
}
