import { useLayoutEffect, useRef } from "preact/hooks";
import type { QueuedCandidate } from "./use-queue.ts";

/** The usual length of a double click, and too short to read anything in. */
const doublePressMs = 500;

/**
 * Tells a press that was meant for what is shown from one that was meant for what was there a moment ago: the second
 * half of a double press, or a press just after the candidate's text or its similar items changed.
 */
export function usePressGuard(candidate: QueuedCandidate | undefined) {
  const { id, hash } = candidate ?? {};
  const similar = candidate?.similar.map((item) => item.id).join();
  const previous = useRef({ id, hash, similar });
  /** By action, or `any`, the time from which presses of it have been ignored. */
  const blockedAt = useRef(new Map<string, number>()).current;
  const lastAction = useRef<string | undefined>(undefined);
  const block = (action: string | undefined) => action && blockedAt.set(action, performance.now());

  useLayoutEffect(() => {
    if (id !== previous.current.id) block(lastAction.current);
    else if (hash !== previous.current.hash) block("any");
    else if (similar !== previous.current.similar) block("supersede");
    previous.current = { id, hash, similar };
  }, [id, hash, similar]);

  return {
    /** An ignored press counts as a press, so a key that is held or hammered decides only once. */
    accepts(action: string): boolean {
      const isBlocked = [action, "any"].some(
        (name) => performance.now() - (blockedAt.get(name) ?? -doublePressMs) < doublePressMs,
      );
      lastAction.current = action;
      block(action);
      return !isBlocked;
    },
    /** For when the person has chosen what to look at. */
    reset(): void {
      lastAction.current = undefined;
      blockedAt.clear();
    },
  };
}
