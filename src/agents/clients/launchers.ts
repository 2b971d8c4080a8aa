// The clients that `ams run` can start. Keep `launchableClientNames` in names.ts in the same order.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { AmsError } from "../../platform/errors.ts";
import type { Launcher } from "../launch/launcher.ts";
import { claudeLauncher } from "./claude/launch.ts";
import { codexLauncher } from "./codex/launch.ts";
import { cursorLauncher } from "./cursor/launch.ts";
import { geminiLauncher } from "./gemini/launch.ts";
import { kimiLauncher } from "./kimi/launch.ts";
import { opencodeLauncher } from "./opencode/launch.ts";

export const launchers: readonly Launcher[] = [
  claudeLauncher,
  codexLauncher,
  opencodeLauncher,
  geminiLauncher,
  cursorLauncher,
  kimiLauncher,
];

/** Also accepts product names such as `kimi-code`, `gemini-cli` and `cursor-agent`. */
export function getLauncher(name: string): Launcher {
  const launcher = launchers.find(({ agent }) => agent === name.replace(/-(code|cli|agent)$/, ""));
  if (launcher) return launcher;
  const fix = `Name one of ${launchers.map(({ agent }) => agent).join(", ")}, and put its own arguments after it.`;
  throw new AmsError("INVALID_INPUT", `AMS cannot run a client named ${JSON.stringify(name)}.`, fix);
}

/** Relative folders on the PATH are left out, since they would let a checkout supply the program. */
export function findProgram({ programs }: Launcher): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const extension = process.platform === "win32" ? ".exe" : "";
  return programs.flatMap((name) => folders.map((folder) => join(folder, name + extension))).find(isExecutable);
}

export function requireProgram(launcher: Launcher): string {
  const program = findProgram(launcher);
  if (program) return program;
  const message = `${launcher.title} is not installed: there is no ${launcher.programs.join(" or ")} on the PATH.`;
  throw new AmsError("NOT_FOUND", message, "Install it, or run one that `ams show --json` lists.");
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
