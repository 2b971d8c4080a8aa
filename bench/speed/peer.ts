import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { AmsError, messageOf } from "../../src/platform/errors.ts";
import { Corpus } from "../generators/corpus.ts";
import { type Measurement, median, prefixFigures } from "../support/measurement.ts";
import { folderMegabytes } from "../support/workspace.ts";
import { type SpeedContext, sampleTexts, withDatabase } from "./setup.ts";
import { amsBinary, timeCall, timeNode } from "./timing.ts";

const maxNotes = 20_000;
const searches = 15;

export const findPeer = () =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "qmd"))
    .find(existsSync);

interface TimedSearch {
  readonly ms: number;
  readonly hasResults: boolean;
}

async function timeSearch(search: () => Promise<readonly unknown[] | undefined>): Promise<TimedSearch> {
  const started = performance.now();
  const results = await search();
  return { ms: performance.now() - started, hasResults: Boolean(results?.length) };
}

function toFigures(indexMs: number, unchangedMs: number, timed: readonly TimedSearch[], indexFolder: string) {
  return {
    index_seconds: indexMs / 1000,
    unchanged_seconds: unchangedMs / 1000,
    search_p50_ms: median(timed.map(({ ms }) => ms)),
    answered_share: timed.filter(({ hasResults }) => hasResults).length / timed.length,
    index_mb: folderMegabytes(indexFolder),
  };
}

/**
 * Compares AMS with the search tool qmd on the same notes, by keyword, timing whole processes. It compares only speed,
 * and not the quality of the results.
 */
export async function measurePeer(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes, signal } = context;
  const program = findPeer();
  if (!program) throw new AmsError("NOT_FOUND", "qmd is not on the PATH.", "On Node 22: npm install -g @tobilu/qmd");
  const corpus = new Corpus(1);
  const notes = Math.min(maxNotes, sizes.notes);
  const home = join(workspace.home, "peer");
  workspace.write(corpus.notes(notes));
  workspace.write([["note", ""]], home);
  const env = { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home };
  const qmd = (...args: string[]) =>
    promisify(execFile)(program, args, { env, signal, cwd: home, maxBuffer: 2 ** 26 }).catch((error) => {
      throw new AmsError("INTERNAL", `qmd failed: ${messageOf(error)}`, "Check that `qmd status` works.");
    });
  const ams = (...args: string[]) => timeNode(context, [amsBinary, ...args]);
  const timeQmd = (...args: string[]) => timeCall(() => qmd(...args));

  const amsIndexMs = (await ams("index", "--no-embed")).ms;
  const qmdIndexMs = await timeQmd("collection", "add", workspace.notes, "--name", "notes");
  const amsUnchangedMs = (await ams("index", "--no-embed")).ms;
  const qmdUnchangedMs = await timeQmd("update");

  const texts = await withDatabase(context, sampleTexts);
  const amsSearches: TimedSearch[] = [];
  const qmdSearches: TimedSearch[] = [];
  for (let round = 0; round < searches; round++) {
    const query = corpus.query(texts);
    amsSearches.push(
      await timeSearch(async () => JSON.parse((await ams("search", query, "--mode", "keyword")).stdout).results),
    );
    qmdSearches.push(
      await timeSearch(async () => JSON.parse((await qmd("search", query, "--json", "-n", "10")).stdout)),
    );
  }
  return {
    figures: {
      ...prefixFigures("ams", toFigures(amsIndexMs, amsUnchangedMs, amsSearches, join(workspace.home, "index"))),
      ...prefixFigures("qmd", toFigures(qmdIndexMs, qmdUnchangedMs, qmdSearches, home)),
      notes,
    },
    notes: [`The peer is ${(await qmd("--version")).stdout.trim()}, in keyword mode.`],
  };
}
