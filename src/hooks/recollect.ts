import { pinnedKnowledge } from "../handoffs/brief.ts";
import type { Answered, Sent } from "../team/relay/protocol.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { recall } from "./recall.ts";

/** What a hook wants of the searchable memory, as plain data: that memory may be on a server. */
export type Wanted = Sent<"relay_recall">;
export type Recollection = Answered<"relay_recall">;

export async function recollect(readContext: ReadContext, wanted: Wanted): Promise<Recollection> {
  const { wantsPinned, wasCompacted, occasion } = wanted;
  // A compaction has taken what was given before.
  const pinned = wantsPinned
    ? pinnedKnowledge(readContext).filter(({ id }) => wasCompacted || !wanted.given.includes(id))
    : [];
  const given = new Set([...wanted.given, ...pinned.map(({ id }) => id)]);
  return { pinned, recalled: occasion ? await recall(readContext, { ...occasion, given }) : [] };
}
