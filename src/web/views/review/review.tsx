import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { EmptyState, ErrorCallout } from "../../components/messages.tsx";
import { AppContext } from "../../hooks/use-app-context.ts";
import { useShortcuts } from "../../hooks/use-shortcuts.ts";
import { t } from "../../i18n/locale.ts";
import { changeScope } from "../../router.ts";
import { CandidateDetail, NoLongerWaiting } from "./candidate.tsx";
import { usePressGuard } from "./use-press-guard.ts";
import { type QueuedCandidate, type ReviewChoice, type ReviewDecision, useQueue } from "./use-queue.ts";
import { useDrafts } from "./use-review.ts";

interface Props {
  candidates: readonly QueuedCandidate[];
  currentId: string | undefined;
  selected: readonly QueuedCandidate[];
  hasDraft(id: string): boolean;
  onOpen(id: string): void;
  /** Left out for someone who may not decide. */
  onToggle?(candidate: QueuedCandidate): void;
}

export function QueueList({ candidates, currentId, selected, hasDraft, onOpen, onToggle }: Props) {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [currentId]);
  return (
    <ol class="queue" ref={list}>
      {candidates.map((candidate) => {
        const { id, title, content, target_path } = candidate;
        return (
          <li key={id} aria-current={id === currentId || undefined}>
            {onToggle && (
              <input
                type="checkbox"
                aria-label={`${t.review.select}: ${(title ?? content).slice(0, 80)}`}
                checked={selected.includes(candidate)}
                disabled={hasDraft(id)}
                onChange={() => onToggle(candidate)}
              />
            )}
            <button type="button" onClick={() => onOpen(id)}>
              <span class="clamped">{title ?? content}</span>
              <span class="path">
                {hasDraft(id) && <span class="badge warning">{t.review.draft}</span>} {target_path}
              </span>
            </button>
          </li>
        );
      })}
    </ol>
  );
}

const keysOfVerdicts = [
  ["approve", "a"],
  ["edit", "e"],
  ["skip", "s"],
  ["never", "n"],
] as const;

/** A candidate whose text changes is no longer the one that was selected. */
const versionOf = ({ id, hash }: QueuedCandidate) => `${id} ${hash}`;

