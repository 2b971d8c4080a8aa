import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { StampedCache } from "../../src/platform/fs/stamp.ts";

test("a cached value lasts only while its files do", async () => {
  const folder = mkdtempSync(join(tmpdir(), "cache-"));
  const [cache, file] = [new StampedCache(), join(folder, "a")];
  let reads = 0;
  const get = () =>
    cache.get(
      "key",
      () => ++reads,
      () => [file],
    );
  for (const change of [
    () => writeFileSync(file, "1"),
    () => writeFileSync(file, "2"),
    () => rmSync(file),
    () => mkdirSync(file),
  ]) {
    const before = reads;
    change();
    await sleep(80);
    expect([get(), get()]).toEqual([before + 1, before + 1]);
  }
});
