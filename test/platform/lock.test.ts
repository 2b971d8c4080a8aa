import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { withLock } from "../../src/platform/sqlite/lock.ts";

const newPath = () => join(mkdtempSync(join(tmpdir(), "lock-")), "a.lock");

test("holders take turns", async () => {
  const path = newPath();
  const events = [];
  const hold = () =>
    withLock(path, {}, async () => {
      events.push("in");
      await sleep(30);
      events.push("out");
    });
  await Promise.all([hold(), hold(), hold()]);
  expect(events.join(" ")).toBe("in out in out in out");
});

test("a caller that times out gets BUSY, and a holder that fails releases the lock", async () => {
  const path = newPath();
  await expect(withLock(path, {}, () => withLock(path, { timeoutMs: 0 }, async () => {}))).rejects.toMatchObject({
    code: "BUSY",
  });
  expect(await withLock(path, { timeoutMs: 0 }, async () => "free")).toBe("free");
});

test("a clock that jumps does not end a wait", async () => {
  const path = newPath();
  onTestFinished(() => vi.useRealTimers());
  const onWait = () => vi.setSystemTime(Date.now() + 86_400_000);
  const holder = withLock(path, {}, () => sleep(100));
  expect(await withLock(path, { timeoutMs: 60_000, onWait }, async () => "held")).toBe("held");
  await holder;
});

test("a damaged lock file still locks", async () => {
  const path = newPath();
  writeFileSync(path, "not a database ".repeat(100));
  expect(await withLock(path, { timeoutMs: 5000 }, async () => "held")).toBe("held");
});
