// `npm run docs`
import { writeFileSync } from "node:fs";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { reference } from "./reference.ts";

writeFileSync(packagePath("docs", "reference.md"), reference());
