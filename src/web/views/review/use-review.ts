// The state of the review view: the current candidate, the selection and the drafts, and the actions that change them.
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { useCanWrite } from "../../hooks/use-app-context.ts";
import { t } from "../../i18n/locale.ts";
import { usePressGuard } from "./use-press-guard.ts";
import { type ListedCandidate, type ReviewChoice, type ReviewDecision, useQueue } from "./use-queue.ts";

/** The key includes the hash, so a candidate whose text changes drops out of the selection. */
export const versionKey = ({ id, hash }: ListedCandidate) => `${id} ${hash}`;

const draftKey = (id: string) => `ams.draft.${id}`;

/** Unsaved edits are kept in the tab's session storage, so they survive a reload and a change of view. */
function useDrafts() {
  const [, rerender] = useReducer((renders: number, _id: string) => renders + 1, 0);
  const get = (id: string) => sessionStorage.getItem(draftKey(id)) ?? undefined;
  return {
    get,
    has: (id: string) => get(id) !== undefined,
    set(id: string, text: string) {
      sessionStorage.setItem(draftKey(id), text);
      rerender(id);
    },
    discard(id: string) {
      sessionStorage.removeItem(draftKey(id));
      rerender(id);
    },
  };
}

export type ReviewState = ReturnType<typeof useReview>;

export function useReview() {
  const canDecide = useCanWrite();
  const queue = useQueue();
  const drafts = useDrafts();
  const { candidates } = queue;
  const [chosenId, setChosenId] = useState<string>();
  const [selectedKeys, setSelectedKeys] = useState<readonly string[]>([]);

  // Only the user's own move or decision shows another candidate. If the current one leaves the queue, none is shown.
  const currentId = chosenId ?? candidates[0]?.id;
  useLayoutEffect(() => setChosenId((id) => id ?? currentId), [currentId, chosenId]);
  const current = candidates.find(({ id }) => id === currentId);
  const lastPosition = useRef(0);
  if (current) lastPosition.current = candidates.indexOf(current);
  const guard = usePressGuard(current);

  const draft = canDecide && currentId !== undefined ? drafts.get(currentId) : undefined;
  const selectable = candidates.filter(({ id }) => !drafts.has(id));
  const selected = selectable.filter((candidate) => selectedKeys.includes(versionKey(candidate)));
  const isAllSelected = selected.length > 0 && selected.length === selectable.length;
  const canEdit = selected.length === 0 && !current?.moves;

  // The editor takes the focus only when the user asks to edit. Moving past a draft must leave the shortcuts working.
  const editor = useRef<HTMLTextAreaElement>(null);
  const shouldFocusEditor = useRef(false);
  useLayoutEffect(() => {
    if (shouldFocusEditor.current) editor.current?.focus();
    shouldFocusEditor.current = false;
  });

  function show(id: string | undefined) {
    if (current && id !== current.id && draft === current.content) drafts.discard(current.id);
    guard.reset();
    setChosenId(id);
  }

  function move(direction: 1 | -1) {
    // If the current candidate has left the queue, the next one is already at its position.
    const offset = current || direction < 0 ? direction : 0;
    const position = Math.max(0, Math.min(lastPosition.current + offset, candidates.length - 1));
    show(candidates[position]?.id ?? currentId);
  }

  function select(targets: readonly ListedCandidate[]) {
    guard.reset();
    setSelectedKeys(targets.map(versionKey));
  }

  function toggle(candidate: ListedCandidate) {
    select(selected.includes(candidate) ? selected.filter((other) => other !== candidate) : [...selected, candidate]);
  }

  /** Sends a decision to the server, and moves on to the next candidate. */
  async function submit(targets: readonly ListedCandidate[], choice: ReviewChoice) {
    const decidedIds = await queue.decide(targets, choice);
    const isPending = ({ id }: ListedCandidate) => !decidedIds.includes(id);
    const position = current ? candidates.indexOf(current) : 0;
    const next = candidates.slice(position).find(isPending) ?? candidates.findLast(isPending);
    // The user may have moved on during the request, and their next key is meant for the candidate that they see.
    setChosenId((id) => (id !== undefined && decidedIds.includes(id) ? next?.id : id));
    setSelectedKeys((keys) => keys.filter((key) => !decidedIds.some((id) => key.startsWith(`${id} `))));
    for (const id of decidedIds) if (drafts.get(id) === choice.content) drafts.discard(id);
  }

  /** Applies a decision to the selection, or else to the current candidate. `edit` only opens the editor. */
  function decide(decision: ReviewDecision) {
    if (!current) return;
    if (decision === "edit") {
      shouldFocusEditor.current = canEdit;
      if (canEdit) drafts.set(current.id, draft ?? current.content);
    } else if (draft === undefined && guard.accepts(decision)) {
      void submit(selected.length > 0 ? selected : [current], { decision });
    }
  }

  /** Approves the current candidate in place of the similar item at `position`. */
  function supersede(position: number) {
    const item = current?.similar[position];
    if (!current || !item || draft !== undefined || !guard.accepts("supersede")) return;
    if (!item.partial || confirm(t.review.supersedeWhole(item.path)))
      void submit([current], { decision: "approve", supersedes: item.id });
  }

  async function undo() {
    const { ids, content } = await queue.undo();
    const [id] = ids;
    if (id === undefined) return;
    if (content !== undefined && !drafts.has(id)) drafts.set(id, content);
    show(id);
  }

  return {
    queue,
    drafts,
    editor,
    currentId,
    current,
    draft,
    selected,
    isAllSelected,
    canDecide,
    canEdit,
    show,
    move,
    toggle,
    toggleAll: () => select(isAllSelected ? [] : selectable),
    clearSelection: () => select([]),
    submit,
    decide,
    supersede,
    undo,
  };
}
