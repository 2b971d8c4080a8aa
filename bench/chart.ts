// Draws the SVG for `ams bench --chart`: pairs of bars that compare AMS with a baseline.
import type { BenchReport } from "../src/bench/operations.ts";

/** `ams` and `baseline` are the names of two figures from the same run. */
type Comparison = readonly [title: string, unit: string, ams: string, baseline: string, baselineName: string];

const comparisonsAtSize = (part: string, size: string): Comparison[] => [
  [`Hybrid search, p50${size}`, "ms", `${part}.ams.p50_ms`, `${part}.plain.p50_ms`, "FTS5 + float scan"],
  [`Hybrid search, p95${size}`, "ms", `${part}.ams.p95_ms`, `${part}.plain.p95_ms`, "FTS5 + float scan"],
  [
    `Filtered search, p95${size}`,
    "ms",
    `${part}.ams_filtered.p95_ms`,
    `${part}.plain_filtered.p95_ms`,
    "FTS5 + float scan",
  ],
  [`Text indexing${size}`, "s", `${part}.seconds`, `${part}.bare_insert_seconds`, "bare FTS5 insert"],
];

function listComparisons(figures: BenchReport["figures"]): Comparison[] {
  const sizeOf = (name: string, unit: string) => `, ${figures[name]?.toLocaleString("en")} ${unit}`;
  const chats = sizeOf("import.chats", "chats");
  const notes = sizeOf("peer.notes", "notes");
  const comparisons: Comparison[] = [
    ...["search", "growth.tenth", "growth.whole"].flatMap((part) =>
      comparisonsAtSize(part, sizeOf(`${part}.chunks`, "chunks")),
    ),
    [
      `Text indexing${sizeOf("pass_one.chunks", "chunks")}`,
      "ms",
      "pass_one.ms",
      "pass_one.bare_insert_ms",
      "bare FTS5 insert",
    ],
    [`Import, CPU${chats}`, "ms", "import.cpu_ms", "import.bare_cpu_ms", "read and parse"],
    ["Embedding one chunk", "ms", "pass_two.ams.ms_each", "pass_two.transformers_default_ms_each", "Transformers.js"],
    [`Keyword index${notes}`, "s", "peer.ams.index_seconds", "peer.qmd.index_seconds", "qmd"],
    [`Keyword search command${notes}`, "ms", "peer.ams.search_p50_ms", "peer.qmd.search_p50_ms", "qmd"],
  ];
  return comparisons.filter(([, , ams, baseline]) => figures[ams] && figures[baseline]);
}

const width = 860;
const rowHeight = 44;
const top = 64;
const barsLeft = 320;
const maxBarLength = 330;
const textColour = "#1f2328";
const baselineColour = "#9aa4af";
const amsColour = "#1f6feb";

const escapeXml = (text: string) => text.replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);
const label = (x: number, y: number, text: string, attributes = "") =>
  `<text x="${x}" y="${y}"${attributes}>${escapeXml(text)}</text>`;

/** Each row has its own scale, so that its longer bar is always full length. */
function drawRow(
  [title, unit, ams, baseline, baselineName]: Comparison,
  y: number,
  figures: BenchReport["figures"],
): string {
  const bars = [
    { name: "AMS", value: figures[ams] ?? 0, colour: amsColour, y },
    { name: baselineName, value: figures[baseline] ?? 0, colour: baselineColour, y: y + 16 },
  ];
  const largest = Math.max(...bars.map(({ value }) => value));
  const shapes = bars.map(({ name, value, colour, y }) => {
    const length = Math.max(2, Math.round((maxBarLength * value) / largest));
    const amount = `${Number(value.toPrecision(3)).toLocaleString("en")} ${unit}`;
    const bar = `<rect x="${barsLeft}" y="${y}" width="${length}" height="13" rx="2" fill="${colour}"/>`;
    return bar + label(barsLeft + length + 8, y + 11, `${amount}, ${name}`, ' font-size="12"');
  });
  return [label(16, y + 19, title), ...shapes].join("\n");
}

export function drawChart({ figures, machine }: Pick<BenchReport, "figures" | "machine">): string {
  const rows = listComparisons(figures).map((comparison, row) => drawRow(comparison, top + row * rowHeight, figures));
  if (rows.length === 0) throw new Error("none of these parts has a baseline to draw.");
  const height = top + rows.length * rowHeight;
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="13" fill="${textColour}">`,
    "<title>AMS beside its baselines</title>",
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    label(
      16,
      26,
      "AMS beside its baselines, on generated data. Shorter is better.",
      ' font-size="15" font-weight="bold"',
    ),
    label(16, 45, machine, ' font-size="12"'),
    ...rows,
    "</svg>",
  ].join("\n")}\n`;
}
