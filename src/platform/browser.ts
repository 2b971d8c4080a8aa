import { once } from "node:events";
import { createRequire } from "node:module";

/** A launcher that fails exits within this time. A browser that `BROWSER` starts directly keeps running. */
const launchTimeoutMs = 1500;

/** Opens `url` in the program that `BROWSER` names, or else the default browser. Returns false if none opened. */
export async function openInBrowser(url: string): Promise<boolean> {
  const { BROWSER } = process.env;
  if (!BROWSER && !hasDisplay(process.env)) return false;
  // `open` is an ES module. In the CommonJS bundle, an import of it would give the module rather than its default export.
  const { default: open } = createRequire(import.meta.url)("open") as typeof import("open");
  const signal = AbortSignal.timeout(launchTimeoutMs);
  // Neither the launcher nor the signal's timer keeps the process alive while it waits.
  const keepAlive = setTimeout(() => {}, 2 * launchTimeoutMs);
  try {
    const launcher = await open(url, BROWSER ? { app: { name: BROWSER } } : {});
    if (launcher.exitCode === null) await once(launcher, "exit", { signal });
    return launcher.exitCode === 0;
  } catch {
    return signal.aborted;
  } finally {
    clearTimeout(keepAlive);
  }
}

/** False over SSH or in a container. WSL shows the page on its Windows desktop. */
function hasDisplay({ DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME }: NodeJS.ProcessEnv): boolean {
  return ["darwin", "win32"].includes(process.platform) || Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}
