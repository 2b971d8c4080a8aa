import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates.ts";
import { printable } from "../format.ts";
import { bold, dim, shortPath, table, yellow } from "./style.ts";

export function renderCheckouts({ projects, clients }: OutputOf<"show">): string {
  const rows = projects.map(({ name, folder, last_run, last_client, running, problem }) => [
    bold(printable(name)),
    shortPath(folder),
    problem
      ? yellow(printable(problem))
      : last_run
        ? `${last_client}, ${running ? "running" : localDay(last_run)}`
        : "",
  ]);
  const installed = dim(`Installed clients: ${clients.join(", ") || "none"}`);
  return `${rows.length > 0 ? table(rows, 3) : "No project was found here."}\n${installed}`;
}
