import { useLayoutEffect, useRef } from "preact/hooks";
import { EmptyState, ErrorCallout } from "../../components/messages.tsx";
import { useShortcuts } from "../../hooks/use-shortcuts.ts";
import { t } from "../../i18n/locale.ts";
import { changeScope } from "../../router.ts";
import { CandidateDetail, NoLongerWaiting } from "./candidate.tsx";
import { type ReviewState, useReview, versionKey } from "./use-review.ts";

const decisionKeys = [
  ["approve", "a"],
  ["edit", "e"],
  ["skip", "s"],
  ["never", "n"],
] as const;

/** After the first click of a double click, another button may lie under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) event.stopPropagation();
}

function useReviewShortcuts(review: ReviewState): void {
  // A key that is held down must not run through the whole queue.
  const once = (action: () => unknown) => (event: KeyboardEvent) => event.repeat || action();
  const navigation = { j: () => review.move(1), k: () => review.move(-1) };
  const decisions = {
    ...Object.fromEntries(decisionKeys.map(([decision, key]) => [key, once(() => review.decide(decision))])),
    ...Object.fromEntries([1, 2, 3].map((key) => [key, once(() => review.supersede(key - 1))])),
    x: () => review.current && review.toggle(review.current),
    "*": review.toggleAll,
    u: once(review.undo),
    Escape: review.clearSelection,
  };
  useShortcuts({ ...navigation, ...(review.canDecide && decisions) });
}

function QueueList({ review }: { review: ReviewState }) {
  const { queue, drafts, currentId, selected, canDecide } = review;
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [currentId]);
  return (
    <div>
      <p class="row queue-head">
        {canDecide && (
          <input
            type="checkbox"
            aria-label={t.review.selectAll}
            checked={review.isAllSelected}
            onChange={review.toggleAll}
          />
        )}
        {selected.length > 0 ? t.review.selected(selected.length) : t.review.waiting(queue.pending ?? 0)}
      </p>
      <ol class="queue" ref={list}>
        {queue.candidates.map((candidate) => {
          const { id, title, content, target_path } = candidate;
          return (
            <li key={id} aria-current={id === currentId || undefined}>
              {canDecide && (
                <input
                  type="checkbox"
                  aria-label={`${t.review.select}: ${(title ?? content).slice(0, 80)}`}
                  checked={selected.includes(candidate)}
                  disabled={drafts.has(id)}
                  onChange={() => review.toggle(candidate)}
                />
              )}
              <button type="button" onClick={() => review.show(id)}>
                <span class="clamped">{title ?? content}</span>
                <span class="path">
                  {drafts.has(id) && <span class="badge warning">{t.review.draft}</span>} {target_path}
                </span>
              </button>
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function DecisionButtons({ review: { draft, selected, canEdit, decide } }: { review: ReviewState }) {
  return decisionKeys.map(([decision, key]) => (
    <button
      key={decision}
      type="button"
      class={decision === "approve" ? "primary" : ""}
      disabled={draft !== undefined || (decision === "edit" && !canEdit)}
      onClick={() => decide(decision)}
    >
      {t.review.decisions[decision]}
      {decision !== "edit" && selected.length > 0 && ` (${selected.length})`}
      <kbd>{key}</kbd>
    </button>
  ));
}

function CurrentCandidate({ review }: { review: ReviewState }) {
  const { queue, drafts, currentId, current, draft, canDecide } = review;
  if (!current) return currentId !== undefined && queue.isFresh && <NoLongerWaiting draft={draft} />;
  return (
    <div>
      <p class="row decision-buttons">
        {canDecide ? <DecisionButtons review={review} /> : <span class="muted">{t.review.readOnly}</span>}
      </p>
      <CandidateDetail
        key={versionKey(current)}
        candidate={current}
        draft={draft}
        editor={review.editor}
        onDraft={(text) => drafts.set(current.id, text)}
        onSave={(content) => review.submit([current], { decision: "edit", content })}
        onCancel={() => drafts.discard(current.id)}
        onSupersede={canDecide ? review.supersede : undefined}
      />
    </div>
  );
}

export function ReviewView() {
  const labels = t.review;
  const review = useReview();
  useReviewShortcuts(review);
  const { queue } = review;
  const { request, data, last } = queue;
  const error = queue.error ?? request.error;
  return (
    <div class="column wide" aria-busy={queue.isBusy || request.isLoading} onClickCapture={ignoreSecondClick}>
      <header class="heading">
        <h1>{t.views.review}</h1>
        <p class="row last-decision" role="status">
          {last && (last === "undone" ? labels.undone : labels.decided[last.decision](last.decisions.length))}
          {queue.canUndo && (
            <button type="button" class="subtle" onClick={review.undo}>
              {labels.undo}
              <kbd>u</kbd>
            </button>
          )}
        </p>
      </header>
      {error && <ErrorCallout error={error} retry={request.error && request.reload} />}
      {!data && !error && <p class="loading">{t.common.loading}</p>}
      {queue.candidates.length > 0 ? (
        <div class="review-layout">
          <QueueList review={review} />
          <CurrentCandidate review={review} />
        </div>
      ) : (
        <>
          <CurrentCandidate review={review} />
          {queue.pending === 0 && <EmptyState icon="review" title={labels.none} hint={labels.noneHint} />}
        </>
      )}
      {data && data.in_other_projects > 0 && (
        <button type="button" class="subtle show-more" onClick={() => changeScope({ project: undefined })}>
          {labels.elsewhere(data.in_other_projects)}
        </button>
      )}
      {data?.unreadable.map(({ path, reason }) => (
        <p key={path} class="notice">
          {labels.unreadable}: <code>{path}</code> {reason}
        </p>
      ))}
    </div>
  );
}
