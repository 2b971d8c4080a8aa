import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decodeText } from "../text/decode.ts";
import { ask } from "./caller.ts";

/** Waits for one of `keys`. Ctrl-C, Ctrl-D, Escape and the end of input give `q`. */
export function readKey(prompt: string, keys: string): Promise<string> {
  const { stdin } = process;
  return new Promise((resolve) => {
    function finish(key: string): void {
      stdin.off("data", onData).off("end", onEnd).pause().setRawMode(false);
      resolve(key);
    }
    const onEnd = () => finish("q");
    // What arrives as a burst was pasted, or typed before the question was shown, and decides nothing.
    function onData(data: Buffer): void {
      const key = data.toString().toLowerCase();
      if (["\x03", "\x04", "\x1b"].includes(key)) finish("q");
      else if (key.length === 1 && keys.includes(key)) finish(key);
    }
    stdin.setRawMode(true).on("data", onData).on("end", onEnd).resume();
    process.stdout.write(prompt);
  });
}

/** One line is edited in place, and more in the user's editor. Undefined if they gave up. */
export async function editText(text: string): Promise<string | undefined> {
  if (!text.includes("\n")) return (await ask("  › ", text))?.trim() || undefined;
  const folder = mkdtempSync(join(tmpdir(), "ams-edit-"));
  try {
    const file = join(folder, "candidate.md");
    writeFileSync(file, `${text}\n`);
    const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
    // Through a shell, as git does it: the variable may hold flags.
    const { status } = spawnSync(`${editor} "${file}"`, { shell: true, stdio: "inherit" });
    return status === 0 ? decodeText(readFileSync(file)).text.trim() || undefined : undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
