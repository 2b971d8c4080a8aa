import { useLayoutEffect, useRef } from "preact/hooks";
import type { ListedCandidate } from "./use-queue.ts";

/** This is the usual limit for a double click, and too short a time to read anything. */
const doublePressMs = 500;

/**
 * Ignores a key press or click that was meant for what was on screen a moment ago: the second half of a double press,
 * or a press just after the candidate's text or its similar items changed.
 */
export function usePressGuard(candidate: ListedCandidate | undefined) {
  const { id, hash } = candidate ?? {};
  const similar = candidate?.similar.map((item) => item.id).join();
  const previous = useRef({ id, hash, similar });
  /** When each action was last blocked. The key `any` blocks all actions. */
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
    /** An ignored press restarts the block, so a key that is held down or hammered decides only once. */
    accepts(action: string): boolean {
      const isBlocked = [action, "any"].some(
        (name) => performance.now() - (blockedAt.get(name) ?? -doublePressMs) < doublePressMs,
      );
      lastAction.current = action;
      block(action);
      return !isBlocked;
    },
    /** Lifts every block. Call this when the user moves to a candidate themselves. */
    reset(): void {
      lastAction.current = undefined;
      blockedAt.clear();
    },
  };
}
