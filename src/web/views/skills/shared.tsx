import type { OutputOf } from "../../api.ts";
import { t } from "../../i18n/locale.ts";

export type SkillsOverviewData = OutputOf<"skillsOverview">;
export type ListedSkill = SkillsOverviewData["skills"][number];

export const skillKey = ({ name, scope, project }: ListedSkill) => JSON.stringify([name, scope, project]);

/** As long as the commands print it. */
export const shortHash = (hash: string) => hash.slice(0, 12);

interface Props {
  verb: "diff" | "adopt";
  skill: ListedSkill;
  allSkills: readonly ListedSkill[];
}

/** What to type. It names the scope only where the name alone could mean another skill. */
export function SkillCommand({ verb, skill: { name, scope, project }, allSkills }: Props) {
  const isAmbiguous = allSkills.some((other) => other.name === name && other.scope !== scope);
  return (
    <p class="row">
      <code class="to-type">{`ams skills ${verb} ${name}${isAmbiguous ? ` --scope ${scope}` : ""}`}</code>
      {project && <span class="meta">{t.skills.runIn(project)}</span>}
    </p>
  );
}
