import { readRepoPolicy } from "../config/files/repo-file.ts";
import { namePattern } from "../config/names.ts";
import { AmsError } from "../platform/errors.ts";
import { splitIntoPieces } from "../text/markdown/edit.ts";
import { renderMarkedItem } from "../text/markdown/markers.ts";
import { inferTypeFromFileName } from "../text/notes/kinds.ts";
import { everyProject } from "../text/notes/metadata.ts";
import { type Candidate, type Decision, isApproval } from "./candidate.ts";
import { MemoryStore } from "./memory-store.ts";
import { parseNotePath } from "./note-path.ts";
import { openNote, type PlacedItem, putItems } from "./notes.ts";
import { Proposals } from "./proposals.ts";

export const itemIdOf = (candidate: string, position: number) =>
  position === 0 ? candidate : `${candidate}-${position + 1}`;

/** What an approval adds to Knowledge. It follows from the two records alone, so every machine makes the same text. */
export function itemsOf(store: MemoryStore, candidate: Candidate, decision: Decision): PlacedItem[] {
  if (!isApproval(decision) || candidate.moves || candidate.rewrites) return [];
  const { title, pinned, source, details, project = decision.project ?? everyProject } = candidate;
  const { at: date, by, supersedes, cited } = decision;
  return decision.target_paths.map((target, position) => {
    const id = itemIdOf(candidate.id, position);
    const type = candidate.type ?? inferTypeFromFileName(target);
    const content = decision.content ?? candidate.content;
    const text = renderMarkedItem(
      { id, date, project, type, source, supersedes, pinned, by, ...details, cited },
      title ? `## ${title}\n\n${content}` : content,
    );
    return { id, text, file: parseNotePath(store, target).file };
  });
}

export interface Overruled {
  readonly id: string;
  readonly stands: string;
  readonly overruled: string;
}

/** After a merge: where two machines decided one candidate, puts the earlier decision's text in place of the later's. */
export async function settleContested(store: MemoryStore): Promise<Overruled[]> {
  const settled: Overruled[] = [];
  const users = Object.keys(readRepoPolicy(store.root).file?.users ?? {}).filter((name) => namePattern.test(name));
  for (const user of users) {
    const ofUser = new MemoryStore({ ...store.scope, user }, store.home);
    const proposals = new Proposals(ofUser);
    for (const id of proposals.contested()) {
      const [first, ...later] = proposals.decisionsOn(id);
      const candidate = proposals.candidate(id);
      if (!first || !candidate) continue;
      for (const decision of later) {
        const changed = await overrule(store, () => [
          itemsOf(ofUser, candidate, first),
          itemsOf(ofUser, candidate, decision),
        ]);
        const agrees = isApproval(first) && first.content_hash === decision.content_hash;
        if (changed && !agrees) settled.push({ id, stands: first.decision, overruled: decision.decision });
      }
    }
  }
  return settled;
}

async function overrule(
  store: MemoryStore,
  itemsOfBoth: () => [standing: PlacedItem[], later: PlacedItem[]],
): Promise<boolean> {
  try {
    const [standing, later] = itemsOfBoth();
    // Only an item that still is as that decision wrote it: anything else, a person has changed since.
    const stale = later.filter((item) => textOf(store, item) === item.text);
    return await putItems(
      store,
      stale.map((item) => ({ ...item, text: standing.find(({ id }) => id === item.id)?.text })),
    );
  } catch (error) {
    // A target that can no longer be written must not stop every sync from now on.
    if (error instanceof AmsError) return false;
    throw error;
  }
}

/** The item as its file has it now. */
export function textOf(store: MemoryStore, { id, file }: PlacedItem): string | undefined {
  const pieces = splitIntoPieces(openNote(store, file).text, file);
  return pieces.find((piece) => piece.id === id)?.text.replaceAll("\r", "");
}
