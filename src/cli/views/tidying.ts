import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates.ts";
import { formatCount, printable } from "../format.ts";
import { renderDedup, renderDenoise, renderLint } from "./findings.ts";
import { cyan, dim, done, next, table } from "./style.ts";

export const tidyingViews = {
  lint: renderLint,
  dedup: renderDedup,
  denoise: renderDenoise,
  curate: renderCurate,
  undo: renderUndo,
};

function renderCurate({ path, listed, left_out, changed, passed }: OutputOf<"curate">): string {
  if (passed === false) return `${path} is out of date.\n${next("ams curate")}`;
  const more = left_out > 0 ? ` of ${formatCount(listed + left_out)}` : "";
  return done(`${changed ? `Wrote ${path}` : `${path} is up to date`}: ${formatCount(listed, "item")}${more}`);
}

function renderUndo(output: OutputOf<"undo">): string {
  if ("undone" in output) {
    const { undone, files } = output;
    const outcome = files.length > 0 ? `Undone, in ${formatCount(files.length, "file")}` : "It was undone already";
    return done(`${outcome}: ${printable(undone.message)}`);
  }
  const rows = output.actions.map(({ rev, date, message, undone }) => [
    cyan(rev.slice(0, 8)),
    dim(localDay(date)),
    undone ? dim(`${printable(message)} (undone)`) : printable(message),
  ]);
  return rows.length > 0 ? table(rows, 3) : "You have made no maintenance action here.";
}
