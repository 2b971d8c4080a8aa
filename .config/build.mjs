// Builds dist/. Start-up is most of a command's time and Node pays for each file it loads, so the CLI
// and the small packages that every command needs become one bundle, with its bytecode beside it.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import loadWabt from "wabt";

const inlined = new Set([
  "commander",
  "es-toolkit",
  "fastest-levenshtein",
  "get-east-asian-width",
  "lru-cache",
  "node-diff3",
  "picocolors",
  "stemmer",
  "zod",
]);
const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !inlined.has(name));
const common = { bundle: true, platform: "node", target: "node20.19", external, logLevel: "warning" };
const secretRules = "@secretlint/secretlint-rule-preset-recommend";

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({ ...common, entryPoints: ["src/cli/launch.ts"], outfile: "dist/ams.cjs" }),
  build({
    ...common,
    entryPoints: { cli: "src/cli/ams.ts", hook: "src/cli/hook.ts" },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    // Every command reads the whole bundle. Names are kept, so that a stack trace can still be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    supported: { "dynamic-import": false }, // a script that comes from bytecode can only require()
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  }),
  build({
    ...common,
    entryPoints: [
      "workers/parse.ts",
      "workers/embed.ts",
      "workers/import.ts",
      "workers/bulk.ts",
      "bench/run.ts",
      "bench/trial.ts",
    ],
    outdir: "dist",
    format: "esm",
    splitting: true,
  }),
  // Each is one file, so that a daemon goes on working while an upgrade replaces the package under it.
  build({
    ...common,
    entryPoints: { server: "src/daemon-server/serve.ts", "workers/engine": "workers/engine.ts" },
    outdir: "dist",
    format: "esm",
  }),
  // Its package asks for a newer Node than its rules need. It is loaded only for a text that may hold a token.
  build({
    ...common,
    entryPoints: { "secret-rules": secretRules },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    minify: true,
    banner: { js: `/*! ${secretRules}\n${readFileSync(`node_modules/${secretRules}/LICENSE`, "utf8")}*/` },
  }),
  build({
    entryPoints: { page: "src/web/main.tsx", index: "src/web/index.html", icon: "src/web/icon.svg" },
    outdir: "dist/web",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    loader: { ".html": "copy", ".svg": "copy" },
    logLevel: "warning",
  }),
]);

const kernel = "src/search/retrievers/vector/sign-scan.wat";
writeFileSync(
  "dist/sign-scan.wasm",
  (await loadWabt()).parseWat(kernel, readFileSync(kernel, "utf8")).toBinary({}).buffer,
);

// One character past ASCII, as in a pattern for Chinese, makes V8 keep the whole bundle at two bytes a character.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync("dist/cli.cjs", readFileSync("dist/cli.cjs", "utf8").replace(/[\u0080-\uffff]/g, escaped));

execFileSync(process.execPath, [".config/save-bytecode.mjs"], { stdio: ["ignore", "ignore", "inherit"] });
