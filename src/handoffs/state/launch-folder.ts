import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deliveryFiles } from "../../agents/launch/launcher.ts";
import { listFolder } from "../../platform/fs/paths.ts";

const pulseMs = 2000;

export const launchesFolder = (home: string) => join(home, "state", "launches");

/** A launch keeps its hand-off's text until it is settled, which for one that was killed may be never. */
export function eraseLaunchHandoffs(home: string): void {
  for (const id of listFolder(launchesFolder(home))) new LaunchFolder(home, id).eraseHandoff();
}

/** What one launch shares with its client, until it is settled. */
export class LaunchFolder {
  readonly path: string;
  /** Lets a transcript show which launch began it. */
  readonly label: string;

  constructor(home: string, id: string) {
    this.path = join(launchesFolder(home), id);
    this.label = `<ams-context>run ${id}</ams-context>`;
  }

  write(files: Readonly<Record<string, string>>): void {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true, mode: 0o700 });
      writeFileSync(join(this.path, name), text);
    }
  }

  read(name: keyof typeof deliveryFiles): string | undefined {
    const path = join(this.path, deliveryFiles[name]);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  /** A delivered one is left empty, as the proof that it arrived. */
  eraseHandoff(): void {
    if (this.read("waiting") !== undefined) rmSync(join(this.path, deliveryFiles.waiting), { force: true });
    if (this.read("delivered")) this.write({ [deliveryFiles.delivered]: "" });
  }

  /** So that it is known until when a launcher lived, if it is killed. */
  async withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
    const beat = () => {
      try {
        this.write({ pulse: "" });
      } catch {} // a full disk must not end the client's chat
    };
    beat();
    const timer = setInterval(beat, pulseMs);
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }

  get aliveUntil(): number {
    return (statSync(join(this.path, "pulse"), { throwIfNoEntry: false })?.mtimeMs ?? 0) + pulseMs;
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
