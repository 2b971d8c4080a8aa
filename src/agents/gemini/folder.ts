import { join } from "node:path";
import { folderOf, ownEnvironment } from "../folders.ts";

export const userFolder = (env = ownEnvironment()) => join(folderOf(env, "GEMINI_CLI_HOME"), ".gemini");
