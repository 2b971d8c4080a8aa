import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { newFolder } from "../support/git.ts";

/** A program's own screen and keyboard, by way of tmux. */
export class Terminal {
  readonly #socket = join(newFolder("tmux"), "socket");

  constructor(
    private readonly folder: string,
    private readonly env: Record<string, string>,
  ) {
    this.#tmux("new-session", "-d", "-x", "140", "-y", "60", "sh");
    onTestFinished(() => void this.#tmux("kill-server"));
  }

  /** Ends whatever ran before. */
  start(command: readonly string[]): void {
    this.#tmux(
      "respawn-pane",
      "-k",
      "-c",
      this.folder,
      "sh",
      "-c",
      '"$@"; echo "[ended]"; sleep 600',
      "sh",
      ...command,
    );
  }

  get screen(): string {
    return this.#tmux("capture-pane", "-p");
  }

  async waitFor(words: string | RegExp): Promise<void> {
    await expect.poll(() => this.screen, { timeout: 120_000, interval: 300 }).toMatch(words);
    await pause(1500);
  }

  /** Keys that come too fast are taken for pasted text. */
  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      this.#tmux("send-keys", key);
      await pause(1000);
    }
  }

  async type(line: string): Promise<void> {
    // A client that is still starting may drop keys.
    for (let tries = 0; tries < 3 && (tries === 0 || !this.screen.includes(line.slice(-12))); tries++) {
      this.#tmux("send-keys", "-l", line);
      for (let waits = 0; waits < 60 && !this.screen.includes(line.slice(-12)); waits++) await pause(300);
    }
    await this.waitFor(line.slice(-12));
  }

  async enter(line: string): Promise<void> {
    await this.type(line);
    await this.press("Enter");
  }

  #tmux(...args: string[]): string {
    const { PATH, LANG } = process.env;
    const options = {
      cwd: this.folder,
      env: { PATH, LANG, SHELL: "/bin/bash", ...this.env },
      encoding: "utf8",
    } as const;
    return execFileSync("tmux", ["-u", "-S", this.#socket, ...args], options);
  }
}
