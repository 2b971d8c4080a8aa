import { Icon } from "../../parts/icon.tsx";
import { Sentence } from "../../parts/states.tsx";
import { t, wordFor } from "../../words/words.ts";
import { Command } from "./command.tsx";
import { keyOf, type Skill, shortHash } from "./overview.ts";

function Reasons({ skill: { staged, edited } }: { skill: Skill }) {
  const words = t.skills;
  const holds = staged?.holds ?? [];
  return (
    <>
      {staged && (
        <p>
          <Sentence text={words.staged(shortHash(staged.hash))} />
        </p>
      )}
      {holds.length > 0 && <p>{words.heldBecause(holds.map((hold) => wordFor(words.holds, hold)))}</p>}
      {edited && !holds.includes("edited") && <p>{words.editedHere}</p>}
    </>
  );
}

export function Waiting({ skills }: { skills: readonly Skill[] }) {
  const words = t.skills;
  const waiting = skills.filter(({ staged, edited }) => staged || edited);
  return (
    <section class="card" aria-label={words.waiting}>
      <h2>{waiting.length > 0 ? words.waiting : words.nothingWaits}</h2>
      {waiting.map((skill) => (
        <div key={keyOf(skill)} class={`callout ${skill.staged?.holds.includes("gains_risk") ? "error" : "warning"}`}>
          <Icon name="warning" />
          <div class="lines">
            <strong>{skill.name}</strong>
            <Reasons skill={skill} />
            <Command verb="diff" skill={skill} among={skills} />
          </div>
        </div>
      ))}
    </section>
  );
}
