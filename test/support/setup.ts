import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";
import { agentVariables } from "../../src/config/environment.ts";

// Each test file gets a home and a temporary folder of its own, so none can touch the developer's.
const scratch = mkdtempSync(join(tmpdir(), "ams-test-"));
for (const name of Object.keys(process.env))
  if (
    /^(AMS_(?!CLIENT_SAMPLES$)|FORCE_COLOR|GIT_(?!SSL|EXEC)|XDG_CONFIG_HOME|AI_AGENT|CLAUDECODE|CODEX_|COPILOT_CLI|CURSOR_|GEMINI_CLI|OPENCODE)/.test(
      name,
    )
  )
    delete process.env[name];
for (const name of agentVariables) delete process.env[name];
Object.assign(process.env, { HOME: scratch, USERPROFILE: scratch, AMS_HOME: join(scratch, ".ams"), TMPDIR: scratch });
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

// The default seed keeps runs repeatable. For new cases, run `SEED=$RANDOM RUNS=1000 npm test`. A property that fails
// prints its seed.
const { SEED = 20_260_101, RUNS = 200 } = process.env;
fc.configureGlobal({ seed: Number(SEED), numRuns: Number(RUNS) });
