import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { flag } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { authorities, isRisky } from "../capabilities.ts";
import { skillStates } from "../states.ts";
import { NewsItem } from "../store/news.ts";
import { SkillLogEntry } from "../store/schema.ts";
import { ScopeSummary, SourceSummary } from "./configure.ts";
import { Capabilities, CapabilityEvidence, name, names, SkillIdentity, SkillStatus, scope, why } from "./schemas.ts";

const CapabilityReport = z.object({
  declared: Capabilities,
  /** By an instruction. */
  shown: Capabilities,
  undeclared: Capabilities,
  /** Undeclared, and only spoken of. */
  mentioned: Capabilities,
  unused: Capabilities,
});

const Lifecycle = SkillIdentity.extend({
  state: z.enum(skillStates),
  next: z.array(z.enum(skillStates)),
  log: z.array(SkillLogEntry),
});

const skillsStatus = defineOperation({
  name: "skills_status",
  summary: "List the skills on this machine: their state, edits and staged versions",
  command: "skills status [names...]",
  aliases: ["skills list [names...]"],
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ names, scope }),
  output: z.object({ skills: z.array(SkillStatus) }),
  async run(input, context) {
    const { withSkillsRead, listSkills, describeSkill } = await import("./handlers.ts");
    return withSkillsRead(context, (skillContext) => ({ skills: listSkills(skillContext, input).map(describeSkill) }));
  },
});

const skillsCapabilities = defineOperation({
  name: "skills_capabilities",
  summary: "Compare what skills declare with what their text and scripts show",
  command: "skills capabilities [names...]",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ names, scope, fail_on_risk: flag("exit 1 if a risky capability is undeclared") }),
  output: z.object({
    skills: z.array(
      SkillIdentity.extend({
        ...CapabilityReport.shape,
        /** Of the copy, where they differ. */
        folder: z.string().optional(),
        authority: z.enum(authorities).optional(),
        requires_approval: z.boolean(),
        suggested_scope: z.string().optional(),
        evidence: z.array(CapabilityEvidence),
        warnings: z.array(z.string()),
      }),
    ),
    passed: z.boolean().optional(),
  }),
  async run({ fail_on_risk, ...selection }, context) {
    const { withSkillsRead, listSkills, assessCopies } = await import("./handlers.ts");
    const skills = await withSkillsRead(context, (skillContext) =>
      listSkills(skillContext, selection).flatMap((skill) =>
        assessCopies(skillContext, skill).map(({ manifest, evidence, ...abilities }) => {
          const { authority, requiresApproval: requires_approval, scope: suggested_scope, warnings } = manifest;
          return {
            ...SkillIdentity.parse(skill),
            ...abilities,
            authority,
            requires_approval,
            suggested_scope,
            evidence,
            warnings,
          };
        }),
      ),
    );
    return { skills, ...(fail_on_risk && { passed: !skills.some(({ undeclared }) => undeclared.some(isRisky)) }) };
  },
});

const skillsLifecycle = defineOperation({
  name: "skills_lifecycle",
  summary: "Show skills' states and logs, or move one to another state",
  command: "skills lifecycle [name] [state]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    name: name.optional().describe("the skill (default: all)"),
    state: z.enum(skillStates).optional().describe(skillStates.join(", ")),
    scope,
    force: flag("make a move that is not one of the usual ones"),
    why,
  }),
  output: z.object({ skills: z.array(Lifecycle) }),
  async run({ name, state, ...rest }, context) {
    const { withSkillsWrite, withSkillsRead, changeSkillState, listSkills, describeLifecycle } = await import(
      "./handlers.ts"
    );
    if (state && !name) throw new AmsError("INVALID_INPUT", "Name the skill to move.", "See `ams skills status`.");
    const skills =
      state && name
        ? [await withSkillsWrite(context, (skillContext) => changeSkillState(skillContext, { name, state, ...rest }))]
        : await withSkillsRead(context, (skillContext) =>
            listSkills(skillContext, { names: name ? [name] : [], scope: rest.scope }),
          );
    return { skills: skills.map(describeLifecycle) };
  },
});

const skillsNotify = defineOperation({
  name: "skills_notify",
  summary: "Say what has happened to the skills since you last acknowledged it",
  command: "skills notify",
  plainWith: "brief",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    brief: flag("one line of at most 100 characters, or nothing; it is text even in a pipe"),
    ack: flag("mark what was last shown as told"),
    all: flag("with --ack, also what came since"),
  }),
  output: z.object({ brief: z.string(), news: z.array(NewsItem) }),
  async run({ ack, all }, { settings: { home } }) {
    const [{ acknowledgeNews, showNews }, { summarizeNews }] = await Promise.all([
      import("../store/news.ts"),
      import("../store/news.ts"),
    ]);
    const news = await (ack ? acknowledgeNews(home, all) : showNews(home));
    return { brief: summarizeNews(news), news };
  },
});

/** For the page. It has no skill's text, and asks no source. */
const skillsOverview = defineOperation({
  name: "skills",
  summary: "The skills on the daemon's machine, with their sources, scopes and news",
  command: "skills overview",
  surfaces: ["rest"],
  effect: "read",
  role: "admin",
  input: z.strictObject({}),
  output: z.object({
    skills: z.array(
      SkillStatus.extend({ ...CapabilityReport.shape, warnings: z.array(z.string()), log: z.array(SkillLogEntry) }),
    ),
    sources: z.array(SourceSummary),
    scopes: z.array(ScopeSummary),
    news: z.array(NewsItem),
    last_round: z.string().optional(),
    every_hours: z.number().optional(),
  }),
  async run(_input, context) {
    const skills = await import("./handlers.ts");
    return skills.withSkillsRead(context, async (skillContext) => ({
      skills: skills.listSkills(skillContext, {}).flatMap((skill) =>
        skills
          .assessCopies(skillContext, skill)
          .slice(0, 1)
          .map((assessment) => ({
            ...skills.describeSkill(skill),
            ...CapabilityReport.parse(assessment),
            warnings: assessment.manifest.warnings,
            log: skills.describeLifecycle(skill).log.slice(-20),
          })),
      ),
      sources: await skills.describeSources(skillContext),
      scopes: skills.describeScopes(skillContext),
      news: skills.unreadNews(skillContext.home),
      last_round: skills.lastRound(skillContext.home),
      every_hours: skillContext.settings.config.skills?.everyHours,
    }));
  },
});

export const inspectOperations = { skillsStatus, skillsCapabilities, skillsLifecycle, skillsNotify, skillsOverview };
