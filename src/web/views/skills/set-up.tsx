import { Sentence } from "../../parts/states.tsx";
import { formatMoment } from "../../words/format.ts";
import { t } from "../../words/words.ts";
import type { Overview } from "./overview.ts";

export function Sources({ sources }: Pick<Overview, "sources">) {
  const words = t.skills;
  return (
    <section class="card" aria-label={words.sources}>
      <h2>{words.sources}</h2>
      <ul class="entries">
        {sources.map(({ name, url, ref, layout, checked, installed }) => (
          <li key={name}>
            <p class="row">
              <strong>{name}</strong>
              {ref && <code>{ref}</code>}
              {layout && <span class="badge">{words.layout(layout)}</span>}
            </p>
            <p class="path">{url}</p>
            <p class="meta">
              {words.installed(installed.length)} ·{" "}
              {checked ? words.checked(formatMoment(checked)) : words.neverChecked}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Scopes({ scopes }: Pick<Overview, "scopes">) {
  const words = t.skills;
  return (
    <section class="card" aria-label={words.scopes}>
      <h2>{words.scopes}</h2>
      <ul class="entries">
        {scopes.map(({ name, folders, in_project, index, skills, problem }) => (
          <li key={name}>
            <p class="row">
              <strong>{name}</strong>
              <span class={index ? "badge accent" : "badge"}>{index ? words.indexed : words.notIndexed}</span>
            </p>
            {folders.map((folder) => (
              <p key={folder} class="path">
                {folder}
              </p>
            ))}
            <p class="meta">
              {words.count(skills)}
              {in_project && ` · ${words.inProject}`}
            </p>
            {problem && <p class="refusal">{problem}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Rounds({ last_round, every_hours }: Pick<Overview, "last_round" | "every_hours">) {
  const words = t.skills;
  return (
    <p class="meta">
      {last_round ? words.lastRound(formatMoment(last_round)) : words.noRound}{" "}
      <Sentence text={every_hours ? words.every(every_hours) : words.unscheduled} />
    </p>
  );
}
