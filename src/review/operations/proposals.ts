import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { agent, flag, notePath, oneOrMany, statementText, target, text } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { isKind, kinds, kindTraits, normaliseType } from "../../text/notes/kinds.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { AnnotatedCandidate, assessmentFields, futureDate, ProposalResponse, withConfirmation } from "../schemas.ts";

const load = async () => ({
  ...(await import("../../transactions/write-context.ts")),
  ...(await import("../propose.ts")),
  ...(await import("../propose.ts")),
});
const reason = text(2000).optional().describe("why, for whoever reviews it");

export const remember = defineOperation({
  name: "remember",
  summary: "Propose one thing to remember; AMS works out its kind and its place",
  command: "remember <text...>",
  suggests: { type: kinds, outcome: ["success", "failure"] },
  piped: "text",
  flags: { expires_at: "expires", entities: "entity", files: "file", sources: "source", target_path: "path" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: z.strictObject({
    text: statementText.describe("what to remember, or - for standard input"),
    type: text(100)
      .optional()
      .describe(`one of ${kinds.join(", ")}; by default, as its wording suggests`),
    outcome: text(100).optional().describe("of an experience: success or failure"),
    evidence: oneOrMany(text(1000), 20).optional().describe("what bears it out; may be repeated"),
    confidence: assessmentFields.confidence,
    sources: oneOrMany(text(1000), 50).optional().describe("a session or item that it is drawn from; may be repeated"),
    entities: oneOrMany(text(80), 10).optional().describe("a thing that it is about; may be repeated"),
    files: oneOrMany(text(300), 30).optional().describe("a project file that it rests on; may be repeated"),
    expires_at: futureDate.optional().describe("hide it after this date, or after a span such as 14d"),
    review_after: futureDate.optional().describe("when to look at it again; by default, as its kind says"),
    pinned: flag("rank it higher, and tell every agent as it starts"),
    supersedes: assessmentFields.supersedes,
    global: assessmentFields.global,
    target_path: notePath.optional().describe("the note to add it to; by default, its kind's"),
    reason,
    agent,
  }),
  output: ProposalResponse.extend({
    id: z.string().nullable(),
    type: z.string(),
    duplicate_of: AnnotatedCandidate.shape.similar.element.optional(),
  }),
  async run(input, context) {
    const { openStore, withWriteContext, normalizeTargets, idsNeedingPerson, requireTeamReachable } = await load();
    const [{ classify, detectOutcome }, { findDuplicate, proposeOnce }, { findOneItem }, { toCitedPath }] =
      await Promise.all([
        import("../../text/notes/classify.ts"),
        import("../remember.ts"),
        import("../../browse/find-item.ts"),
        import("../../text/notes/citations.ts"),
      ]);
    const store = await openStore(context, context.scope);
    const said = store.sanitize(input);
    const { text: content, global, confidence, pinned, expires_at, review_after, evidence, entities } = said;
    const type = said.type ? normaliseType(said.type) : said.outcome ? "experience" : classify(content).kind;
    const target_path = said.target_path ?? (isKind(type) ? kindTraits[type].note : undefined);
    const invalid = (message: string, fix: string) => new AmsError("INVALID_INPUT", message, fix);
    if (!target_path) throw invalid(`type: must be one of ${kinds.join(", ")}`, "For any other, give --path too.");
    const files = said.files?.map((file) => {
      const path = toCitedPath(file);
      if (path) return path;
      throw invalid(
        `files: ${JSON.stringify(file)} cannot be cited.`,
        "Give a path from the project's root, and no file of secrets.",
      );
    });

    const { draft, duplicate_of } = await withReadContext(context, async (readContext) => {
      const idOf = (reference: string) => findOneItem(readContext, reference).id;
      const details = {
        ...{ expires_at, review_after, evidence, entities, files, sources: said.sources?.map(idOf) },
        outcome: said.outcome ?? (type === "experience" ? detectOutcome(content) : undefined),
        confidence: type === "belief" ? confidence : undefined,
      };
      const given = Object.entries(details).filter(([, value]) => value !== undefined);
      const draft = normalizeTargets(store, {
        ...({ content, target_path, type, pinned, confidence, risk: "medium", action: "append" } as const),
        reason: said.reason ?? "Somebody asked for it to be remembered.",
        supersedes: said.supersedes && idOf(said.supersedes),
        agent: said.agent ?? context.caller.agent,
        ...(given.length > 0 && { details: Object.fromEntries(given) }),
      });
      const project = global ? undefined : (readContext.scope.project?.id ?? readContext.scope.project?.keys[0]);
      return { draft, duplicate_of: await findDuplicate(readContext, { ...draft, project }) };
    });
    requireTeamReachable(context, [draft.target_path]);
    if (duplicate_of)
      return { id: null, type, duplicate_of, ...withConfirmation({ candidates: [], not_proposed: [] }, []) };
    return withWriteContext(context, { inProject: !global }, async (writeContext) => {
      const proposed = await proposeOnce(writeContext, {
        ...draft,
        ...(global ? { global } : { project: writeContext.readContext.scope.project?.id }),
      });
      const id = proposed.candidates[0]?.id ?? null;
      return {
        result: { id, type, ...withConfirmation(proposed, idsNeedingPerson(writeContext, proposed)) },
        message: `Propose ${id} for ${draft.target_path}`,
      };
    });
  },
});

export const promote = defineOperation({
  name: "promote",
  summary: "Propose moving an item between a project, all your projects and the team",
  command: "promote <target>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    target,
    to: z
      .enum(["project", "global", "cross-project", "shared"], "must be project, global (or cross-project) or shared")
      .optional()
      .describe("by default, one step wider"),
    global: flag("with --to shared: for every project as well"),
    path: notePath.optional().describe("the note to move it to; by default, the one of the same name"),
    reason,
    agent,
  }),
  output: ProposalResponse.extend({ id: z.string().nullable() }),
  async run(input, context) {
    const { withWriteContext, propose, idsNeedingPerson, requireTeamReachable } = await load();
    const [{ draftMove }, { findOneItem }] = await Promise.all([
      import("../promote.ts"),
      import("../../browse/find-item.ts"),
    ]);
    const to = input.to === "cross-project" || (input.global && !input.to) ? "global" : input.to;
    return withWriteContext(
      context,
      { agent: input.agent, inProject: to === "project", needsFreshIndex: true },
      async (writeContext) => {
        const item = findOneItem(writeContext.readContext, input.target);
        const draft = writeContext.store.sanitize(draftMove(writeContext, item, { ...input, to }));
        requireTeamReachable(context, [draft.target_path]);
        const proposed = await propose(writeContext, [draft]);
        const id = proposed.candidates[0]?.id ?? null;
        return {
          result: { id, ...withConfirmation(proposed, idsNeedingPerson(writeContext, proposed)) },
          message: `Propose ${id}, to move ${item.id}`,
        };
      },
    );
  },
});
