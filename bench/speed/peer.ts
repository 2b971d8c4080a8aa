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

const [maxNotes, searches] = [20_000, 15];

export const findPeer = () =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "qmd"))
    .find(existsSync);

/** qmd's keyword commands and AMS's, each a whole process, on the same notes. It compares speed, not how good their hits are. */
export async function measurePeer(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes, signal } = context;
  const program = findPeer();
  if (!program) throw new AmsError("NOT_FOUND", "qmd is not on the PATH.", "On Node 22: npm install -g @tobilu/qmd");
  const [corpus, notes, home] = [new Corpus(1), Math.min(maxNotes, sizes.notes), join(workspace.home, "peer")];
  workspace.write(corpus.notes(notes));
  workspace.write([["note", ""]], home);
  const env = { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home };
  const qmd = (...args: string[]) =>
    promisify(execFile)(program, args, { env, signal, cwd: home, maxBuffer: 2 ** 26 }).catch((error) => {
      throw new AmsError("INTERNAL", `qmd failed: ${messageOf(error)}`, "Check that `qmd status` works.");
    });
  const timeQmd = (...args: string[]) => timeCall(() => qmd(...args));
  const timeAms = async (...args: string[]) => (await timeNode(context, [amsBinary, ...args])).ms;

  const indexed = [
    await timeAms("index", "--no-embed"),
    await timeQmd("collection", "add", workspace.notes, "--name", "notes"),
  ];
  const unchanged = [await timeAms("index", "--no-embed"), await timeQmd("update")];
  const texts = await withDatabase(context, sampleTexts);
  const searchers = [
    async (query: string) =>
      JSON.parse((await timeNode(context, [amsBinary, "search", query, "--mode", "keyword"])).stdout).results,
    async (query: string) => JSON.parse((await qmd("search", query, "--json", "-n", "10")).stdout),
  ];
  const searched = searchers.map(() => ({ times: [] as number[], answered: 0 }));
  for (let round = 0; round < searches; round++) {
    const query = corpus.query(texts);
    for (const [side, tally] of searched.entries())
      tally.times.push(
        await timeCall(async () => {
          tally.answered += Math.sign((await searchers[side]?.(query))?.length ?? 0);
        }),
      );
  }
  const [ams, peer] = [join(workspace.home, "index"), home].map((folder, side) => ({
    index_seconds: (indexed[side] ?? 0) / 1000,
    unchanged_seconds: (unchanged[side] ?? 0) / 1000,
    search_p50_ms: median(searched[side]?.times ?? []),
    answered_share: (searched[side]?.answered ?? 0) / searches,
    index_mb: folderMegabytes(folder),
  }));
  return {
    figures: { ...prefixFigures("ams", ams ?? {}), ...prefixFigures("qmd", peer ?? {}), notes },
    notes: [`The peer is ${(await qmd("--version")).stdout.trim()}, in keyword mode.`],
  };
}
