import type { OutputOf } from "../../../registry/operations.ts";
import { type Capability, isRisky } from "../../../skills/capabilities.ts";
import { type Hold, holdReasons } from "../../../skills/states.ts";
import { printable } from "../../output/format.ts";
import { bold, cyan, dim, red, shortPath, table, yellow } from "../../output/style.ts";

export type SkillStatusOutput = OutputOf<"skillsRollback">;
type Diff = OutputOf<"skillsDiff">["skills"][number];

export function titleOf({ name, scope, project }: Pick<SkillStatusOutput, "name" | "scope" | "project">): string {
  if (scope === "user") return bold(name);
  const location = project ? `${scope}, ${shortPath(project)}` : scope;
  return bold(name) + dim(` (${location})`);
}

export const listCapabilities = (capabilities: readonly Capability[]) =>
  capabilities.map((capability) => (isRisky(capability) ? red(capability) : capability)).join(", ");

export const describeHolds = (reasons: readonly Hold[] = []) => reasons.map((hold) => holdReasons[hold]).join("; ");

/** A reviewer must see all that an agent will read, so what is invisible is spelt out. */
export const revealInvisible = (text: string) =>
  text
    .replaceAll("\t", "    ")
    .replace(/[\p{Cc}\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]/gu, (hidden) =>
      yellow(`<U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`),
    );

export function describeChange({ gained, lost, undeclared }: Diff["capabilities"]): string {
  const parts = Object.entries({ gains: gained, loses: lost, "does not declare": undeclared });
  const phrases = parts.flatMap(([verb, names]) => (names.length > 0 ? `${verb} ${listCapabilities(names)}` : []));
  return phrases.join("; ") || "no change in capabilities";
}

export function renderEvidence(evidence: Diff["evidence"]): string {
  const rows = evidence.map(({ capability, kind, path, line, text }) => [
    kind === "mention" ? dim(`${capability} (mention)`) : listCapabilities([capability]),
    cyan(printable(`${path}:${line}`)),
    revealInvisible(text),
  ]);
  return table(rows, 3);
}
