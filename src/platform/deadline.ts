/** Aborts with `signal`, or after `ms`. Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds. */
export function withDeadline(signal: AbortSignal | undefined, ms: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new DOMException("The time is up.", "TimeoutError")), ms).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}
