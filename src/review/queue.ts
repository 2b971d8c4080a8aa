import { Proposals } from "../store/proposals.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { Comparer } from "./likeness.ts";
import { present } from "./present.ts";
import { refusalsIn, silencerOf } from "./silence.ts";

export interface QueueRequest {
  readonly limit: number;
  readonly offset?: number;
  readonly except?: readonly string[];
  readonly all_projects?: boolean;
}

/** What awaits a decision, the oldest first. */
export async function readQueue(
  { store, readContext }: Omit<WriteContext, "actor">,
  { limit, offset = 0, except = [], all_projects }: QueueRequest,
) {
  const proposals = new Proposals(store);
  const comparer = new Comparer(readContext);
  const refused = refusalsIn(proposals, readContext.scope);
  const keys = all_projects ? undefined : readContext.scope.project?.keys;
  const pending = proposals.pending();
  const here = pending.filter(({ project }) => !keys || project === undefined || keys.includes(project));

  // A `never` also reaches the rewordings that were in the queue before it.
  const open = [];
  for (const candidate of here) if (!(await silencerOf(candidate, refused, comparer))) open.push(candidate);
  const wanted = open.filter(({ id }) => !except.includes(id));
  const candidates = await present(wanted.slice(offset, offset + limit), readContext, comparer, "meaning");
  return {
    candidates,
    pending: open.length,
    in_other_projects: pending.length - here.length,
    silenced: here.length - open.length,
    unreadable: proposals.problems,
  };
}
