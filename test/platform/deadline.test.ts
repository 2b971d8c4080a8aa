import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { withDeadline } from "../../src/platform/async.ts";

test("a deadline outlives a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const signal = withDeadline(new AbortController().signal, 100);
  await sleep(1);
  runInNewContext("gc")();
  await sleep(150);
  expect(signal.reason).toMatchObject({ name: "TimeoutError" });
});

test("before the deadline, the caller's own reason is kept", () => {
  expect(withDeadline(AbortSignal.abort("stopped"), 100).reason).toBe("stopped");
});
