import { join } from "node:path";
import { applicationFolder, folderOf, inHome, ownEnvironment, xdgConfigHome } from "../folders.ts";
import type { Environment } from "../transcripts/reader.ts";

export const userFolder = (env = ownEnvironment()) => inHome(env, ".cursor");

/** Where the editor keeps its databases. */
export const editorFolder = (env: Environment) => join(applicationFolder("Cursor", env), "User");

/** Where its CLI keeps cli-config.json. These variables are documented for that file alone. */
export function cliFolder(): string {
  const { CURSOR_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  if (CURSOR_CONFIG_DIR) return folderOf({ ...ownEnvironment(), CURSOR_CONFIG_DIR }, "CURSOR_CONFIG_DIR");
  const followsXdg = XDG_CONFIG_HOME && process.platform !== "darwin" && process.platform !== "win32";
  return followsXdg ? join(xdgConfigHome(), "cursor") : userFolder();
}
