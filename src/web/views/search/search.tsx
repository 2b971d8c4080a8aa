import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { callApi, type OutputOf } from "../../api.ts";
import { Icon } from "../../components/icon.tsx";
import { EmptyState, TextWithCode, WhenLoaded } from "../../components/messages.tsx";
import { Select } from "../../components/select.tsx";
import { useRequest } from "../../hooks/use-request.ts";
import { moveFocus, useShortcuts } from "../../hooks/use-shortcuts.ts";
import { t } from "../../i18n/locale.ts";
import { changeParams, changeScope, navigate, type ViewParams, viewHref } from "../../router.ts";
import { createWordMatcher, SearchResultRow } from "./result-row.tsx";

function NoResults({ why, params }: { why: NonNullable<OutputOf<"peek">["why_empty"]>; params: ViewParams }) {
  const { q = "", ...filters } = params;
  const respell = (word: string, other: string) => changeParams({ q: q.replace(word, () => other) });
  const misspelt = why.unknown_words?.filter(({ nearest }) => nearest.length > 0) ?? [];
  // A suggestion that names a command-line flag is left out, because the buttons below do the same.
  const suggestions = why.suggestions.filter(
    (suggestion) => !/\s`?--[a-z]/.test(suggestion) || why.reason === "empty_memory",
  );
  return (
    <EmptyState icon="search" title={t.search.empty[why.reason]} hint={why.message}>
      {suggestions.map((suggestion) => (
        <p key={suggestion}>
          <TextWithCode text={suggestion} />
        </p>
      ))}
      {misspelt.map(({ word, nearest }) => (
        <p key={word} class="row">
          {t.search.nearest(word)}
          {nearest.map((other) => (
            <button key={other} type="button" onClick={() => respell(word, other)}>
              {other}
            </button>
          ))}
        </p>
      ))}
      <p class="row">
        {Object.keys(filters).length > 0 && (
          <button type="button" onClick={() => navigate(viewHref("search", { q }))}>
            {t.search.clearFilters}
          </button>
        )}
        {why.reason === "other_projects" && (
          <button type="button" onClick={() => changeScope({ project: undefined })}>
            {t.search.everywhere}
          </button>
        )}
      </p>
    </EmptyState>
  );
}

/** The results, with the query that they answer. The user may have typed more since. */
type PageResults = OutputOf<"peek"> & { query: string };

const pageSize = 15;
const maxResults = 1000;

function asKeyOf<Name extends string>(names: Record<Name, string>, key = ""): Name | undefined {
  return Object.hasOwn(names, key) ? (key as Name) : undefined;
}

async function fetchResults({ q = "", type, since, tag, ...params }: ViewParams, limit: number): Promise<PageResults> {
  const filters = { type, since, tag: tag?.trim() || undefined, limit };
  const query = q.trim();
  const phase = asKeyOf(t.search.phases, params.phase);
  const mode = asKeyOf(t.search.modes, params.mode);
  if (!query) return { ...(await callApi("recent", { ...filters, include_procedure: true })), query };
  // With a phase, the page shows exactly what an agent would get for this query.
  const typingOptions = !phase && { complete: !q.endsWith(" "), include_procedure: true };
  return { ...(await callApi("peek", { query, phase, mode, explain: true, ...filters, ...typingOptions })), query };
}

function Filters({ params }: { params: ViewParams }) {
  const labels = t.search;
  const renderFilter = (name: "phase" | "type" | "since" | "mode", options: [string, string][]) => (
    <Select
      label={labels[name]}
      value={params[name]}
      options={options}
      onSelect={(value) => changeParams({ [name]: value })}
    />
  );
  const phases = Object.entries(labels.phases).map(([id, name]): [string, string] => [id, `${id} ${name}`]);
  return (
    <div class="row filters">
      {renderFilter("phase", [["", labels.anyPhase], ...phases])}
      {renderFilter("type", [["", labels.anyType], ...Object.entries(t.types)])}
      {renderFilter("since", Object.entries(labels.periods))}
      {renderFilter("mode", Object.entries(labels.modes))}
      <input
        aria-label={labels.tag}
        placeholder={labels.tag}
        value={params.tag ?? ""}
        size={8}
        onInput={({ currentTarget }) => changeParams({ tag: currentTarget.value })}
      />
    </div>
  );
}

function summarizeResults({
  query,
  results,
  corrections = [],
  budget,
  memory_prompt_overhead: cost,
}: PageResults): string {
  const labels = t.search;
  const facts = [
    query ? labels.found(results.length) : labels.recent,
    ...corrections.map(({ from, to }) => labels.corrected(from, to)),
    budget && labels.budget(budget.used_chars, budget.chars, budget.omitted),
    cost && labels.wouldCost(cost.token_count),
  ];
  return facts.filter(Boolean).join(" · ");
}

function Results({ answer, params }: { answer: PageResults; params: ViewParams }) {
  const { results, why_empty, diagnostics, notices = [] } = answer;
  const isMatch = createWordMatcher(answer.query, new Set(diagnostics?.terms.map(({ term }) => term)));
  return (
    <div data-query={answer.query}>
      {why_empty ? (
        <NoResults why={why_empty} params={params} />
      ) : (
        <p class="result-summary" role="status">
          {summarizeResults(answer)}
        </p>
      )}
      <ol class="hits">
        {results.map((result) => (
          <SearchResultRow
            key={`${result.path} ${result.id}`}
            result={result}
            isMatch={isMatch}
            ranking={diagnostics?.results.find(({ id }) => id === result.id)}
          />
        ))}
      </ol>
      {notices.map(({ code, message, fix }) => (
        <p key={code} class="notice">
          <TextWithCode text={`${message} ${fix}`} />
        </p>
      ))}
    </div>
  );
}

export function SearchView({ params }: { params: ViewParams }) {
  const field = useRef<HTMLInputElement>(null);
  const paramsKey = JSON.stringify(params);
  const [expansion, setExpansion] = useState({ paramsKey, limit: pageSize });
  const limit = expansion.paramsKey === paramsKey ? expansion.limit : pageSize;
  const request = useRequest(() => fetchResults(params, limit), [paramsKey, limit]);

  const focusField = () => field.current?.select();
  useLayoutEffect(() => field.current?.focus(), []);
  useLayoutEffect(() => {
    if (field.current && field.current.value !== (params.q ?? "")) field.current.value = params.q ?? "";
  }, [params.q]);
  useShortcuts({ "/": focusField, ArrowDown: () => moveFocus(1), ArrowUp: () => moveFocus(-1) || focusField() });

  // While an input method is composing, the text is not a query yet, and Enter and the arrow keys belong to it.
  const search = (event: Event) => (event as InputEvent).isComposing || changeParams({ q: field.current?.value });
  const leaveField = (event: KeyboardEvent) => {
    if (event.isComposing || !["ArrowDown", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (!moveFocus(1)) field.current?.blur();
  };
  return (
    <div class="column">
      <h1 class="visually-hidden">{t.views.search}</h1>
      <label class="search-field">
        <Icon name="search" />
        <input
          ref={field}
          type="search"
          aria-label={t.views.search}
          placeholder={t.search.placeholder}
          maxLength={8000}
          autocomplete="off"
          spellcheck={false}
          onInput={search}
          onCompositionEnd={search}
          onKeyDown={leaveField}
        />
        <kbd>/</kbd>
      </label>
      <Filters params={params} />
      <section aria-busy={request.isLoading}>
        <WhenLoaded request={request}>{(answer) => <Results answer={answer} params={params} />}</WhenLoaded>
        {request.data?.results.length === limit && limit < maxResults && (
          <button
            type="button"
            class="show-more"
            onClick={() => setExpansion({ paramsKey, limit: Math.min(maxResults, 2 * limit) })}
          >
            {t.common.more}
          </button>
        )}
      </section>
    </div>
  );
}
