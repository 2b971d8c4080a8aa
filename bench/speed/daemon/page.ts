import type { Page } from "playwright-core";
import { loopback } from "../../../src/daemon-client/request.ts";
import { launchBrowser } from "../../support/browser.ts";
import { latencyPercentiles, type Measurement } from "../../support/measurement.ts";
import { fillSearchableMemory, type SpeedContext } from "../setup.ts";
import { timeCall } from "../timing.ts";
import { BenchDaemon } from "./bench-daemon.ts";

const warmUpQueries = 3;
const typedKeys = 12;

/** This script runs in the page. It times from the next key press to the frame after the one that drew its results. */
const timeNextKey = `void (window.keyToResults = new Promise((resolve, reject) => {
  addEventListener("keydown", ({ timeStamp, target }) => {
    const observer = new MutationObserver(() => {
      const failure = document.querySelector("[role=alert]");
      if (failure) reject(new Error(failure.textContent));
      if (document.querySelector("[aria-busy=false] > [data-query]")?.dataset.query !== target.value.trim()) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  }, { once: true });
}))`;

/** Types the end of a query one key at a time, and returns the latency of each key. */
async function timeTyping(page: Page, query: string): Promise<number[]> {
  const keys = /[!-~][ -~]*$/.exec(query.slice(-typedKeys))?.[0] ?? "";
  await page.getByRole("searchbox").fill(query.slice(0, query.length - keys.length));
  await page.locator("[aria-busy=false]").waitFor();
  const times: number[] = [];
  for (const key of keys) {
    await page.evaluate(timeNextKey);
    await page.keyboard.type(key);
    times.push(await page.evaluate<number>("window.keyToResults"));
  }
  return times;
}

export async function measurePage(context: SpeedContext): Promise<Measurement> {
  const { chunks, nextQuery } = await fillSearchableMemory(context);
  return BenchDaemon.use(context, async ({ port }) => {
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      const open_ms = await timeCall(async () => {
        await page.goto(`http://${loopback}:${port}/web`);
        await page.locator(".hit").first().waitFor();
      });
      const times: number[] = [];
      for (let round = -warmUpQueries; times.length < context.sizes.queries; round++) {
        context.signal?.throwIfAborted();
        const typed = await timeTyping(page, nextQuery().trim());
        if (round >= 0) times.push(...typed);
      }
      const { p50_ms, p95_ms } = latencyPercentiles(times);
      return {
        figures: { chunks, open_ms, "key_to_results.p50_ms": p50_ms, "key_to_results.p95_ms": p95_ms },
        notes: ["The page is timed in Chromium, from a key press to the frame that shows its hybrid search."],
      };
    } finally {
      await browser.close();
    }
  });
}
