// `ams doctor`: runs every check in order. The checks themselves are in the `*-checks.ts` files.
import type { Scope } from "../config/scope.ts";
import type { DaemonStatus } from "../daemon-client/status.ts";
import { openIndex } from "../indexing/db/index-file.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { isCorruptionError } from "../platform/sqlite/connection.ts";
import { plural } from "../platform/strings.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { checkAgents, summariseAgents } from "./agent-checks.ts";
import { checkCapture, summariseCapture } from "./capture-checks.ts";
import { CheckRunner, worstStatus } from "./check-runner.ts";
import { checkDaemon, findMemoryStatus, probeDaemon } from "./daemon-checks.ts";
import { checkIndex, checkModel, checkNativeModules, checkSearch, checkVectors } from "./index-checks.ts";
import {
  checkConfiguration,
  checkGit,
  checkReflection,
  checkRepository,
  checkSync,
  usesReflection,
} from "./store-checks.ts";

/** A check runs only if the checks that it depends on have succeeded. */
export async function runDoctor(context: Context) {
  const runner = new CheckRunner();
  const sqliteVersion = await runner.check(
    "native_modules",
    checkNativeModules,
    (version) => `SQLite ${version}, Node ${process.versions.node}`,
  );
  const scope = await runner.check(
    "configuration",
    (report) => checkConfiguration(context, report),
    ({ user }) => `user ${user}`,
  );
  const enabled = scope ? context.settings.config.enabled !== false : null;
  const daemon = scope && (await probeDaemon(context.settings));
  // Where memory is turned off, not even its size is read.
  const canReadMemory = scope && daemon && enabled && sqliteVersion;
  const storeResults = canReadMemory ? await runStoreChecks(runner, context, scope) : undefined;
  const indexResults = canReadMemory ? await runIndexChecks(runner, context, scope, daemon) : undefined;
  const agentConfigs = daemon ? await runAgentChecks(runner, context, daemon) : [];

  const status = worstStatus(runner.findings);
  return {
    status: status !== "error" && enabled === false ? ("disabled" as const) : status,
    passed: status !== "error",
    enabled,
    user: scope?.user ?? null,
    project: scope?.project
      ? { id: scope.project.id ?? null, name: scope.project.name, folder: context.settings.checkout?.folder ?? "" }
      : null,
    repository: scope
      ? { name: scope.repository.name, memory_dir: scope.repository.root, index_dir: scope.repository.indexDir }
      : null,
    ...storeResults,
    ...indexResults,
    ...(daemon && { daemon }),
    agent_mcp_configs: agentConfigs,
    checks: runner.checks,
    findings: runner.findings,
  };
}

async function runStoreChecks(runner: CheckRunner, context: Context, scope: Scope) {
  const store = new MemoryStore(scope, context.settings.home);
  const pending_candidates = await runner.check(
    "repository",
    (report) => checkRepository(store, context, report),
    (count) => `${scope.repository.name}, ${plural(count, "candidate")} to review`,
  );
  const git = await runner.check(
    "git",
    (report) => checkGit(store, report),
    ({ version }) => version ?? "",
  );
  const sync = git?.version
    ? await runner.check(
        "sync",
        (report) => checkSync(store, report),
        ({ state, remote }) => [state.replace("_", " "), remote].filter(Boolean).join(", "),
      )
    : undefined;
  if (usesReflection(context.settings))
    await runner.check(
      "reflection",
      (report) => checkReflection(store, context.settings, report),
      (models) => models.join(", ") || "no model",
    );
  return { pending_candidates, git, sync };
}

async function runIndexChecks(runner: CheckRunner, { settings }: Context, scope: Scope, daemon: DaemonStatus) {
  // The index is opened inside the first check, so that a failure to open it becomes a finding.
  let file: ReturnType<typeof openIndex> | undefined;
  const readContext = () => {
    file ??= openIndex(scope);
    return { db: file.db, scope, settings, notices: [] };
  };
  try {
    const index = await runner.check(
      "index",
      (report) => suggestRebuildIfDamaged(() => checkIndex(readContext(), report)),
      ({ documents, chunks }) => `${plural(documents, "item")}, ${plural(chunks, "chunk")}`,
    );
    if (!index) return {};
    const model = await runner.check(
      "model",
      (report) => checkModel(readContext(), report),
      ({ name }) => name,
    );
    await runner.check(
      "vectors",
      (report) => {
        checkVectors(readContext(), findMemoryStatus(daemon, scope), report);
        return index;
      },
      ({ vector_coverage }) => (model?.name === "off" ? "off" : `${Math.floor(100 * vector_coverage)}% of the chunks`),
    );
    await runner.check(
      "search",
      (report) => suggestRebuildIfDamaged(() => checkSearch(readContext(), report)),
      (didSearch) => (didSearch ? "searched for a note by its own words" : "nothing to search yet"),
    );
    return { documents: index.documents, index, model };
  } finally {
    file?.close();
  }
}

async function suggestRebuildIfDamaged<T>(check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    throw new AmsError("STORAGE_FAILED", `The index is damaged: ${messageOf(error)}`, "ams index --rebuild");
  }
}

/** Checks the path from an agent to the memory: its configuration files, its hooks and the daemon. */
async function runAgentChecks(runner: CheckRunner, { settings }: Context, daemon: DaemonStatus) {
  const { checkout, config } = settings;
  const agentConfigs =
    checkout &&
    (await runner.check(
      "agents",
      (report) => checkAgents(settings, checkout, report),
      (rows) => summariseAgents(rows, settings),
    ));
  await runner.check("capture", (report) => checkCapture(settings, daemon, report), summariseCapture);
  const hasAgents = agentConfigs?.some(({ has_ams_server }) => has_ams_server) === true;
  await runner.check(
    "daemon",
    (report) => checkDaemon(daemon, hasAgents && config.enabled !== false, report),
    ({ running, port }) => (running ? `on port ${port}` : "not running"),
  );
  return agentConfigs ?? [];
}
