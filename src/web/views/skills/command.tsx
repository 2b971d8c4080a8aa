import { t } from "../../words/words.ts";
import type { Skill } from "./overview.ts";

interface Props {
  verb: "diff" | "adopt";
  skill: Skill;
  among: readonly Skill[];
}

/** What to type. It names the scope only where the name alone could mean another skill. */
export function Command({ verb, skill: { name, scope, project }, among }: Props) {
  const isAmbiguous = among.some((other) => other.name === name && other.scope !== scope);
  return (
    <p class="row">
      <code class="to-type">{`ams skills ${verb} ${name}${isAmbiguous ? ` --scope ${scope}` : ""}`}</code>
      {project && <span class="meta">{t.skills.runIn(project)}</span>}
    </p>
  );
}
