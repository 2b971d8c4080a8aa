import { sumBy } from "es-toolkit";
import type { ComponentChild } from "preact";
import { analyseWord, splitWords } from "../../../text/analysis/terms.ts";
import type { OutputOf } from "../../api.ts";
import { Bar } from "../../components/charts.tsx";
import { ItemBadges, plainSnippet } from "../../components/item.tsx";
import { formatDay, formatPercent, labelFor, t } from "../../i18n/locale.ts";
import { itemHref } from "../../router.ts";

type WordMatcher = (word: string) => boolean;

/**
 * Matches a word by the index's terms, so that "expiring" is highlighted for "expires". A word also matches if it
 * starts with the query's last word, which may be half typed.
 */
export function createWordMatcher(query: string, terms: ReadonlySet<string>): WordMatcher {
  const lastWord = /[a-z]{4,}$/i.exec(query)?.[0].toLowerCase();
  return (word) => {
    const { parts, compounds } = analyseWord(word);
    if (lastWord && word.toLowerCase().startsWith(lastWord)) return true;
    return [...parts, ...compounds].some((term) => terms.has(term));
  };
}

/** Returns the spans to highlight. Chinese has no spaces, so its characters are matched one by one. */
function findMatches(text: string, isMatch: WordMatcher): [start: number, end: number][] {
  const spans: [number, number][] = [];
  for (const word of splitWords(text)) {
    let start = word.start;
    for (const piece of word.isUnspaced ? word.text : [word.text]) {
      const last = spans.at(-1);
      const end = start + piece.length;
      if (isMatch(piece)) {
        if (last?.[1] === start) last[1] = end;
        else spans.push([start, end]);
      }
      start = end;
    }
  }
  return spans;
}

function Highlight({ text, isMatch }: { text: string; isMatch: WordMatcher }) {
  const parts: ComponentChild[] = [];
  let position = 0;
  for (const [start, end] of findMatches(text, isMatch)) {
    parts.push(text.slice(position, start), <mark>{text.slice(start, end)}</mark>);
    position = end;
  }
  return (
    <>
      {parts}
      {text.slice(position)}
    </>
  );
}

type Result = OutputOf<"peek">["results"][number];
type Ranking = NonNullable<OutputOf<"peek">["diagnostics"]>["results"][number];

function RankingDetails({ ranking: { streams, lifts, reliability }, score }: { ranking: Ranking; score: number }) {
  const labels = t.search;
  const votes = Object.entries(streams);
  const total = sumBy(votes, ([, { share }]) => share) || 1;
  return (
    <details class="ranking-details">
      <summary>{labels.why}</summary>
      <ul class="bar-chart">
        {votes.map(([name, { rank, share }]) => (
          <li key={name}>
            <span>
              {labelFor(labels.retrievers, name)} · {labels.rank(rank)}
            </span>
            <Bar share={share / total} />
            <span class="number">{formatPercent(share / total)}</span>
          </li>
        ))}
      </ul>
      <p class="row">
        {Object.entries(lifts).map(([name, factor]) => (
          <span key={name} class={`badge ${factor < 1 ? "warning" : "accent"}`}>
            {labelFor(labels.boosts, name)} ×{factor.toFixed(2)}
          </span>
        ))}
        {reliability !== undefined && (
          <span class="badge">
            {labels.reliability} {formatPercent(reliability)}
          </span>
        )}
        <span class="badge">
          {labels.score} {score}
        </span>
      </p>
    </details>
  );
}

export function SearchResultRow({
  result,
  isMatch,
  ranking,
}: {
  result: Result;
  isMatch: WordMatcher;
  ranking?: Ranking;
}) {
  const { title, snippet, path, date, lines, score } = result;
  return (
    <li class="hit">
      <a href={itemHref(result, ranking && lines[0])} data-nav-item>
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
        <ItemBadges item={result} />
        {!result.source && <span class="path">{path}</span>}
        <time dateTime={date}>{formatDay(date)}</time>
      </div>
      {ranking && <RankingDetails ranking={ranking} score={score} />}
    </li>
  );
}
