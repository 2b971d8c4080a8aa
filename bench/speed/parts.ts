import { builtInModel } from "../../src/embedding/catalogue.ts";
import { fetchModel } from "../../src/embedding/model-store.ts";
import type { Context } from "../../src/operations/operation.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { findBrowser } from "../support/browser.ts";
import { type Measurement, mergeMeasurements, prefixFigures } from "../support/measurement.ts";
import { Workspace } from "../support/workspace.ts";
import { measureHooks } from "./daemon/hooks.ts";
import { measureDaemon } from "./daemon/measure.ts";
import { measurePage } from "./daemon/page.ts";
import { measureDrift } from "./drift.ts";
import { measureCompiled, measureEmbedding } from "./embedding.ts";
import { measureImport } from "./import.ts";
import { measureGrowth, measureTextIndexing, measureUnchanged } from "./indexing.ts";
import { measureLint } from "./lint.ts";
import { findPeer, measurePeer } from "./peer.ts";
import { measureCommand, measureWarmSearch } from "./search.ts";
import type { Sizes, SpeedContext } from "./setup.ts";
import { measureSkills } from "./skills.ts";
import { measureWrites } from "./writes.ts";

/** The parts that `--only` chooses from. A part's name is the prefix of its figures. */
const parts = {
  pass_one: measureTextIndexing,
  pass_two: measureEmbedding,
  compiled: measureCompiled,
  unchanged: measureUnchanged,
  search: measureWarmSearch,
  command: measureCommand,
  write: measureWrites,
  daemon: measureDaemon,
  import: measureImport,
  hooks: measureHooks,
  lint: measureLint,
  drift: measureDrift,
  page: measurePage,
  skills: measureSkills,
  growth: measureGrowth,
  peer: measurePeer,
} satisfies Record<string, (context: SpeedContext) => Promise<Measurement>>;
type PartName = keyof typeof parts;

const scales = {
  small: {
    notes: 4000,
    embeddedNotes: 16,
    queries: 100,
    earlierSessions: 50,
    chats: 400,
    lintedItems: 2000,
    daemonSeconds: 15,
    rounds: 1,
    againstTransformers: false,
  },
  full: {
    notes: 20_000,
    embeddedNotes: 100,
    queries: 200,
    earlierSessions: 500,
    chats: 2000,
    lintedItems: 10_000,
    daemonSeconds: 60,
    rounds: 3,
    againstTransformers: true,
  },
} satisfies Record<string, Sizes>;

const sizesByScale = { ...scales, large: { ...scales.full, notes: 200_000, chats: 20_000, queries: 60, rounds: 1 } };
type Scale = keyof typeof sizesByScale;

function isMeasuredAt(scale: Scale | undefined, name: PartName): boolean {
  if (name === "peer") return scale !== "small" && findPeer() !== undefined;
  if (scale === "large") return name === "growth" || name === "import" || name === "pass_two";
  // `compiled` needs a further 90 MB download.
  if (name === "compiled") return scale === "full";
  return name === "page" ? findBrowser() !== undefined : name !== "growth";
}

export function selectSpeedParts(only: readonly string[] | undefined, scale?: Scale): PartName[] {
  const all = Object.keys(parts) as PartName[];
  const unknown = only?.find((name) => !Object.hasOwn(parts, name));
  if (unknown)
    throw new AmsError(
      "INVALID_INPUT",
      `only: there is no part named ${JSON.stringify(unknown)}.`,
      `Choose from ${all.join(", ")}.`,
    );
  if (only) return all.filter((name) => only.includes(name));
  return all.filter((name) => isMeasuredAt(scale, name));
}

export async function measureSpeed(names: readonly PartName[], scale: Scale, context: Context): Promise<Measurement> {
  const { monitor } = context;
  // The gates were set for this model, whichever the user has chosen.
  const settings = { ...context.settings, model: "english" };
  const model = await fetchModel(builtInModel("english"), settings, monitor);
  const measurements: Measurement[] = [
    { figures: {}, notes: ["Speed is measured on generated notes. A figure from several rounds is their median."] },
  ];
  for (const name of names) {
    monitor.say?.(`Measuring ${name}…`);
    const { figures, notes } = await Workspace.use(settings, (workspace) =>
      parts[name]({ workspace, model, sizes: sizesByScale[scale], signal: monitor.signal }),
    );
    measurements.push({ figures: prefixFigures(name, figures), notes });
  }
  return mergeMeasurements(measurements);
}
