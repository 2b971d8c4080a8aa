// Checks everything that search needs: SQLite, the index, the model and the vectors.
import { existsSync, readFileSync } from "node:fs";
import type { MemoryStatus } from "../daemon-client/status.ts";
import { findManifest } from "../embedding/catalogue.ts";
import { vectorSpaceId } from "../embedding/manifest.ts";
import { countPending } from "../indexing/db/embedding-queue.ts";
import { readMeta } from "../indexing/db/index-file.ts";
import { buildParseTask, findChanges } from "../indexing/text/changes.ts";
import { readRecordedProblems } from "../indexing/update.ts";
import { chooseIndexModel } from "../indexing/vectors/model-choice.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { editCommand, packagePath, quoteForShell } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { connect, selectValue, statement } from "../platform/sqlite/connection.ts";
import { plural } from "../platform/strings.ts";
import { runPipeline } from "../search/pipeline.ts";
import { loadEncoder } from "../search/query/embed.ts";
import { enableVectors } from "../search/reader/vectors.ts";
import { diskPathOf, locateFile, maxFileMegabytes, tiers } from "../store/layout.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { FindingReporter } from "./check-runner.ts";

const maxReportedFiles = 10;

/** Returns SQLite's version. */
export async function checkNativeModules(report: FindingReporter): Promise<string> {
  const rebuild = `npm rebuild --prefix ${quoteForShell(packagePath())}`;
  const shortMessage = (error: unknown) => messageOf(error).replace(/\s+/g, " ").slice(0, 300);
  let db: ReturnType<typeof connect>;
  try {
    db = connect(":memory:");
  } catch (error) {
    throw new AmsError(
      "INTERNAL",
      `better-sqlite3 does not load under Node ${process.versions.node}: ${shortMessage(error)}`,
      `${rebuild} better-sqlite3`,
    );
  }
  try {
    await enableVectors(db).catch((error) =>
      report.warning(`sqlite-vec does not load, so search is by keyword: ${shortMessage(error)}`, rebuild),
    );
    return selectValue<string>(db, "SELECT sqlite_version()") ?? "";
  } finally {
    db.close();
  }
}

/** Never updates the index, since it could then never be found stale. */
export function checkIndex({ db, scope, settings }: ReadContext, report: FindingReporter) {
  const hasFolder = existsSync(scope.repository.root);
  const { changed, removed, skipped } = hasFolder
    ? findChanges(db, scope, tiers)
    : { changed: [], removed: [], skipped: [] };
  const indexablePaths = changed.filter(({ bytes }) => bytes <= maxFileMegabytes * 1024 * 1024).map(({ path }) => path);
  // Hashes are compared, since a file that was only touched, or indexed within a tick of being saved, is not stale.
  const editedFiles = buildParseTask(db, scope, indexablePaths).files.filter(
    ({ diskPath, knownHash }) => !knownHash || knownHash !== fingerprint(readFileSync(diskPath)),
  );
  const stale = editedFiles.length + removed.length;
  if (stale > 0) report.warning(`The index is behind by ${plural(stale, "file")}.`, "ams index");

  const recordedProblems = readRecordedProblems(db);
  const problems = [...skipped, ...recordedProblems.skipped, ...recordedProblems.warnings];
  for (const { path, reason } of problems.slice(0, maxReportedFiles))
    report.warning(`${locateFile(path, scope.user)?.path ?? path}: ${reason}`, editCommand(diskPathOf(scope, path)));
  if (problems.length > maxReportedFiles)
    report.warning(`${problems.length - maxReportedFiles} more files have warnings.`, "ams index --json");

  const count = (source: string) => selectValue<number>(db, `SELECT count(*) FROM ${source}`) ?? 0;
  const chunks = count("chunks");
  const pending_vectors = countPending(db, settings);
  const vector_coverage = chunks > 0 ? Math.floor(1000 * (1 - pending_vectors / chunks)) / 1000 : 1;
  return {
    documents: count("files WHERE skipped IS NULL"),
    items: count("items"),
    chunks,
    stale,
    pending_vectors,
    vector_coverage,
  };
}

/** Reports nothing while a daemon is embedding this index, since the daemon will catch up. */
export function checkVectors(
  { db, settings }: ReadContext,
  memoryStatus: MemoryStatus | undefined,
  report: FindingReporter,
): void {
  const isPaused = settings.config.indexingPaused === true;
  if (memoryStatus && !memoryStatus.problem && !isPaused) return;
  const fix = memoryStatus && isPaused ? "ams index resume" : "ams index";
  const choice = chooseIndexModel(db, settings);
  const manifest = choice && findManifest(choice.name, settings.modelDir);
  const space = readMeta(db, "space");
  const pending = countPending(db, settings);
  if (manifest && space && space !== vectorSpaceId(manifest))
    report.warning(`The vectors are not from the model ${manifest.name}.`, fix);
  else if (choice && pending > 0) report.warning(`${plural(pending, "chunk")} can be found by keyword only.`, fix);
}

/** Runs the model, since its runtime may fail to load even if its files have the right hashes. */
export async function checkModel(
  { db, settings }: ReadContext,
  report: FindingReporter,
): Promise<{ name: string; ready: boolean }> {
  const name = chooseIndexModel(db, settings)?.name;
  if (name === undefined) return { name: "off", ready: false };
  try {
    const manifest = findManifest(name, settings.modelDir);
    if (!manifest) throw new Error(`The model ${name} is not pulled yet.`);
    const encoder = await loadEncoder(manifest, settings);
    await encoder.embedQuery("self-test");
    return { name, ready: true };
  } catch (error) {
    report.warning(`${messageOf(error)} Search is by keyword until then.`, `ams models pull ${quoteForShell(name)}`);
    return { name, ready: false };
  }
}

/** Searches for the newest chunk by its own words. Returns false if there is no chunk to search for. */
export async function checkSearch(readContext: ReadContext, report: FindingReporter): Promise<boolean> {
  const sql = "SELECT text FROM chunks WHERE length(text) > 8 AND term_count > 0 ORDER BY id DESC LIMIT 1";
  const sample = statement<{ text: string }>(readContext.db, sql).get()?.text;
  if (sample === undefined) return false;
  const request = {
    query: sample.slice(0, 2000),
    mode: "keyword",
    limit: 10,
    all_projects: true,
    rerank: false,
  } as const;
  const { lists } = await runPipeline(readContext, request, (outcome) => outcome);
  const hasWords = /[\p{L}\p{N}]{2}/u.test(sample);
  if (hasWords && !lists.some(({ hits }) => hits.length > 0))
    report.error("A note was not found by its own words.", "ams index --rebuild");
  return true;
}
