import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, count, flag, notePath, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { AnnotatedCandidate, futureDate } from "../review/schemas.ts";
import { describeActor } from "../store/proposals/candidate.ts";

const path = notePath.describe("a note in your memory folder, or under shared/memory/");
const load = async () => ({
  ...(await import("../transactions/write-context.ts")),
  ...(await import("../store/notes/note-path.ts")),
  ...(await import("../store/git/versions.ts")),
  ...(await import("../store/git/worktree.ts")),
  ...(await import("../review/write-note.ts")),
  ...(await import("../review/propose.ts")),
});

export const write = defineOperation({
  name: "write",
  summary: "Save a note of your own, with no review",
  command: "write <path>",
  piped: "body",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    path,
    body: z
      .string()
      .max(1_000_000, "must be at most 1000000 characters")
      .regex(/\S/, "must not be empty")
      .describe("its Markdown, or - for standard input"),
    global: flag("for every project, not only this one"),
    pinned: flag("rank it higher; --no-pinned undoes that"),
    expires: z
      .union([futureDate, z.literal("never").transform(() => false as const)])
      .optional()
      .describe("hide it after this date, or after a span such as 14d; never undoes that"),
    agent,
  }),
  output: z.object({
    path: z.string(),
    status: z.enum(["created", "updated", "unchanged", "pending_review"]),
    relayed: z.boolean(),
    /** Where it needs a review first. */
    candidates: z.array(AnnotatedCandidate).optional(),
  }),
  async run(input, context) {
    const {
      openStore,
      withWriteContext,
      actorOf,
      parseNotePath,
      whyReviewRequired,
      requireTeamReachable,
      draftRewrite,
      writeNote,
    } = await load();
    const store = await openStore(context, context.scope);
    const note = store.sanitize(input);
    const target = parseNotePath(store, note.path);
    requireTeamReachable(context, [target.path]);
    const actor = actorOf(context, store.scope, note.agent);
    const answer = { path: target.path, relayed: actor.relayed };
    const reason = whyReviewRequired({ store, actor }, target);
    const writing = { agent: note.agent, inProject: !note.global };
    if (reason) {
      const { propose } = await import("../review/propose.ts");
      return withWriteContext(context, writing, async (writeContext) => {
        const draft = draftRewrite(writeContext, target, note, reason);
        const { candidates, not_proposed } = await propose(writeContext, draft ? [draft] : []);
        if (not_proposed[0]?.reason === "never")
          throw new AmsError(
            "ALREADY_DECIDED",
            `This was refused with never, as ${not_proposed[0].because_of}.`,
            `\`ams reopen ${not_proposed[0].because_of}\` takes that back.`,
          );
        const status = candidates.length > 0 ? "pending_review" : "unchanged";
        return { result: { ...answer, status, candidates } as const, message: `Propose a note for ${target.path}` };
      });
    }
    return withWriteContext(context, { ...writing, replaces: [target.file] }, async (writeContext) => {
      const existed = writeContext.store.has(target.file);
      const status = (await writeNote(writeContext, target, note)) ? (existed ? "updated" : "created") : "unchanged";
      return { result: { ...answer, status } as const, message: `Write ${target.path} (${describeActor(actor)})` };
    });
  },
});

export const log = defineOperation({
  name: "log",
  summary: "List the versions of a note",
  command: "log <path> [limit]",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({ path, limit: count(1000).default(20).describe("how many versions") }),
  output: z.object({
    path: z.string(),
    versions: z.array(
      z.object({
        rev: z.string(),
        date: z.string(),
        author: z.string(),
        message: z.string(),
        change: z.enum(["added", "edited", "renamed", "deleted"]),
      }),
    ),
    /** The file has changes that no version has yet. */
    uncommitted: z.boolean(),
  }),
  async run({ path, limit }, context) {
    const { openStore, resolveReadPaths, listVersions, filterUncommitted } = await load();
    const store = await openStore(context, context.scope);
    for (const note of resolveReadPaths(store, path)) {
      const versions = (await listVersions(store, note.file, limit)).map(({ file, ...version }) => version);
      if (versions.length > 0 || store.has(note.file))
        return { path: note.path, versions, uncommitted: (await filterUncommitted(store, [note.file])).length > 0 };
    }
    throw new AmsError(
      "NOT_FOUND",
      `There is no note ${JSON.stringify(path)}, and git has had none.`,
      "Use a path from `ams search`; for an attached repository's note, add --repo NAME.",
    );
  },
});

export const restore = defineOperation({
  name: "restore",
  summary: "Bring back an earlier version of a note",
  command: "restore <path>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({ path, at: text(200).describe("a revision from `ams log`, a date or an age"), agent }),
  output: z.object({ path: z.string(), rev: z.string(), changed: z.boolean() }),
  async run(input, context) {
    const {
      openStore,
      withWriteContext,
      actorOf,
      parseNotePath,
      readVersionAt,
      whyReviewRequired,
      recordDirectChange,
    } = await load();
    const { decodeText } = await import("../text/encoding.ts");
    const { requireAuthority } = await import("../knowledge/authority.ts");
    const store = await openStore(context, context.scope);
    const { path, at, agent } = store.sanitize(input);
    const target = parseNotePath(store, path);
    const actor = actorOf(context, store.scope, agent);
    // A person at a terminal is the review that a shared note needs.
    const reason = actor.relayed && whyReviewRequired({ store, actor }, target);
    if (reason) throw new AmsError("PERSON_REQUIRED", reason, "Ask the user to run `ams restore` in a terminal.");
    store.requireWritable();
    const { rev, bytes } = await readVersionAt(store, target.file, at);
    const restored = decodeText(bytes).text;
    store.rejectSecrets(restored, "That version");
    return withWriteContext(context, { agent, replaces: [target.file] }, async (writeContext) => {
      const changed = !writeContext.store.read(target.file)?.equals(bytes);
      if (changed) {
        requireAuthority(writeContext, `ams restore ${target.path} --at ${rev.slice(0, 8)}`, [
          [target.file, () => restored],
        ]);
        await writeContext.store.write(target.file, bytes);
        await recordDirectChange(writeContext, "restore", target, bytes);
      }
      return {
        result: { path: target.path, rev, changed },
        message: `Restore ${target.path} to ${rev.slice(0, 8)} (${describeActor(actor)})`,
      };
    });
  },
});
