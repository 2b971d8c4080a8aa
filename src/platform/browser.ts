import { spawn } from "node:child_process";
import { once } from "node:events";

/** A launcher that fails does so at once, but a browser that is started directly runs on. */
const timeoutMs = 1500;

function launcherOf({ BROWSER, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): string[] {
  if (BROWSER) return [BROWSER];
  if (process.platform === "darwin") return ["open"];
  // `start` would need a shell, which takes a URL's & for its own.
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  return DISPLAY || WAYLAND_DISPLAY ? ["xdg-open"] : [];
}

/** False where there is no browser to open, as over SSH. */
export async function openInBrowser(url: string): Promise<boolean> {
  const [program, ...args] = launcherOf(process.env);
  if (!program) return false;
  const child = spawn(program, [...args, url], { detached: true, stdio: "ignore" });
  const signal = AbortSignal.timeout(timeoutMs);
  const opened = await once(child, "exit", { signal }).then(
    ([status]) => status === 0,
    () => signal.aborted,
  );
  child.unref();
  return opened;
}
