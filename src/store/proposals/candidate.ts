import * as z from "zod";
import { sha256 } from "../../platform/hash.ts";

export const risks = ["low", "medium", "high"] as const;
export const candidateActions = ["append", "create"] as const;
export const decisionChoices = ["approve", "edit", "skip", "never"] as const;
export type DecisionChoice = (typeof decisionChoices)[number];

const OptionalStrings = z.array(z.string()).optional();

/** What its item's marker will say, besides its type and project. */
export const CandidateDetails = z.object({
  expires_at: z.string().optional(),
  review_after: z.string().optional(),
  outcome: z.string().optional(),
  /** Of a belief. */
  confidence: z.number().optional(),
  evidence: OptionalStrings,
  /** The ids of the sessions and items that it was drawn from. */
  sources: OptionalStrings,
  entities: OptionalStrings,
  files: OptionalStrings,
});
export type CandidateDetails = z.infer<typeof CandidateDetails>;

/** What might become Knowledge. It is never changed once written. */
export const Candidate = z.object({
  id: z.string(),
  content: z.string(),
  target_path: z.string(),
  reason: z.string().default(""),
  risk: z.enum(risks).catch("medium"),
  confidence: z.number().catch(0.5),
  action: z.enum(candidateActions).catch("append"),
  /** Of a proposal: all its targets, the first being `target_path`. */
  target_paths: z.array(z.string()).optional(),
  title: z.string().optional(),
  impact: z.string().optional(),
  type: z.string().optional(),
  pinned: z.boolean().optional(),
  details: CandidateDetails.optional(),
  /** Approving it adds nothing, but moves this item to its target and project. */
  moves: z.object({ id: z.string(), from: z.string(), version: z.string() }).optional().catch(undefined),
  /** Approving it adds no item, but replaces its target's own text, which had this `version`. */
  rewrites: z.object({ version: z.string(), clears_expiry: z.boolean().optional() }).optional().catch(undefined),
  /** The item that its proposer thinks it replaces. */
  supersedes: z.string().optional(),
  project: z.string().optional(),
  /** It was asked for as cross-project, and not merely made outside any project. */
  global: z.boolean().optional(),
  /** The id of the session that it came from. */
  source: z.string().optional().catch(undefined),
  agent: z.string().optional(),
  /** What an importer found it in: `chat`, `document` or `bootstrap`. Only so many of these wait at a time. */
  imported: z.string().optional().catch(undefined),
  created: z.string().default(""),
  /** Its seal when it was proposed. */
  hash: z.string().optional(),
});
export type Candidate = z.infer<typeof Candidate>;

/** Who decided, and how AMS heard of it. */
export const Actor = z.object({
  by: z.string(),
  through: z.enum(["terminal", "page", "cli", "mcp", "rest"]),
  /** No person was seen: a program says that one chose this. */
  relayed: z.boolean(),
  agent: z.string().optional(),
});
export type Actor = z.infer<typeof Actor>;

/** Any other program that relays a decision is a person's script. */
export const isAgent = ({ through, relayed, agent }: Actor) => relayed && (through === "mcp" || agent !== undefined);

/** On a candidate; or `write` and `restore`, which change a note with no candidate. */
export const Decision = Actor.extend({
  id: z.string(),
  decision: z.enum([...decisionChoices, "write", "restore"]),
  at: z.string(),
  /** Of the text that was decided on: for `edit`, the edited one. */
  content_hash: z.string(),
  /** The candidate's seal. */
  candidate_hash: z.string().optional(),
  content: z.string().optional(),
  target_paths: z.array(z.string()),
  supersedes: z.string().optional(),
  /** Where its candidate has none: the project in which a `never` was answered, or to which an approval was kept. */
  project: z.string().optional(),
  /** The project files that the text names, as they were then. */
  cited: OptionalStrings,
});
export type Decision = z.infer<typeof Decision>;

export const hashContent = (content: string | Uint8Array) => `sha256:${sha256(content)}`;

const hashedKeys = [...Object.keys(CandidateDetails.shape), "id", "from", "version", "clears_expiry"];

/** A hash of all that approving it would write, and where. */
export function hashCandidate(candidate: Omit<Candidate, "id" | "created">): string {
  const { content, title, type, pinned, project, supersedes, details, moves, rewrites } = candidate;
  // Keys in a fixed order, and nothing for a candidate that has none of these, whose seal may be stored already.
  const more = details || moves || rewrites ? [JSON.stringify({ ...details, ...moves, ...rewrites }, hashedKeys)] : [];
  return hashContent(
    JSON.stringify([content, title, type, pinned, project, supersedes, targetsOf(candidate), ...more]),
  );
}

export const isApproval = ({ decision }: { decision: string }) => decision === "approve" || decision === "edit";

export function targetsOf(candidate: Pick<Candidate, "target_path" | "target_paths">): string[] {
  return candidate.target_paths ?? [candidate.target_path];
}

export function describeActor({ by, through, relayed, agent }: Actor): string {
  if (relayed) return `${by}, relayed by ${agent ?? "a program"} over ${through}`;
  return through === "mcp" ? `${by}, asked in ${agent ?? "an MCP client"}` : `${by}, at the ${through}`;
}
