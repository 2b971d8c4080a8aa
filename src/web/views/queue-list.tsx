import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../words/words.ts";
import type { Candidate } from "./use-queue.ts";

interface Props {
  candidates: readonly Candidate[];
  currentId: string | undefined;
  selected: readonly Candidate[];
  hasDraft(id: string): boolean;
  onOpen(id: string): void;
  /** Left out for someone who may not decide. */
  onToggle?(candidate: Candidate): void;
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