/** After the first click of two, another button may lie under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) event.stopPropagation();
}

export function ReviewView() {
  const labels = t.review;
  const mayDecide = useContext(AppContext).role !== "reader";
  const [queue, drafts] = [useQueue(), useDrafts()];
  const { answer: request, data, candidates, last } = queue;
  const [chosenId, setChosenId] = useState<string>();
  const [selection, setSelection] = useState<readonly string[]>([]);
  const editor = useRef<HTMLTextAreaElement>(null);

  // Only the person's own move or decision shows another candidate. If theirs leaves the queue, none is shown.
  const currentId = chosenId ?? candidates[0]?.id;
  useLayoutEffect(() => setChosenId((now) => now ?? currentId), [currentId, chosenId]);
  const current = candidates.find(({ id }) => id === currentId);
  const position = useRef(0);
  if (current) position.current = candidates.indexOf(current);
  const guard = usePressGuard(current);

  const draft = mayDecide ? drafts.of(currentId) : undefined;
  const hasDraft = (id: string) => drafts.of(id) !== undefined;
  const selectable = candidates.filter(({ id }) => !hasDraft(id));
  const selected = selectable.filter((candidate) => selection.includes(versionOf(candidate)));
  const mayEdit = selected.length === 0 && !current?.moves;

  function show(id: string | undefined) {
    if (current && id !== current.id && draft === current.content) drafts.discard(current.id);
    guard.reset();
    setChosenId(id);
  }
  function step(by: 1 | -1) {
    // The place of one that has left is taken by the one after it.
    const place = position.current + (current || by < 0 ? by : 0);
    show(candidates[Math.max(0, Math.min(place, candidates.length - 1))]?.id ?? currentId);
  }
  function select(chosen: readonly QueuedCandidate[]) {
    guard.reset();
    setSelection(chosen.map(versionOf));
  }
  const toggle = (one: QueuedCandidate) =>
    select(selected.includes(one) ? selected.filter((other) => other !== one) : [...selected, one]);
  const toggleAll = () => select(selected.length === selectable.length ? [] : selectable);

  async function decide(chosen: readonly QueuedCandidate[], ruling: ReviewChoice) {
    const ids = await queue.decide(chosen, ruling);
    const isLeft = ({ id }: QueuedCandidate) => !ids.includes(id);
    const place = current ? candidates.indexOf(current) : 0;
    const next = candidates.slice(place).find(isLeft) ?? candidates.findLast(isLeft);
    // The person may have moved on meanwhile, and their next key is meant for what they see.
    setChosenId((now) => (now !== undefined && ids.includes(now) ? next?.id : now));
    setSelection((before) => before.filter((one) => !ids.some((id) => one.startsWith(`${id} `))));
    for (const id of ids) if (drafts.of(id) === ruling.content) drafts.discard(id);
  }
  function rule(decision: ReviewDecision) {
    if (!current) return;
    if (decision === "edit") edit(current);
    else if (draft === undefined && guard.accepts(decision))
      void decide(selected.length > 0 ? selected : [current], { decision });
  }
  const wantsEditor = useRef(false);
  function edit({ id, content }: QueuedCandidate) {
    wantsEditor.current = mayEdit;
    if (mayEdit) drafts.keep(id, draft ?? content);
  }
  // A draft that is only passed on the way down the queue must not take the keys.
  useLayoutEffect(() => {
    if (wantsEditor.current) editor.current?.focus();
    wantsEditor.current = false;
  });
  function supersede(place: number) {
    const item = current?.similar[place];
    if (!current || !item || draft !== undefined || !guard.accepts("supersede")) return;
    if (!item.partial || confirm(labels.supersedeWhole(item.path)))
      void decide([current], { decision: "approve", supersedes: item.id });
  }
  async function undo() {
    const { ids, content } = await queue.undo();
    if (ids[0] === undefined) return;
    if (content !== undefined && !hasDraft(ids[0])) drafts.keep(ids[0], content);
    show(ids[0]);
  }

  // A key that is held down must not run through the queue.
  const once = (act: () => unknown) => (event: KeyboardEvent) => event.repeat || act();
  const moving = { j: () => step(1), k: () => step(-1) };
  const deciding = {
    ...Object.fromEntries(keysOfVerdicts.map(([verdict, key]) => [key, once(() => rule(verdict))])),
    ...Object.fromEntries([0, 1, 2].map((place) => [place + 1, once(() => supersede(place))])),
    x: () => current && toggle(current),
    "*": toggleAll,
    u: once(undo),
    Escape: () => select([]),
  };
  useShortcuts({ ...moving, ...(mayDecide && deciding) });

  const failure = queue.failure ?? request.error;
  const detail = current ? (
    <div>
      <p class="row verdicts">
        {!mayDecide && <span class="muted">{labels.readOnly}</span>}
        {mayDecide &&
          keysOfVerdicts.map(([verdict, key]) => (
            <button
              key={verdict}
              type="button"
              class={verdict === "approve" ? "primary" : ""}
              disabled={draft !== undefined || (verdict === "edit" && !mayEdit)}
              onClick={() => rule(verdict)}
            >
              {labels.decisions[verdict]}
              {verdict !== "edit" && selected.length > 0 && ` (${selected.length})`}
              <kbd>{key}</kbd>
            </button>
          ))}
      </p>
      <CandidateDetail
        key={versionOf(current)}
        candidate={current}
        draft={draft}
        editor={editor}
        onDraft={(text) => drafts.keep(current.id, text)}
        onSave={(content) => decide([current], { decision: "edit", content })}
        onCancel={() => drafts.discard(current.id)}
        onSupersede={mayDecide ? supersede : undefined}
      />
    </div>
  ) : (
    currentId !== undefined && queue.isFresh && <NoLongerWaiting draft={draft} />
  );

  return (
    <div class="column wide" aria-busy={queue.isBusy || request.isLoading} onClickCapture={ignoreSecondClick}>
      <header class="heading">
        <h1>{t.views.review}</h1>
        <p class="row outcome" role="status">
          {last && (last === "undone" ? labels.undone : labels.decided[last.decision](last.decisions.length))}
          {queue.canUndo && (
            <button type="button" class="quiet" onClick={undo}>
              {labels.undo}
              <kbd>u</kbd>
            </button>
          )}
        </p>
      </header>
      {failure && <ErrorCallout failure={failure} retry={request.error && request.reload} />}
      {!data && !failure && <p class="loading">{t.common.loading}</p>}
      {candidates.length > 0 ? (
        <div class="desk">
          <div>
            <p class="row queue-head">
              {mayDecide && (
                <input
                  type="checkbox"
                  aria-label={labels.selectAll}
                  checked={selected.length > 0 && selected.length === selectable.length}
                  onChange={toggleAll}
                />
              )}
              {selected.length > 0 ? labels.selected(selected.length) : labels.waiting(queue.pending ?? 0)}
            </p>
            <QueueList
              candidates={candidates}
              currentId={currentId}
              selected={selected}
              hasDraft={hasDraft}
              onOpen={show}
              onToggle={mayDecide ? toggle : undefined}
            />
          </div>
          {detail}
        </div>
      ) : (
        <>
          {detail}
          {queue.pending === 0 && <EmptyState icon="review" title={labels.none} hint={labels.noneHint} />}
        </>
      )}
      {data && data.in_other_projects > 0 && (
        <button type="button" class="quiet more" onClick={() => changeScope({ project: undefined })}>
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
