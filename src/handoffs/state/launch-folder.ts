import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deliveryFiles } from "../../agents/launch/launcher.ts";
import { listFolder } from "../../platform/fs/paths.ts";

const heartbeatMs = 2000;

export const launchesFolder = (home: string) => join(home, "state", "launches");

/** For `forget`: a launch keeps its hand-off's text until the launch is finished, and a killed launch may never be. */
export function eraseLaunchHandoffs(home: string): void {
  for (const id of listFolder(launchesFolder(home))) new LaunchFolder(home, id).eraseHandoff();
}

/** The files that one `ams run` launch shares with its client, until the launch is finished. */
export class LaunchFolder {
  readonly path: string;
  /** A transcript that holds this label was begun by this launch. */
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

  /** A delivered file is emptied and not removed, because it is the proof of delivery. */
  eraseHandoff(): void {
    if (this.read("waiting") !== undefined) rmSync(join(this.path, deliveryFiles.waiting), { force: true });
    if (this.read("delivered")) this.write({ [deliveryFiles.delivered]: "" });
  }

  /** Touches a file while `work` runs, so that the time of death of a killed launcher is known. */
  async withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
    const beat = () => {
      try {
        this.write({ pulse: "" });
      } catch {} // A full disk must not end the client's chat.
    };
    beat();
    const timer = setInterval(beat, heartbeatMs);
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }

  get aliveUntil(): number {
    return (statSync(join(this.path, "pulse"), { throwIfNoEntry: false })?.mtimeMs ?? 0) + heartbeatMs;
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
