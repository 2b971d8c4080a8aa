import * as z from "zod";
import { parseJsonBytes, validateJson } from "../../config/files/json-file.ts";
import { ConfigName, GitRef, SkillScope, SkillSource } from "../../config/files/skills-config.ts";
import { VersionHash } from "../store/schema.ts";

// This is apart from sets.ts because the operations' schemas need it at start-up.

export const setFormat = "ams-skills/1";

/** The format of a lock file or a profile. It has no timestamp, so the same set always gives the same bytes. */
export const SkillSet = z.object({
  format: z.literal(setFormat, `must be ${setFormat}: this is another tool's file, or a newer AMS's`),
  skills: z
    .array(
      z.object({
        name: ConfigName,
        scope: ConfigName,
        source: SkillSource.extend({ name: ConfigName }),
        commit: GitRef,
        path: z.string(),
        hash: VersionHash,
        /** Where the skill was installed, for information only. The scope decides where it goes. */
        folders: z.array(z.string()).optional(),
      }),
    )
    .max(1000),
  scopes: z.record(ConfigName, SkillScope),
});
export type SkillSet = z.infer<typeof SkillSet>;

export const readSet = (bytes: Buffer, path: string) => validateJson(parseJsonBytes(bytes, path), SkillSet, path);
