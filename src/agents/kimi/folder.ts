import { folderOf, ownEnvironment } from "../folders.ts";

export const userFolder = (env = ownEnvironment()) => folderOf(env, "KIMI_CODE_HOME", ".kimi-code");
