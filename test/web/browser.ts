import { once } from "node:events";
import { createServer } from "node:http";
import type { Browser } from "playwright-core";
import { afterAll, test as anyTest, expect, onTestFinished } from "vitest";
import { findBrowser, launchBrowser, missingBrowser } from "../../bench/support/browser.ts";
import { eventually } from "../support/daemon.ts";

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

export function test(name, run) {
  anyTest(name, ({ skip }) => {
    skip(!findBrowser(), `${missingBrowser.message} ${missingBrowser.fix}`);
    return run();
  });
}

/** Opens a tab with its own storage. An uncaught error in the page fails the test. */
export async function newTab(options = {}) {
  launched ??= launchBrowser();
  const context = await (await launched).newContext({ locale: "en-US", ...options });
  // As with the tests' own limit, this only catches a hang.
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  const thrown = [];
  page.on("pageerror", (error) => thrown.push(error.message));
  onTestFinished(async () => {
    await context.close();
    expect(thrown).toEqual([]);
  });
  return page;
}

/** Opens the page at the address that `ams web` prints in `cwd`. */
export async function openPage(box, fragment = "", { cwd = box.home, ...options } = {}) {
  const [{ json }, page] = await Promise.all([box.in(cwd, "web", "--no-open"), newTab(options)]);
  await page.goto(json.url + fragment);
  return page;
}

export function expectTexts(locator, texts) {
  return eventually(async () => expect(await locator.allTextContents()).toEqual(texts));
}

/** Starts another site on its own loopback port, which records every request. */
export async function startOtherSite(html = "") {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.setHeader("content-type", "text/html").end(html);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
