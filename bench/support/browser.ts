import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import type { Browser, BrowserType } from "playwright-core";
import { AmsError } from "../../src/platform/errors.ts";

const programs = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const macOsChrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
/** These flags stop Chromium from contacting Google when it starts. */
const offlineFlags = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const missingBrowser = {
  message: "No Chromium was found, or playwright-core is not installed.",
  fix: "In a clone of AMS, run `npm ci`, and install Chromium or name it in CHROMIUM_PATH.",
};

/** Playwright is a development dependency, so an installed AMS does not have it. */
function loadPlaywright(): BrowserType | undefined {
  try {
    return createRequire(import.meta.url)("playwright-core").chromium;
  } catch {
    return undefined;
  }
}

/** Returns the path of a Chromium that the page's tests and benchmark can drive. */
export function findBrowser(): string | undefined {
  const driver = loadPlaywright();
  if (!driver) return undefined;
  const { CHROMIUM_PATH, PATH = "" } = process.env;
  const onPath = programs.flatMap((program) => PATH.split(delimiter).map((folder) => join(folder, program)));
  return (CHROMIUM_PATH ? [CHROMIUM_PATH] : [...onPath, macOsChrome, driver.executablePath()]).find(existsSync);
}

export function launchBrowser(): Promise<Browser> {
  const driver = loadPlaywright();
  const executablePath = findBrowser();
  if (!driver || !executablePath) throw new AmsError("NOT_FOUND", missingBrowser.message, missingBrowser.fix);
  return driver.launch({ executablePath, args: offlineFlags });
}
