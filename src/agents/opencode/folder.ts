import { join } from "node:path";
import { xdgConfigHome } from "../folders.ts";

export const userFolder = () => join(xdgConfigHome(), "opencode");

export const configNames = ["opencode.jsonc", "opencode.json"];
