import * as z from "zod";
import { namePattern, nameRule } from "../names.ts";
import { optionalSection } from "./preferences.ts";

export const layouts = ["root", "standard", "flat", "template", "nested"] as const;
export type Layout = (typeof layouts)[number];

export const ConfigName = z.string().regex(namePattern, nameRule);
export const GitRef = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_./@+-]{0,199}$/u, "must be a branch, a tag or a commit");

export const SkillSource = z.strictObject({ url: z.string().min(1), ref: GitRef.optional() });
export type SkillSource = z.infer<typeof SkillSource>;

export const SkillScope = z
  .strictObject({
    agents: z.array(z.string()),
    /** Folders to install into, besides the agents' own. */
    folders: z.array(z.string().min(1)),
    /** If true, the folders are in the project rather than in the home folder. */
    inProject: z.boolean(),
    /** If true, the skills' text is searchable as procedures. */
    index: z.boolean(),
  })
  .partial();
export type SkillScope = z.infer<typeof SkillScope>;

export const packagePattern = /^(?:(npm):((?:@\w[\w.-]*\/)?\w[\w.-]*)|(pypi):(\w[\w.-]*))(?:@(\d[\w.+!-]{0,39}))?$/;
export const WatchedPackage = z
  .string()
  .max(250)
  .regex(packagePattern, "must be npm:NAME or pypi:NAME, perhaps with @VERSION");

/** These settings are global only, because a project's configuration may come from someone else. */
export const SkillsConfig = optionalSection({
  sources: z.record(ConfigName, SkillSource).describe("by name, a `url` and a `ref`; set by `skills sources`"),
  scopes: z
    .record(ConfigName, SkillScope)
    .describe("by name, `agents`, `folders`, `inProject` and `index`; set by `skills scopes`"),
  packages: z.array(WatchedPackage).describe("set by `skills packages`"),
  everyHours: z.number().positive().describe("how often the daemon updates skills; set by `skills run --every`"),
});
export type SkillsConfig = NonNullable<z.infer<typeof SkillsConfig>>;
