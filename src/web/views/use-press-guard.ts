import { useLayoutEffect, useRef } from "preact/hooks";
import type { Candidate } from "./use-queue.ts";

/** The usual length of a double click, and too short to read anything in. */
const unseenMs = 500;

/**
 * Tells a press that was meant for what is shown from one that was meant for what was there a moment ago: the second
 * half of a double press, or a press just after the candidate's text or its similar items changed.
 */
export function usePressGuard(shown: Candidate | undefined) {
  const { id, hash } = shown ?? {};
  const similar = shown?.similar.map((item) => item.id).join();
  const seen = useRef({ id, hash, similar });
  /** By action, or `any`, the time from which presses of it have been ignored. */
  const since = useRef(new Map<string, number>()).current;
  const lastAction = useRef<string | undefined>(undefined);
  const hold = (action: string | undefined) => action && since.set(action, performance.now());

  useLayoutEffect(() => {
    if (id !== seen.current.id) hold(lastAction.current);
    else if (hash !== seen.current.hash) hold("any");
    else if (similar !== seen.current.similar) hold("supersede");
    seen.current = { id, hash, similar };
  }, [id, hash, similar]);

  return {
    /** An ignored press counts as a press, so a key that is held or hammered decides only once. */
    accepts(action: string): boolean {
      const isHeld = [action, "any"].some((one) => performance.now() - (since.get(one) ?? -unseenMs) < unseenMs);
      lastAction.current = action;
      hold(action);
      return !isHeld;
    },
    /** For when the person has chosen what to look at. */
    reset(): void {
      lastAction.current = undefined;
      since.clear();
    },
  };
}
