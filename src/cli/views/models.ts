import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable } from "../format.ts";
import { bold, dim, done, green, table } from "./style.ts";

type Model = OutputOf<"modelsPull">;

const languagesOf = ({ scripts }: Model) => (scripts.length > 1 ? `${scripts.length} scripts` : "English");

export function renderModels({ models, setting, active, reason }: OutputOf<"modelsList">): string {
  const rows = models.map((model) => [
    model.name === active ? `${green("●")} ${bold(printable(model.name))}` : `  ${printable(model.name)}`,
    dim(model.id === model.name ? "" : model.id),
    languagesOf(model),
    model.installed ? "installed" : dim(`${formatCount(model.download_bytes / 1e6)} MB download`),
  ]);
  return `${table(rows, 4)}\n\n  ${describeChoice({ setting, active, reason })}`;
}

export function renderPulled(model: Model): string {
  const { name, dimensions, max_tokens, pooling, prefixes } = model;
  const facts = [
    languagesOf(model),
    `${max_tokens} tokens at a time`,
    dimensions && `${dimensions} dimensions, ${pooling} pooling`,
    prefixes?.query && `queries start with ${JSON.stringify(prefixes.query)}`,
  ];
  return done(`${bold(printable(name))} is ready\n  ${dim(printable(facts.filter(Boolean).join(" · ")))}`);
}

export function renderChoice(choice: OutputOf<"modelsUse">): string {
  return done(`${describeChoice(choice)}${choice.active === "off" ? "" : `\n${dim("  Next: ams index")}`}`);
}

function describeChoice({ setting, active, reason }: OutputOf<"modelsUse">): string {
  if (active === "off") return "The model is off, so search is by keyword.";
  return `Using ${bold(printable(active))}${setting === "auto" ? `, which auto chose because ${reason}` : ""}.`;
}
