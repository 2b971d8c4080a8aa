import type { OutputOf } from "../api.ts";
import { Bar } from "../parts/charts.tsx";
import { Highlight, type Matcher } from "../parts/highlight.tsx";
import { Marks } from "../parts/marks.tsx";
import { plainSnippet } from "../parts/plain-snippet.ts";
import { hrefOfItem } from "../route.ts";
import { formatDay, formatShare } from "../words/format.ts";
import { t, wordFor } from "../words/words.ts";

type Result = OutputOf<"peek">["results"][number];
type Ranking = NonNullable<OutputOf<"peek">["diagnostics"]>["results"][number];

function Reasons({ ranking: { streams, lifts, reliability }, score }: { ranking: Ranking; score: number }) {
  const words = t.search;
  const votes = Object.entries(streams);
  const total = votes.reduce((sum, [, { share }]) => sum + share, 0) || 1;
  return (
    <details class="reasons">
      <summary>{words.why}</summary>
      <ul class="bars">
        {votes.map(([name, { rank, share }]) => (
          <li key={name}>
            <span>
              {wordFor(words.streams, name)} · {words.rank(rank)}
            </span>
            <Bar share={share / total} />
            <span class="number">{formatShare(share / total)}</span>
          </li>
        ))}
      </ul>
      <p class="row">
        {Object.entries(lifts).map(([name, factor]) => (
          <span key={name} class={`badge ${factor < 1 ? "warning" : "accent"}`}>
            {wordFor(words.lifts, name)} ×{factor.toFixed(2)}
          </span>
        ))}
        {reliability !== undefined && (
          <span class="badge">
            {words.reliability} {formatShare(reliability)}
          </span>
        )}
        <span class="badge">
          {words.score} {score}
        </span>
      </p>
    </details>
  );
}

export function Hit({ result, isMatch, ranking }: { result: Result; isMatch: Matcher; ranking?: Ranking }) {
  const { title, snippet, path, date, lines, score } = result;
  return (
    <li class="hit">
      <a href={hrefOfItem(result, ranking && lines[0])} data-step>
        <h2>
          <Highlight text={title} isMatch={isMatch} />
        </h2>
        {snippet !== title && (
          <p>
            <Highlight text={plainSnippet(result)} isMatch={isMatch} />
          </p>
        )}
      </a>
      <div class="row meta">
        <Marks item={result} />
        {!result.source && <span class="path">{path}</span>}
        <time dateTime={date}>{formatDay(date)}</time>
      </div>
      {ranking && <Reasons ranking={ranking} score={score} />}
    </li>
  );
}
