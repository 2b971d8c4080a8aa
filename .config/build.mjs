// Bundles dist/. Start-up is most of a command's time and Node pays for each file it loads, so AMS's
// own modules and the small packages that every command needs are joined into a few chunks.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const inlined = new Set(["commander", "get-east-asian-width", "picocolors", "stemmer", "zod"]);
const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    ams: "src/cli/ams.ts",
    "workers/parse": "workers/parse.ts",
    "workers/embed": "workers/embed.ts",
    "bench/run": "bench/run.ts",
    "bench/trial": "bench/trial.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !inlined.has(name)),
  // Inlined CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
  logLevel: "warning",
});
