import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Empty, Trouble } from "../parts/states.tsx";
import { changePlace } from "../route.ts";
import { Shell } from "../shell/context.ts";
import { useKeys } from "../use-keys.ts";
import { t } from "../words/words.ts";
import { CandidateDetail, NoLongerWaiting } from "./candidate.tsx";
import { QueueList } from "./queue-list.tsx";
import { useDrafts } from "./use-drafts.ts";
import { usePressGuard } from "./use-press-guard.ts";
import { type Candidate, type Ruling, useQueue, type Verdict } from "./use-queue.ts";

const keysOfVerdicts = [
  ["approve", "a"],
  ["edit", "e"],
  ["skip", "s"],
  ["never", "n"],
] as const;

/** A candidate whose text changes is no longer the one that was selected. */
const versionOf = ({ id, hash }: Candidate) => `${id} ${hash}`;

/** After the first click of two, another button may lie under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) event.stopPropagation();
}

export function Review() {
  const words = t.review;
  const mayDecide = useContext(Shell).role !== "reader";
  const [queue, drafts] = [useQueue(), useDrafts()];
  const { answer, data, candidates, last } = queue;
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
  function select(chosen: readonly Candidate[]) {
    guard.reset();
    setSelection(chosen.map(versionOf));
  }
  const toggle = (one: Candidate) =>
    select(selected.includes(one) ? selected.filter((other) => other !== one) : [...selected, one]);
  const toggleAll = () => select(selected.length === selectable.length ? [] : selectable);

  async function decide(chosen: readonly Candidate[], ruling: Ruling) {
    const ids = await queue.decide(chosen, ruling);
    const isLeft = ({ id }: Candidate) => !ids.includes(id);
    const place = current ? candidates.indexOf(current) : 0;
    const next = candidates.slice(place).find(isLeft) ?? candidates.findLast(isLeft);
    // The person may have moved on meanwhile, and their next key is meant for what they see.
    setChosenId((now) => (now !== undefined && ids.includes(now) ? next?.id : now));
    setSelection((before) => before.filter((one) => !ids.some((id) => one.startsWith(`${id} `))));
    for (const id of ids) if (drafts.of(id) === ruling.content) drafts.discard(id);
  }
  function rule(decision: Verdict) {
    if (!current) return;
    if (decision === "edit") edit(current);
    else if (draft === undefined && guard.accepts(decision))
      void decide(selected.length > 0 ? selected : [current], { decision });
  }
  const wantsEditor = useRef(false);
  function edit({ id, content }: Candidate) {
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
    if (!item.partial || confirm(words.supersedeWhole(item.path)))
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
  useKeys({ ...moving, ...(mayDecide && deciding) });

  const failure = queue.failure ?? answer.failure;
  const detail = current ? (
    <div>
      <p class="row verdicts">
        {!mayDecide && <span class="muted">{words.readOnly}</span>}
        {mayDecide &&
          keysOfVerdicts.map(([verdict, key]) => (
            <button
              key={verdict}
              type="button"
              class={verdict === "approve" ? "primary" : ""}
              disabled={draft !== undefined || (verdict === "edit" && !mayEdit)}
              onClick={() => rule(verdict)}
            >
              {words.verdicts[verdict]}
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
    <div class="column wide" aria-busy={queue.isBusy || answer.isLoading} onClickCapture={ignoreSecondClick}>
      <header class="heading">
        <h1>{t.views.review}</h1>
        <p class="row outcome" role="status">
          {last && (last === "undone" ? words.undone : words.decided[last.decision](last.decisions.length))}
          {queue.canUndo && (
            <button type="button" class="quiet" onClick={undo}>
              {words.undo}
              <kbd>u</kbd>
            </button>
          )}
        </p>
      </header>
      {failure && <Trouble failure={failure} retry={answer.failure && answer.reload} />}
      {!data && !failure && <p class="loading">{t.common.loading}</p>}
      {candidates.length > 0 ? (
        <div class="desk">
          <div>
            <p class="row queue-head">
              {mayDecide && (
                <input
                  type="checkbox"
                  aria-label={words.selectAll}
                  checked={selected.length > 0 && selected.length === selectable.length}
                  onChange={toggleAll}
                />
              )}
              {selected.length > 0 ? words.selected(selected.length) : words.waiting(queue.pending ?? 0)}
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
          {queue.pending === 0 && <Empty icon="review" title={words.none} hint={words.noneHint} />}
        </>
      )}
      {data && data.in_other_projects > 0 && (
        <button type="button" class="quiet more" onClick={() => changePlace({ project: undefined })}>
          {words.elsewhere(data.in_other_projects)}
        </button>
      )}
      {data?.unreadable.map(({ path, reason }) => (
        <p key={path} class="notice">
          {words.unreadable}: <code>{path}</code> {reason}
        </p>
      ))}
    </div>
  );
}
