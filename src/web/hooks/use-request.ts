import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, toApiError } from "../api.ts";

export interface RequestState<Data> {
  /** While a request is loading, this is still the previous request's data. */
  readonly data?: Data;
  readonly error?: ApiError;
  readonly isLoading: boolean;
  reload(): void;
}

/**
 * Calls `send` whenever `input` changes, and every `refreshMs` if that is given. Only one request is in flight at a
 * time, and a waiting request is dropped when a newer one replaces it, so fast typing builds no queue in the daemon.
 */
export function useRequest<Data>(send: () => Promise<Data>, input: unknown, refreshMs?: number): RequestState<Data> {
  const [reloads, setReloads] = useState(0);
  const key = JSON.stringify([input, reloads]);
  const [outcome, setOutcome] = useState<{ key?: string; data?: Data; error?: ApiError }>({});
  const previous = useRef(Promise.resolve());
  const reload = () => setReloads((count) => count + 1);
  const isLoading = outcome.key !== key;

  useLayoutEffect(() => {
    let isCurrent = true;
    previous.current = previous.current.then(async () => {
      if (!isCurrent) return;
      try {
        setOutcome({ key, data: await send() });
      } catch (thrown) {
        setOutcome({ key, error: toApiError(thrown) });
      }
    });
    return () => {
      isCurrent = false;
    };
  }, [key]);

  useEffect(() => {
    if (!refreshMs || isLoading) return undefined;
    const timer = setInterval(() => document.hidden || reload(), refreshMs);
    return () => clearInterval(timer);
  }, [refreshMs, isLoading]);

  return { data: outcome.data, error: outcome.error, isLoading, reload };
}
