import { isTrusted } from "../../../skills/states.ts";
import { Icon } from "../../parts/icon.tsx";
import { t, wordFor } from "../../words/words.ts";
import { Capabilities } from "./capabilities.tsx";
import { keyOf, type Skill, shortHash } from "./overview.ts";
import { Particulars } from "./particulars.tsx";

const marks = ["staged", "edited", "patched"] as const;

function Headline({ skill }: { skill: Skill }) {
  const words = t.skills;
  const { name, state, scope, project, source, hash } = skill;
  return (
    <span class="lines">
      <span class="row">
        <strong>{name}</strong>
        <span class={isTrusted(state) ? "badge accent" : "badge"}>{wordFor(words.states, state)}</span>
        {marks
          .filter((mark) => skill[mark])
          .map((mark) => (
            <span key={mark} class="badge warning">
              {words.marks[mark]}
            </span>
          ))}
      </span>
      <span class="meta">
        {[scope, project, source ?? words.noSource, hash && shortHash(hash)].filter(Boolean).join(" · ")}
      </span>
    </span>
  );
}

export function Roster({ skills }: { skills: readonly Skill[] }) {
  const words = t.skills;
  return (
    <section class="card" aria-label={words.all}>
      <header>
        <h2>{words.all}</h2>
        <p class="meta">{words.heuristic}</p>
      </header>
      <div>
        {skills.map((skill) => (
          <details key={keyOf(skill)} class="skill">
            <summary data-step>
              <Icon name="chevron" />
              <Headline skill={skill} />
              <Capabilities skill={skill} />
            </summary>
            <Particulars skill={skill} among={skills} />
          </details>
        ))}
      </div>
    </section>
  );
}
