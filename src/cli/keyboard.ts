import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { decodeText } from "../text/encoding.ts";
import { ask } from "./caller.ts";

/** Long enough for the terminal to hand over what it has kept. */
const discardMs = 30;

/** Drops the keys that were pressed while the last one was carried out, so that none decides what is still unseen. */
export async function discardKeys(): Promise<void> {
  const { stdin } = process;
  const drop = () => {};
  stdin.setRawMode(true).on("data", drop).resume();
  await setTimeout(discardMs);
  await setImmediate(); // on a busy machine, the timer may be due before the input is read
  stdin.off("data", drop).pause().setRawMode(false);
}

/** Waits for one of `keys`. Ctrl-C, Ctrl-D, Escape and the end of input give `q`. A key that repeats counts once. */
export async function readKey(prompt: string, keys: string): Promise<string> {
  for (;;) {
    const typed = [...(await readBurst(prompt))];
    // Anything else among them means a word or a paste, which decides nothing.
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
