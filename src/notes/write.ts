import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { propose, requireTeamReachable } from "../review/propose.ts";
import { draftRewrite, type NoteWrite, whyReviewRequired, writeNote } from "../review/write-note.ts";
import { parseNotePath } from "../store/notes/note-path.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { actorOf, openStore, withWriteContext } from "../transactions/write-context.ts";

/** Runs `ams write`. A note that needs a review, such as a shared one, becomes a candidate instead. */
export async function writeOrPropose(input: NoteWrite & { path: string; agent?: string }, context: Context) {
  const store = await openStore(context, context.scope);
  const note = store.sanitize(input);
  const target = parseNotePath(store, note.path);
  requireTeamReachable(context, [target.path]);
  const actor = actorOf(context, store.scope, note.agent);
  const answer = { path: target.path, relayed: actor.relayed };
  const options = { agent: note.agent, inProject: !note.global };

  const reviewReason = whyReviewRequired({ store, actor }, target);
  if (!reviewReason) {
    return withWriteContext(context, { ...options, replaces: [target.file] }, async (writeContext) => {
      const statusIfChanged = writeContext.store.has(target.file) ? "updated" : "created";
      const status = (await writeNote(writeContext, target, note)) ? statusIfChanged : "unchanged";
      return { result: { ...answer, status } as const, message: `Write ${target.path} (${describeActor(actor)})` };
    });
  }
  return withWriteContext(context, options, async (writeContext) => {
    const draft = draftRewrite(writeContext, target, note, reviewReason);
    const { candidates, not_proposed } = await propose(writeContext, draft ? [draft] : []);
    const [refusal] = not_proposed;
    if (refusal?.reason === "never")
      throw new AmsError(
        "ALREADY_DECIDED",
        `This was refused with never, as ${refusal.because_of}.`,
        `\`ams reopen ${refusal.because_of}\` takes that back.`,
      );
    const status = candidates.length > 0 ? "pending_review" : "unchanged";
    return { result: { ...answer, status, candidates } as const, message: `Propose a note for ${target.path}` };
  });
}
