// What each MCP tool does. This is apart from the tools, because `doctor` is one of them and needs this table to
// check which tools a client runs without asking.

/** `records` adds nothing to Knowledge, `approves` does, and `syncs` reaches another machine. */
export type ToolEffect = "reads" | "records" | "approves" | "syncs";

const effects = {
  memory_begin_task: "reads",
  memory_search: "reads",
  memory_read: "reads",
  memory_related: "reads",
  memory_recent: "reads",
  memory_context_pack: "reads",
  memory_finish_task: "records",
  memory_add_session: "records",
  memory_propose_update: "records",
  memory_remember: "records",
  memory_feedback: "records",
  memory_handoff: "records",
  memory_review_proposals: "reads",
  memory_confirm_candidate: "approves",
  memory_approve_proposal: "approves",
  memory_graph: "reads",
  memory_health: "reads",
  memory_sync: "syncs",
  memory_sync_status: "reads",
  memory_usage_report: "reads",
  memory_usage_report_notice: "reads",
} satisfies Record<string, ToolEffect>;

export type ToolName = keyof typeof effects;
export const toolNames = Object.keys(effects) as ToolName[];

/**
 * A client may run a pre-allowed tool without asking. For the others, its permission prompt is the person's
 * safeguard.
 */
export function toolTraitsOf(name: ToolName) {
  const does = effects[name];
  return { does, isPreAllowed: does === "reads" || does === "records", approves: does === "approves" };
}
