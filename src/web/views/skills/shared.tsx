// What the skills view and its skill list both use.
import type { OutputOf } from "../../api.ts";
import { t } from "../../i18n/locale.ts";

export type SkillsOverviewData = OutputOf<"skillsOverview">;
export type ListedSkill = SkillsOverviewData["skills"][number];

export const skillListKey = ({ name, scope, project }: ListedSkill) => JSON.stringify([name, scope, project]);

interface Props {
  verb: "diff" | "adopt";
  skill: ListedSkill;
  allSkills: readonly ListedSkill[];
}

/** Shows a command to copy. It includes `--scope` only if a skill in another scope has the same name. */
export function SkillCommand({ verb, skill: { name, scope, project }, allSkills }: Props) {
  const isAmbiguous = allSkills.some((other) => other.name === name && other.scope !== scope);
  return (
    <p class="row">
      <code class="command">{`ams skills ${verb} ${name}${isAmbiguous ? ` --scope ${scope}` : ""}`}</code>
      {project && <span class="meta">{t.skills.runIn(project)}</span>}
    </p>
  );
}
