import { join } from "node:path";
import { uniq } from "es-toolkit";
import { folderOf, ownEnvironment, xdgConfigHome } from "../folders.ts";

export const userFolder = (env = ownEnvironment()) => folderOf(env, "CLAUDE_CONFIG_DIR", ".claude");

/** Some versions kept their chats under `~/.config`. */
export const chatFolders = (env = ownEnvironment()) =>
  uniq([userFolder(env), ...(env.CLAUDE_CONFIG_DIR ? [] : [join(xdgConfigHome(env), "claude")])]).map((folder) =>
    join(folder, "projects"),
  );

/** Beside that folder, unless it has been moved: then inside. */
export const userServersFile = () => join(folderOf(ownEnvironment(), "CLAUDE_CONFIG_DIR"), ".claude.json");
