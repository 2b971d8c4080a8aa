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

/** Each check runs only if what it stands on has passed. */
export async function runDoctor(context: Context) {
  const exam = new CheckRunner();
  const sqlite = await exam.check(
    "native_modules",
    checkNativeModules,
    (version) => `SQLite ${version}, Node ${process.versions.node}`,
  );
  const scope = await exam.check(
    "configuration",
    (report) => checkConfiguration(context, report),
    ({ user }) => `user ${user}`,
  );
  const enabled = scope ? context.settings.config.enabled !== false : null;
  const daemon = scope && (await probeDaemon(context.settings));
  // Where memory is off, not even its size is read.
  const details = scope && daemon && enabled && sqlite ? await examineMemory(exam, context, scope, daemon) : undefined;
  const checkout = scope && context.settings.checkout;
  const agent_mcp_configs =
    checkout &&
    (await exam.check(
      "agents",
      (report) => checkAgents(context.settings, checkout, report),
      (rows) => summariseAgents(rows, context.settings),
    ));
  const hasAgents = enabled === true && agent_mcp_configs?.some(({ has_ams_server }) => has_ams_server) === true;
  if (daemon) await exam.check("capture", (report) => checkCapture(context.settings, daemon, report), summariseCapture);
  if (daemon)
    await exam.check(
      "daemon",
      (report) => checkDaemon(daemon, hasAgents, report),
      ({ running, port }) => (running ? `on port ${port}` : "not running"),
    );
  const status = worstStatus(exam.findings);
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
    ...details,
    ...(daemon && { daemon }),
    agent_mcp_configs: agent_mcp_configs ?? [],
    checks: exam.checks,
    findings: exam.findings,
  };
}

async function examineMemory(exam: CheckRunner, context: Context, scope: Scope, daemon: DaemonStatus) {
  const store = new MemoryStore(scope, context.settings.home);
  const pending_candidates = await exam.check(
    "repository",
    (report) => checkRepository(store, context, report),
    (count) => `${scope.repository.name}, ${plural(count, "candidate")} to review`,
  );
  const git = await exam.check(
    "git",
    (report) => checkGit(store, report),
    ({ version }) => version ?? "",
  );
  const sync = git?.version
    ? await exam.check(
        "sync",
        (report) => checkSync(store, report),
        ({ state, remote }) => [state.replace("_", " "), remote].filter(Boolean).join(", "),
      )
    : undefined;
  if (usesReflection(context.settings))
    await exam.check(
      "reflection",
      (report) => checkReflection(store, context.settings, report),
      (models) => models.join(", ") || "no model",
    );
  return { pending_candidates, git, sync, ...(await examineIndex(exam, context, scope, daemon)) };
}

async function examineIndex(exam: CheckRunner, { settings }: Context, scope: Scope, daemon: DaemonStatus) {
  let file: ReturnType<typeof openIndex> | undefined;
  const memory = () => {
    file ??= openIndex(scope);
    return { db: file.db, scope, settings, notices: [] };
  };
  const orRebuild = async <T>(work: () => T | Promise<T>) => {
    try {
      return await work();
    } catch (error) {
      throw isCorruptionError(error)
        ? new AmsError("STORAGE_FAILED", `The index is damaged: ${messageOf(error)}`, "ams index --rebuild")
        : error;
    }
  };
  try {
    const index = await exam.check(
      "index",
      (report) => orRebuild(() => checkIndex(memory(), report)),
      ({ documents, chunks }) => `${plural(documents, "note")}, ${plural(chunks, "chunk")}`,
    );
    if (!index) return {};
    const model = await exam.check(
      "model",
      (report) => checkModel(memory(), report),
      ({ name }) => name,
    );
    await exam.check(
      "vectors",
      (report) => {
        checkVectors(memory(), findMemoryStatus(daemon, scope), report);
        return index;
      },
      ({ vector_coverage }) => (model?.name === "off" ? "off" : `${Math.floor(100 * vector_coverage)}% of the chunks`),
    );
    await exam.check(
      "search",
      (report) => orRebuild(() => checkSearch(memory(), report)),
      (ran) => (ran ? "searched for a note by its own words" : "nothing to search yet"),
    );
    return { documents: index.documents, index, model };
  } finally {
    file?.close();
  }
}
