import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, callApi, type OutputOf, toApiError } from "../../api.ts";
import { AppContext } from "../../hooks/use-app-context.ts";
import { useRequest } from "../../hooks/use-request.ts";

export type QueuedCandidate = OutputOf<"review">["candidates"][number];
export type ReviewDecision = QueuedCandidate["recommended_decision"];

export interface ReviewChoice {
  readonly decision: ReviewDecision;
  readonly content?: string;
  readonly supersedes?: string;
}

/** One key's worth of this page's own decisions. Each is named by its candidate and its time. */
interface UndoStep extends ReviewChoice {
  readonly decisions: readonly { readonly id: string; readonly at: string }[];
}

/** An undo that fails with one of these would take back someone else's work, and will never succeed. */
const permanentUndoErrors = ["ALREADY_DECIDED", "CANDIDATE_CHANGED", "NOT_FOUND"];

/** The queue, and the decisions on it. It is read again only after one, so it never shifts under a reader's hand. */
export function useQueue() {
  const { setPending } = useContext(AppContext);
  const request = useRequest(() => callApi("review", {}), null);
  /** The last that was read stays in view while the daemon is away. */
  const lastLoaded = useRef(request.data);
  lastLoaded.current = request.data ?? lastLoaded.current;
  /** Hidden at once, since reading the queue again takes longer than a person does. */
  const [decided, setDecided] = useState<readonly string[]>([]);
  const [steps, setSteps] = useState<readonly UndoStep[]>([]);
  const [outcome, setOutcome] = useState<{ last?: UndoStep | "undone"; failure?: ApiError }>({});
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

  /** A press that comes while another is being carried out does nothing. */
  async function runExclusively(work: () => Promise<void>): Promise<void> {
    if (isWorking.current) return;
    isWorking.current = true;
    setBusy(true);
    setOutcome({});
    await work().catch((thrown) => setOutcome({ failure: toApiError(thrown) }));
    isWorking.current = false;
    setBusy(false);
    request.reload();
  }

  /** In order, up to the first that fails. Gives the ids of those that this call decided. */
  async function decide(targets: readonly QueuedCandidate[], choice: ReviewChoice): Promise<string[]> {
    const decisions: UndoStep["decisions"][number][] = [];
    await runExclusively(async () => {
      for (const { id, hash } of targets) {
        // The hash makes it a decision on the text that was shown, and on no other.
        const { at, repeated } = await callApi("approve", { id, hash, ...choice });
        // A decision that had been made elsewhere is not this page's to report or take back.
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

  /** Takes back what still stands of the last step. Gives the ids that are in the queue again, and an edit's text. */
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

  return {
    answer: request,
    data,
    isFresh,
    candidates,
    pending,
    isBusy,
    canUndo: steps.length > 0,
    ...outcome,
    decide,
    undo,
  };
}
