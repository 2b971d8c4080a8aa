// Saves V8's bytecode for the CLI's bundle. V8 compiles a function at its first call, and loading bytecode costs
// by its size, so this rehearses the commands that must start fastest and keeps only what they needed.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const { outputFiles } = await build({ entryPoints: ["src/cli/bytecode.ts"], format: "esm", write: false });
const { bytecodeFileOf, compileBundle } = await import(
  `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
);

const bundle = resolve("dist/cli.cjs");
const script = compileBundle(bundle);
const home = mkdtempSync(join(tmpdir(), "ams-build-"));
const notes = join(home, "repositories", "default", "users", "build", "memory");
mkdirSync(notes, { recursive: true });
writeFileSync(join(notes, "a.md"), `# Queue\n\n${"A failed job is retried. ".repeat(20)}See [[b]].\n`);
writeFileSync(join(notes, "b.md"), "# Jobs\n\nEach job has an id.\n");
Object.assign(process.env, { AMS_HOME: home, AMS_USER: "build", AMS_MODEL: "off" });
process.chdir(home);

const commands = ["search failed jobs --json", "search failed jobs --text", "search retried --phase P2 --json"];
process.on("beforeExit", () => {
  const command = commands.shift();
  if (command) {
    process.argv.splice(2, Number.POSITIVE_INFINITY, ...command.split(" "));
    setImmediate(() => script.runInThisContext()(createRequire(bundle), bundle));
    return;
  }
  writeFileSync(bytecodeFileOf(bundle), script.createCachedData());
  process.chdir(tmpdir());
  rmSync(home, { recursive: true, force: true });
  // A rehearsal that fails, say for want of SQLite, only leaves more to compile later.
  process.exit(0);
});
