import * as z from "zod";
import { describeWitness } from "../ledger/candidate.ts";
import { AmsError } from "../platform/errors.ts";
import { agent, futureDate, notePath, Presented } from "./ledger-schemas.ts";
import { defineOperation } from "./operation.ts";
import { count, flag, text } from "./schemas.ts";

const path = notePath.describe("a note in your memory folder, or under shared/memory/");
const load = async () => ({
  ...(await import("./open-ledger.ts")),
  ...(await import("../ledger/note-path.ts")),
  ...(await import("../ledger/git/versions.ts")),
  ...(await import("../review/write.ts")),
  ...(await import("./team-target.ts")),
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
    candidates: z.array(Presented).optional(),
  }),
  async run(input, context) {
    const { openLedger, withDesk, witnessOf, parseNotePath, reasonForReview, requireTeam, draftRewrite, writeNote } =
      await load();
    const ledger = await openLedger(context, context.scope);
    const note = ledger.screen(input);
    const target = parseNotePath(ledger, note.path);
    requireTeam(context, [target.path]);
    const witness = witnessOf(context, ledger.scope, note.agent);
    const answer = { path: target.path, relayed: witness.relayed };
    const reason = reasonForReview({ ledger, witness }, target);
    const writing = { agent: note.agent, inProject: !note.global };
    if (reason) {
      const { propose } = await import("../review/propose.ts");
      return withDesk(context, writing, async (desk) => {
        const draft = draftRewrite(desk, target, note, reason);
        const { candidates, not_proposed } = await propose(desk, draft ? [draft] : []);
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
    return withDesk(context, { ...writing, replaces: [target.file] }, async (desk) => {
      const existed = desk.ledger.has(target.file);
      const status = (await writeNote(desk, target, note)) ? (existed ? "updated" : "created") : "unchanged";
      return { result: { ...answer, status } as const, message: `Write ${target.path} (${describeWitness(witness)})` };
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
    const { openLedger, readablePaths, versionsOf, uncommittedAmong } = await load();
    const ledger = await openLedger(context, context.scope);
    for (const note of readablePaths(ledger, path)) {
      const versions = (await versionsOf(ledger, note.file, limit)).map(({ file, ...version }) => version);
      if (versions.length > 0 || ledger.has(note.file))
        return { path: note.path, versions, uncommitted: (await uncommittedAmong(ledger, [note.file])).length > 0 };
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
    const { openLedger, withDesk, witnessOf, parseNotePath, contentAt, reasonForReview, recordChange } = await load();
    const { decodeText } = await import("../text/decode.ts");
    const { requireAuthority } = await import("../review/authority.ts");
    const ledger = await openLedger(context, context.scope);
    const { path, at, agent } = ledger.screen(input);
    const target = parseNotePath(ledger, path);
    const witness = witnessOf(context, ledger.scope, agent);
    // A person at a terminal is the review that a shared note needs.
    const reason = witness.relayed && reasonForReview({ ledger, witness }, target);
    if (reason) throw new AmsError("PERSON_REQUIRED", reason, "Ask the user to run `ams restore` in a terminal.");
    ledger.requireWritable();
    const { rev, bytes } = await contentAt(ledger, target.file, at);
    const restored = decodeText(bytes).text;
    ledger.requireStorable(restored, "That version");
    return withDesk(context, { agent, replaces: [target.file] }, async (desk) => {
      const changed = !desk.ledger.read(target.file)?.equals(bytes);
      if (changed) {
        requireAuthority(desk, `ams restore ${target.path} --at ${rev.slice(0, 8)}`, [[target.file, () => restored]]);
        await desk.ledger.write(target.file, bytes);
        await recordChange(desk, "restore", target, bytes);
      }
      return {
        result: { path: target.path, rev, changed },
        message: `Restore ${target.path} to ${rev.slice(0, 8)} (${describeWitness(witness)})`,
      };
    });
  },
});
