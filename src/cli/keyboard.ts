import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { decodeText } from "../text/encoding.ts";
import { ask } from "./caller.ts";

/** The terminal delivers its buffered keys within this time. */
const discardMs = 30;

/** Drops the keys that were pressed during the last decision, so that they cannot decide a candidate that is still unseen. */
export async function discardKeys(): Promise<void> {
  const { stdin } = process;
  const drop = () => {};
  stdin.setRawMode(true).on("data", drop).resume();
  await setTimeout(discardMs);
  await setImmediate(); // On a busy machine, the timer may fire before the input is read.
  stdin.off("data", drop).pause().setRawMode(false);
}

/** Waits for one of `keys`. Ctrl-C, Ctrl-D, Escape and the end of input give `q`. A key that repeats counts once. */
export async function readKey(prompt: string, keys: string): Promise<string> {
  for (;;) {
    const typed = [...(await readBurst(prompt))];
    // Several different keys at once are a typed word or a paste, which must decide nothing.
    if (typed.every((key) => key === typed[0] && `${keys}q`.includes(key))) return typed[0] ?? "q";
  }
}

function readBurst(prompt: string): Promise<string> {
  const { stdin } = process;
  return new Promise((resolve) => {
    function onData(data: Buffer | string = "q"): void {
      const typed = data.toString().toLowerCase().trim();
      if (typed === "") return;
      stdin.off("data", onData).off("end", onData).pause().setRawMode(false);
      resolve(["\x03", "\x04", "\x1b"].includes(typed) ? "q" : typed.replace(/\s/g, ""));
    }
    stdin.setRawMode(true).on("data", onData).on("end", onData).resume();
    process.stdout.write(prompt);
  });
}

/** Lets the user edit one line in place, or longer text in their editor. Returns undefined if they gave up. */
export async function editText(text: string): Promise<string | undefined> {
  return text.includes("\n") ? editInEditor(text) : (await ask("  › ", text))?.trim() || undefined;
}

/** Returns undefined if the editor failed or the text was emptied. */
export function editInEditor(text: string): string | undefined {
  const folder = mkdtempSync(join(tmpdir(), "ams-edit-"));
  try {
    const file = join(folder, "note.md");
    writeFileSync(file, `${text}\n`);
    const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
    // The variable may hold flags, so the editor is started through a shell, as git does.
    const { status } = spawnSync(`${editor} "${file}"`, { shell: true, stdio: "inherit" });
    return status === 0 ? decodeText(readFileSync(file)).text.trim() || undefined : undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
