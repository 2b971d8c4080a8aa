import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, type Failure, type OutputOf, toFailure } from "../api.ts";
import { Shell } from "../shell/context.ts";
import { useAnswer } from "../use-answer.ts";

export type Candidate = OutputOf<"review">["candidates"][number];
export type Verdict = Candidate["recommended_decision"];

export interface Ruling {
  readonly decision: Verdict;
  readonly content?: string;
  readonly supersedes?: string;
}

/** One key's worth of this page's own decisions. Each is named by its candidate and its time. */
interface Step extends Ruling {
  readonly decisions: readonly { readonly id: string; readonly at: string }[];
}

/** An undo that fails with one of these would take back someone else's work, and will never succeed. */
const overtaken = ["ALREADY_DECIDED", "CANDIDATE_CHANGED", "NOT_FOUND"];

/** The queue, and the decisions on it. It is read again only after one, so it never shifts under a reader's hand. */
export function useQueue() {
  const { setPending } = useContext(Shell);
  const answer = useAnswer(() => call("review", {}), null);
  /** The last that was read stays in view while the daemon is away. */
  const read = useRef(answer.data);
  read.current = answer.data ?? read.current;
  /** Hidden at once, since reading the queue again takes longer than a person does. */
  const [decided, setDecided] = useState<readonly string[]>([]);
  const [steps, setSteps] = useState<readonly Step[]>([]);
  const [outcome, setOutcome] = useState<{ last?: Step | "undone"; failure?: Failure }>({});
  const [isBusy, setBusy] = useState(false);
  const isWorking = useRef(false);

  const isFresh = !answer.isLoading && answer.data !== undefined;
  useLayoutEffect(() => {
    if (isFresh) setDecided([]);
  }, [isFresh]);

  const data = read.current;
  const listed = data?.candidates ?? [];
  const candidates = listed.filter(({ id }) => !decided.includes(id));
  const pending = data && data.pending - (listed.length - candidates.length);
  useEffect(() => {
    if (pending !== undefined) setPending(pending);
  }, [pending]);

  /** A press that comes while another is being carried out does nothing. */
  async function exclusively(work: () => Promise<void>): Promise<void> {
    if (isWorking.current) return;
    isWorking.current = true;
    setBusy(true);
    setOutcome({});
    await work().catch((thrown) => setOutcome({ failure: toFailure(thrown) }));
    isWorking.current = false;
    setBusy(false);
    answer.reload();
  }

  /** In order, up to the first that fails. Gives the ids of those that this call decided. */
  async function decide(chosen: readonly Candidate[], ruling: Ruling): Promise<string[]> {
    const decisions: Step["decisions"][number][] = [];
    await exclusively(async () => {
      for (const { id, hash } of chosen) {
        // The hash makes it a decision on the text that was shown, and on no other.
        const { at, repeated } = await call("approve", { id, hash, ...ruling });
        // A decision that had been made elsewhere is not this page's to report or take back.
        if (!repeated) decisions.push({ id, at });
      }
    });
    const ids = decisions.map(({ id }) => id);
    if (ids.length === 0) return ids;
    const step = { ...ruling, decisions };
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
    let left = step.decisions;
    await exclusively(async () => {
      let refusal: Failure | undefined;
      for (const decision of step.decisions) {
        try {
          ids.push((await call("reopen", decision)).id);
        } catch (thrown) {
          refusal = toFailure(thrown);
          if (!overtaken.includes(refusal.code)) break;
        }
        left = left.slice(1);
      }
      if (refusal) throw refusal;
    });
    const rest = left.length > 0 ? [{ ...step, decisions: left }] : [];
    setSteps((before) => before.flatMap((one) => (one === step ? rest : one)));
    setDecided((before) => before.filter((id) => !ids.includes(id)));
    if (ids.length > 0) setOutcome((before) => ({ ...before, last: "undone" }));
    return { ids, content: step.content };
  }

  return { answer, data, isFresh, candidates, pending, isBusy, canUndo: steps.length > 0, ...outcome, decide, undo };
}
