import type { Hunk } from "../../text/line-diff.ts";
import { printable } from "../format.ts";
import { bold, dim, green, red } from "./style.ts";

const lineStyles = {
  same: (text: string) => `  ${text}`,
  added: (text: string) => green(`+ ${text}`),
  removed: (text: string) => red(`- ${text}`),
};

export function renderHunks(heading: string, hunks: readonly Hunk[], show = printable): string {
  const shown = hunks.map(({ lines }) => lines.map(({ change, text }) => lineStyles[change](show(text))).join("\n"));
  return `${bold(printable(heading))}\n${shown.join(`\n${dim("  …")}\n`) || dim("No text changes.")}`;
}
