import * as z from "zod";
import { sha256 } from "../../platform/hash.ts";

export const risks = ["low", "medium", "high"] as const;
export const candidateActions = ["append", "create"] as const;
export const decisionChoices = ["approve", "edit", "skip", "never"] as const;
export type DecisionChoice = (typeof decisionChoices)[number];

const OptionalStrings = z.array(z.string()).optional();

/** The fields of the approved item's marker, besides its type and project. */
export const CandidateDetails = z.object({
  expires_at: z.string().optional(),
  review_after: z.string().optional(),
  outcome: z.string().optional(),
  /** Set only for an item of type `belief`. */
  confidence: z.number().optional(),
  evidence: OptionalStrings,
  /** The ids of the sessions and items that the candidate was drawn from. */
  sources: OptionalStrings,
  entities: OptionalStrings,
  files: OptionalStrings,
});
export type CandidateDetails = z.infer<typeof CandidateDetails>;

/** A statement that becomes Knowledge if it is approved. A candidate's file is never changed once written. */
export const Candidate = z.object({
  id: z.string(),
  content: z.string(),
  target_path: z.string(),
  reason: z.string().default(""),
  risk: z.enum(risks).catch("medium"),
  confidence: z.number().catch(0.5),
  action: z.enum(candidateActions).catch("append"),
  /** All the targets of a proposal. The first is `target_path`. */
  target_paths: z.array(z.string()).optional(),
  title: z.string().optional(),
  impact: z.string().optional(),
  type: z.string().optional(),
  pinned: z.boolean().optional(),
  details: CandidateDetails.optional(),
  /** If set, approval adds nothing, but moves this item to the candidate's target and project. */
  moves: z.object({ id: z.string(), from: z.string(), version: z.string() }).optional().catch(undefined),
  /** If set, approval adds no item, but replaces the target's own text, which had this `version`. */
  rewrites: z.object({ version: z.string(), clears_expiry: z.boolean().optional() }).optional().catch(undefined),
  /** The item that the proposer thinks this candidate replaces. */
  supersedes: z.string().optional(),
  project: z.string().optional(),
  /** The candidate was explicitly made cross-project, and not merely made outside any project. */
  global: z.boolean().optional(),
  /** The id of the session that the candidate came from. */
  source: z.string().optional().catch(undefined),
  agent: z.string().optional(),
  /**
   * Where an importer found it: `chat`, `document` or `bootstrap`. Only a limited number of these are pending at
   * once.
   */
  imported: z.string().optional().catch(undefined),
  created: z.string().default(""),
  /** The result of `hashCandidate` at the time of the proposal. */
  hash: z.string().optional(),
});
export type Candidate = z.infer<typeof Candidate>;

/** Who made a decision, and how it reached AMS. */
export const Actor = z.object({
  by: z.string(),
  through: z.enum(["terminal", "page", "cli", "mcp", "rest"]),
  /** AMS saw no person: a program says that a person chose this. */
  relayed: z.boolean(),
  agent: z.string().optional(),
});
export type Actor = z.infer<typeof Actor>;

/** Any other program that relays a decision counts as a person's script. */
export const isAgent = ({ through, relayed, agent }: Actor) => relayed && (through === "mcp" || agent !== undefined);

/** A decision on a candidate. `write` and `restore` record changes to a note that had no candidate. */
export const Decision = Actor.extend({
  id: z.string(),
  decision: z.enum([...decisionChoices, "write", "restore"]),
  at: z.string(),
  /** The hash of the text that was decided on, which for `edit` is the edited text. */
  content_hash: z.string(),
  /** The result of `hashCandidate` at the time of the decision. */
  candidate_hash: z.string().optional(),
  content: z.string().optional(),
  target_paths: z.array(z.string()),
  supersedes: z.string().optional(),
  /** For a candidate with no project: the project in which it was rejected, or to which its approval was limited. */
  project: z.string().optional(),
  /** The project files that the text names, with their hashes at that time. */
  cited: OptionalStrings,
});
export type Decision = z.infer<typeof Decision>;

export const hashContent = (content: string | Uint8Array) => `sha256:${sha256(content)}`;

const hashedKeys = [...Object.keys(CandidateDetails.shape), "id", "from", "version", "clears_expiry"];

/** Hashes everything that approving the candidate would write, and where. */
export function hashCandidate(candidate: Omit<Candidate, "id" | "created">): string {
  const { content, title, type, pinned, project, supersedes, details, moves, rewrites } = candidate;
  // Stored hashes must stay valid, so the keys have a fixed order, and a candidate with none of them adds nothing.
  const extras =
    details || moves || rewrites ? [JSON.stringify({ ...details, ...moves, ...rewrites }, hashedKeys)] : [];
  return hashContent(
    JSON.stringify([content, title, type, pinned, project, supersedes, targetsOf(candidate), ...extras]),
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
