import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { flag } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { authorities, isRisky } from "../capabilities/names.ts";
import { states } from "../states.ts";
import { NewsItem } from "../store/news.ts";
import { LogEntry } from "../store/schema.ts";
import { Scope, Source } from "./configuring.ts";
import { Capabilities, Identity, name, names, Sighting, Status, scope, why } from "./schemas.ts";

const Abilities = z.object({
  declared: Capabilities,
  /** By an instruction. */
  shown: Capabilities,
  undeclared: Capabilities,
  /** Undeclared, and only spoken of. */
  mentioned: Capabilities,
  unused: Capabilities,
});

const Life = Identity.extend({ state: z.enum(states), next: z.array(z.enum(states)), log: z.array(LogEntry) });

const skillsStatus = defineOperation({
  name: "skills_status",
  summary: "List the skills on this machine: their state, edits and staged versions",
  command: "skills status [names...]",
  aliases: ["skills list [names...]"],
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ names, scope }),
  output: z.object({ skills: z.array(Status) }),
  async run(input, context) {
    const { looking, allSkills, statusOf } = await import("./handlers.ts");
    return looking(context, (warden) => ({ skills: allSkills(warden, input).map(statusOf) }));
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
      Identity.extend({
        ...Abilities.shape,
        /** Of the copy, where they differ. */
        folder: z.string().optional(),
        authority: z.enum(authorities).optional(),
        requires_approval: z.boolean(),
        suggested_scope: z.string().optional(),
        evidence: z.array(Sighting),
        warnings: z.array(z.string()),
      }),
    ),
    passed: z.boolean().optional(),
  }),
  async run({ fail_on_risk, ...selection }, context) {
    const { looking, allSkills, assessmentsOf } = await import("./handlers.ts");
    const skills = await looking(context, (warden) =>
      allSkills(warden, selection).flatMap((skill) =>
        assessmentsOf(warden, skill).map(({ manifest, sightings: evidence, ...abilities }) => {
          const { authority, requiresApproval: requires_approval, scope: suggested_scope, warnings } = manifest;
          return {
            ...Identity.parse(skill),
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
    state: z.enum(states).optional().describe(states.join(", ")),
    scope,
    force: flag("make a move that is not one of the usual ones"),
    why,
  }),
  output: z.object({ skills: z.array(Life) }),
  async run({ name, state, ...rest }, context) {
    const { governing, looking, moveSkill, allSkills, lifecycleOf } = await import("./handlers.ts");
    if (state && !name) throw new AmsError("INVALID_INPUT", "Name the skill to move.", "See `ams skills status`.");
    const skills =
      state && name
        ? [await governing(context, (warden) => moveSkill(warden, { name, state, ...rest }))]
        : await looking(context, (warden) => allSkills(warden, { names: name ? [name] : [], scope: rest.scope }));
    return { skills: skills.map(lifecycleOf) };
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
    const [{ acknowledgeNews, showNews }, { briefOf }] = await Promise.all([
      import("../store/news.ts"),
      import("../brief.ts"),
    ]);
    const news = await (ack ? acknowledgeNews(home, all) : showNews(home));
    return { brief: briefOf(news), news };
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
    skills: z.array(Status.extend({ ...Abilities.shape, warnings: z.array(z.string()), log: z.array(LogEntry) })),
    sources: z.array(Source),
    scopes: z.array(Scope),
    news: z.array(NewsItem),
    last_round: z.string().optional(),
    every_hours: z.number().optional(),
  }),
  async run(_input, context) {
    const skills = await import("./handlers.ts");
    return skills.looking(context, async (warden) => ({
      skills: skills.allSkills(warden, {}).flatMap((skill) =>
        skills
          .assessmentsOf(warden, skill)
          .slice(0, 1)
          .map((assessment) => ({
            ...skills.statusOf(skill),
            ...Abilities.parse(assessment),
            warnings: assessment.manifest.warnings,
            log: skills.lifecycleOf(skill).log.slice(-20),
          })),
      ),
      sources: await skills.describeSources(warden),
      scopes: skills.describeScopes(warden),
      news: skills.unreadNews(warden.home),
      last_round: skills.lastRound(warden.home),
      every_hours: warden.settings.config.skills?.everyHours,
    }));
  },
});

export const inspectingOperations = { skillsStatus, skillsCapabilities, skillsLifecycle, skillsNotify, skillsOverview };
