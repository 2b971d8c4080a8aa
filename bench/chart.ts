import type { BenchReport } from "../src/bench/operations.ts";

/** A figure of AMS's beside its baseline's, from one run. */
type Pair = readonly [title: string, unit: string, ams: string, baseline: string, baselineName: string];

const pairsAt = (part: string, size: string): Pair[] => [
  [`Hybrid search, p50${size}`, "ms", `${part}.ams.p50_ms`, `${part}.plain.p50_ms`, "FTS5 + float scan"],
  [`Hybrid search, p95${size}`, "ms", `${part}.ams.p95_ms`, `${part}.plain.p95_ms`, "FTS5 + float scan"],
  [
    `Filtered search, p95${size}`,
    "ms",
    `${part}.ams_filtered.p95_ms`,
    `${part}.plain_filtered.p95_ms`,
    "FTS5 + float scan",
  ],
  [`Pass one${size}`, "s", `${part}.seconds`, `${part}.bare_insert_seconds`, "bare FTS5 insert"],
];

function pairsIn(figures: BenchReport["figures"]): Pair[] {
  const sizeOf = (name: string, unit: string) => `, ${figures[name]?.toLocaleString("en")} ${unit}`;
  const [chats, notes] = [sizeOf("import.chats", "chats"), sizeOf("peer.notes", "notes")];
  const pairs: Pair[] = [
    ...["search", "growth.tenth", "growth.whole"].flatMap((part) => pairsAt(part, sizeOf(`${part}.chunks`, "chunks"))),
    [
      `Pass one${sizeOf("pass_one.chunks", "chunks")}`,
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
  return pairs.filter(([, , ams, baseline]) => figures[ams] && figures[baseline]);
}

const [width, rowHeight, top, barsAt, longestBar] = [860, 44, 64, 320, 330];
const [ink, grey, blue] = ["#1f2328", "#9aa4af", "#1f6feb"];

const escaped = (text: string) => text.replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const label = (x: number, y: number, text: string, more = "") =>
  `<text x="${x}" y="${y}"${more}>${escaped(text)}</text>`;

/** As SVG. Each pair has a scale of its own, so that the longer bar is always full. */
export function drawChart({ figures, machine }: Pick<BenchReport, "figures" | "machine">): string {
  const rows = pairsIn(figures).map(([title, unit, ams, baseline, baselineName], row) => {
    const [y, values] = [top + row * rowHeight, [figures[ams] ?? 0, figures[baseline] ?? 0]];
    const bars = values.map((value, side) => {
      const [length, barY] = [Math.max(2, Math.round((longestBar * value) / Math.max(...values))), y + 16 * side];
      const amount = `${Number(value.toPrecision(3)).toLocaleString("en")} ${unit}`;
      const bar = `<rect x="${barsAt}" y="${barY}" width="${length}" height="13" rx="2" fill="${side ? grey : blue}"/>`;
      return (
        bar + label(barsAt + length + 8, barY + 11, `${amount}, ${side ? baselineName : "AMS"}`, ' font-size="12"')
      );
    });
    return [label(16, y + 19, title), ...bars].join("\n");
  });
  if (rows.length === 0) throw new Error("none of these parts has a baseline to draw.");
  const height = top + rows.length * rowHeight;
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="13" fill="${ink}">`,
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
