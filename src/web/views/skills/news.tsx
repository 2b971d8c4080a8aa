import { Sentence } from "../../parts/states.tsx";
import { formatMoment } from "../../words/format.ts";
import { t, wordFor } from "../../words/words.ts";
import type { Overview } from "./overview.ts";

const tones: Record<string, string> = { staged: "warning", edited: "warning", failed: "error", updated: "accent" };

export function News({ news }: Pick<Overview, "news">) {
  const words = t.skills;
  const newestFirst = [...news].sort((one, other) => other.at.localeCompare(one.at));
  return (
    <section class="card" aria-label={words.news}>
      <h2>{words.news}</h2>
      <ul class="entries">
        {newestFirst.map(({ kind, name, detail, at }) => (
          <li key={`${kind} ${name} ${at}`}>
            <p class="row">
              <strong>{name}</strong>
              <span class={`badge ${tones[kind] ?? ""}`}>{wordFor(words.newsKinds, kind)}</span>
              <span class="meta">{formatMoment(at)}</span>
            </p>
            <p class="muted">{detail}</p>
          </li>
        ))}
      </ul>
      <p class="meta">
        <Sentence text={words.newsHint} />
      </p>
    </section>
  );
}
