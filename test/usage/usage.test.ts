import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

const notes = { "a.md": "Walruses eat clams." };
const setClock = (time) => vi.useFakeTimers({ toFake: ["Date"], now: new Date(time) });
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test("a report sums what was reported, by this machine's days, from metadata alone", async () => {
  vi.stubEnv("TZ", "Asia/Shanghai");
  const box = new Sandbox(notes);
  await box.run("sync");
  const costs = [];
  for (const time of ["2026-06-28T23:59", "2026-06-29T00:01", "2026-07-01T01:00", "2026-07-05T23:59"]) {
    setClock(time);
    costs.push(
      (await box.run("beginTask", { task: `walruses ${"and so on ".repeat(20)}the end` })).memory_prompt_overhead,
    );
  }
  const [{ token_count, bytes }] = costs;
  const [file] = Object.keys(filesUnder(join(box.notes, "usage"))).slice(-1);
  appendFileSync(join(box.notes, "usage", file), '{"id":"torn","at":"2026');
  await box.run("search", { query: "walruses" });
  const search = (await box.run("search", { query: "walruses", phase: "P2" })).memory_prompt_overhead;

  expect(token_count).toBeGreaterThan(0);
  expect(await box.run("usage", { day: "2026-07-01" })).toMatchObject({
    calls: 1,
    total_tokens: token_count,
    total_bytes: bytes,
    tokenizer: "o200k_base",
  });
  expect(await box.run("usage", { period: "week", date: "2026-07-02" })).toMatchObject({
    from: "2026-06-29",
    calls: 4,
    total_tokens: 3 * token_count + search.token_count,
    top_tasks: [{ calls: 3 }, { task: "walruses" }],
  });
  expect((await box.start(["usage", "--month", "2026-06"], { TZ: "Asia/Shanghai" }).finished).json).toMatchObject({
    to: "2026-06-30",
    calls: 2,
    average_tokens: token_count,
  });
  expect(JSON.stringify(filesUnder(join(box.notes, "usage")))).not.toMatch(/clams|the end/);
  await expect(box.run("usage", { day: "01/02/2026" })).rejects.toThrow("ambiguous");
});

test("yesterday's cost is mentioned once, at the day's first begin, unless that is switched off", async () => {
  const box = new Sandbox(notes);
  const beginAt = async (time) => {
    setClock(time);
    return box.run("beginTask", { task: "walruses" });
  };
  const first = await beginAt("2026-07-01T10:00");
  expect(first.usage_report_notice).toBeUndefined();
  expect((await beginAt("2026-07-02T10:00")).usage_report_notice.message).toBe(
    `AMS yesterday: 1 call, ${first.memory_prompt_overhead.report}`,
  );
  expect((await beginAt("2026-07-02T11:00")).usage_report_notice).toBeUndefined();
  expect(await box.run("usage", { disable_report: true })).toMatchObject({ daily_report: false });
  expect((await beginAt("2026-07-03T10:00")).usage_report_notice).toBeUndefined();
  await box.run("usage", { enable_report: true });
  expect((await box.run("usageNotice")).usage_report_notice).toMatchObject({ date: "2026-07-02", calls: 2 });

  box.configure({ usageStats: { enabled: false } });
  await beginAt("2026-07-03T11:00");
  expect(await box.run("usage")).toMatchObject({ enabled: false, calls: 0 });
  box.configure({});
  expect(await box.run("usage")).toMatchObject({ calls: 1 });
});

test("reading an adopted folder is counted, and adds nothing to it", async () => {
  const box = new Sandbox();
  const dir = newFolder();
  box.write(notes, dir);
  await box.run("repoAdd", { name: "docs", dir });
  await box.run("contextPack", { task: "walruses" }, { repository: "docs" });
  expect([filesUnder(dir, null), (await box.run("usage", {}, { repository: "docs" })).calls]).toEqual([notes, 1]);
});
