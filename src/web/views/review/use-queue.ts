import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, callApi, type OutputOf, toApiError } from "../../api.ts";
import { useAppContext } from "../../hooks/use-app-context.ts";
import { useRequest } from "../../hooks/use-request.ts";

export type ListedCandidate = OutputOf<"review">["candidates"][number];
export type ReviewDecision = ListedCandidate["recommended_decision"];

export interface ReviewChoice {
  readonly decision: ReviewDecision;
  readonly content?: string;
  readonly supersedes?: string;
}

/** The decisions that one key press made. A decision is identified by its candidate and its time. */
interface UndoStep extends ReviewChoice {
  readonly decisions: readonly { readonly id: string; readonly at: string }[];
}

/** An undo that fails with one of these codes would take back someone else's work, so it is not retried. */
const permanentUndoErrors = ["ALREADY_DECIDED", "CANDIDATE_CHANGED", "NOT_FOUND"];

/**
 * Loads the review queue, and makes and undoes decisions. The queue is reloaded only after a decision, so it never
 * shifts while the user is reading.
 */
export function useQueue() {
  const { setPending } = useAppContext();
  const request = useRequest(() => callApi("review", {}), null);
  /** The last queue that loaded stays on screen while the daemon is unreachable. */
  const lastLoaded = useRef(request.data);
  lastLoaded.current = request.data ?? lastLoaded.current;
  /** Decided candidates are hidden at once, because the user moves on faster than the queue reloads. */
  const [decided, setDecided] = useState<readonly string[]>([]);
  const [steps, setSteps] = useState<readonly UndoStep[]>([]);
  const [outcome, setOutcome] = useState<{ last?: UndoStep | "undone"; error?: ApiError }>({});
  const [isBusy, setBusy] = useState(false);
  const isWorking = useRef(false);

  const isFresh = !request.isLoading && request.data !== undefined;
  useLayoutEffect(() => {
    if (isFresh) setDecided([]);
  }, [isFresh]);

  const data = lastLoaded.current;
  const listed = data?.candidates ?? [];
  const candidates = listed.filter(({ id }) => !decided.includes(id));
  const pending = data && data.pending - (listed.length - candidates.length);
  useEffect(() => {
    if (pending !== undefined) setPending(pending);
  }, [pending]);

  /** Runs `work` and then reloads the queue. A call that comes while another is running does nothing. */
  async function runExclusively(work: () => Promise<void>): Promise<void> {
    if (isWorking.current) return;
    isWorking.current = true;
    setBusy(true);
    setOutcome({});
    await work().catch((thrown) => setOutcome({ error: toApiError(thrown) }));
    isWorking.current = false;
    setBusy(false);
    request.reload();
  }

  /** Decides the candidates in order, and stops at the first error. Returns the ids that this call decided. */
  async function decide(targets: readonly ListedCandidate[], choice: ReviewChoice): Promise<string[]> {
    const decisions: UndoStep["decisions"][number][] = [];
    await runExclusively(async () => {
      for (const { id, hash } of targets) {
        // With the hash, the server refuses the decision if the text has changed since it was shown.
        const { at, repeated } = await callApi("approve", { id, hash, ...choice });
        // If the decision had already been made elsewhere, this page must not report or undo it.
        if (!repeated) decisions.push({ id, at });
      }
    });
    const ids = decisions.map(({ id }) => id);
    if (ids.length === 0) return ids;
    const step = { ...choice, decisions };
    setDecided((before) => [...before, ...ids]);
    setSteps((before) => [...before, step]);
    setOutcome((before) => ({ ...before, last: step }));
    return ids;
  }

  /**
   * Undoes the last step's decisions. Returns the ids that are back in the queue, and the text if the step was an edit.
   */
  async function undo(): Promise<{ ids: string[]; content?: string }> {
    const step = steps.at(-1);
    const ids: string[] = [];
    if (!step) return { ids };
    let remaining = step.decisions;
    await runExclusively(async () => {
      let lastError: ApiError | undefined;
      for (const decision of step.decisions) {
        try {
          ids.push((await callApi("reopen", decision)).id);
        } catch (thrown) {
          lastError = toApiError(thrown);
          if (!permanentUndoErrors.includes(lastError.code)) break;
        }
        remaining = remaining.slice(1);
      }
      if (lastError) throw lastError;
    });
    const rest = remaining.length > 0 ? [{ ...step, decisions: remaining }] : [];
    setSteps((before) => before.flatMap((other) => (other === step ? rest : other)));
    setDecided((before) => before.filter((id) => !ids.includes(id)));
    if (ids.length > 0) setOutcome((before) => ({ ...before, last: "undone" }));
    return { ids, content: step.content };
  }

  const canUndo = steps.length > 0;
  return { request, data, isFresh, candidates, pending, isBusy, canUndo, ...outcome, decide, undo };
}
