import { join } from "node:path";
import { folderOf, ownEnvironment } from "../folders.ts";

export const userFolder = (env = ownEnvironment()) => folderOf(env, "CLAUDE_CONFIG_DIR", ".claude");

/** Beside that folder, unless it has been moved: then inside. */
export const userServersFile = () => join(folderOf(ownEnvironment(), "CLAUDE_CONFIG_DIR"), ".claude.json");
