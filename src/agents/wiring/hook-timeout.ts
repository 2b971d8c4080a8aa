import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isRecord } from "../../platform/collections.ts";
import { selfAndAncestors } from "../../platform/fs/paths.ts";
import type { HookDialect } from "../hook-dialect.ts";
import { isHookCommand, timeoutSeconds } from "./hook-command.ts";

/** However long a client would wait, a daemon that hangs must not hold an agent up for longer. */
const maxTimeoutMs = 10_000;

/** How long the client lets this hook run. A user may have changed that, so the file that lists the hook is asked. */
export function hookTimeoutMs(
  { agent, files }: HookDialect,
  event: string,
  { workingFolder, isProjectLevel }: { workingFolder: string; isProjectLevel?: boolean },
): number {
  if (!files) return 1000 * timeoutSeconds;
  const inProject = selfAndAncestors(workingFolder).map((folder) => join(folder, files.project));
  for (const path of isProjectLevel ? inProject : [files.user(), ...inProject]) {
    const timeout = timeoutIn(path, ` hook ${agent} ${event} `);
    if (timeout !== undefined) return Math.min(maxTimeoutMs, timeout * files.timeoutUnitMs);
  }
  return 1000 * timeoutSeconds;
}

function timeoutIn(path: string, words: string): number | undefined {
  let found: number | undefined;
  try {
    JSON.parse(withoutComments(readFileSync(path, "utf8").trimStart()), (_key, value) => {
      const { command, timeout } = isRecord(value) ? value : {};
      if (isHookCommand(command) && `${command} `.includes(words) && typeof timeout === "number" && timeout > 0)
        found ??= timeout;
      return value;
    });
  } catch {} // the client cannot have read the hook from this file either
  return found;
}

/** Gemini CLI allows them, and a hook loads no package. */
const withoutComments = (json: string) => json.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, "$1");
