import { folderOf, ownEnvironment } from "../folders.ts";

export const userFolder = (env = ownEnvironment()) => folderOf(env, "CODEX_HOME", ".codex");
