import { readFileSync } from "node:fs";
import type { HookDialect } from "../hook-dialect.ts";
import { hookCommand } from "./hook-command.ts";

/**
 * Whether the client also runs this hook from the user's own file. Of the two, that one acts: it needs no trust in the
 * project. The file itself is asked, so a client that was started with another settings folder loses nothing.
 */
export function runsAtUserLevel(home: string, dialect: HookDialect, event: string): boolean {
  const { agent, files, windowsShell = "powershell" } = dialect;
  const command = JSON.stringify(hookCommand({ home, agent, event, level: "user", windowsShell }));
  try {
    return files !== undefined && readFileSync(files.user(), "utf8").includes(command);
  } catch {
    return false;
  }
}
