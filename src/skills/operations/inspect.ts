import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { flag } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { authorities, isRisky } from "../capabilities.ts";
import {
  CapabilityEvidence,
  CapabilityReport,
  name,
  names,
  ScopeSummary,
  SkillIdentity,
  SkillStatus,
  SourceSummary,
  scope,
  why,
} from "../schemas.ts";
import { skillStates } from "../states.ts";
import { NewsItem } from "../store/news.ts";
import { SkillLogEntry } from "../store/schema.ts";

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
    const { withSkillsRead } = await import("../transactions.ts");
    const { listSkills, describeSkill } = await import("../status.ts");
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
        /** The folder of this copy, if the skill's copies differ. */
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
    const { withSkillsRead } = await import("../transactions.ts");
    const { describeCapabilities } = await import("../status.ts");
    const skills = await withSkillsRead(context, (skillContext) => describeCapabilities(skillContext, selection));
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
    force: flag("allow a change of state that skips the usual steps"),
    why,
  }),
  output: z.object({ skills: z.array(Lifecycle) }),
  async run({ name, state, ...rest }, context) {
    const { withSkillsWrite, withSkillsRead } = await import("../transactions.ts");
    const { changeSkillState } = await import("../install/lifecycle.ts");
    const { listSkills, describeLifecycle } = await import("../status.ts");
    if (!state) {
      const selection = { names: name ? [name] : [], scope: rest.scope };
      const skills = await withSkillsRead(context, (skillContext) => listSkills(skillContext, selection));
      return { skills: skills.map(describeLifecycle) };
    }
    if (!name) throw new AmsError("INVALID_INPUT", "Name the skill to move.", "See `ams skills status`.");
    const skill = await withSkillsWrite(context, (skillContext) =>
      changeSkillState(skillContext, { name, state, ...rest }),
    );
    return { skills: [describeLifecycle(skill)] };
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
    ack: flag("mark the news that was last shown as read"),
    all: flag("with --ack, also mark any newer news as read"),
  }),
  output: z.object({ brief: z.string(), news: z.array(NewsItem) }),
  async run({ ack, all }, { settings: { home } }) {
    const { acknowledgeNews, showNews, summarizeNews } = await import("../store/news.ts");
    const news = await (ack ? acknowledgeNews(home, all) : showNews(home));
    return { brief: summarizeNews(news), news };
  },
});

/** This serves the web page. It includes no skill's text, and contacts no source. */
const skillsOverview = defineOperation({
  name: "skills",
  summary: "List the skills on the daemon's machine, with their sources, scopes and news",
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
    const { withSkillsRead } = await import("../transactions.ts");
    const { describeAllSkills } = await import("../status.ts");
    return withSkillsRead(context, describeAllSkills);
  },
});

export const inspectOperations = { skillsStatus, skillsCapabilities, skillsLifecycle, skillsNotify, skillsOverview };
