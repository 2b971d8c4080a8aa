import type { OutputOf } from "../../registry/operations.ts";
import { handoffHeadings, handoffLists } from "../../store/records/handoff-lists.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatTime, printable } from "../output/format.ts";
import {
  blockQuote,
  bold,
  cyan,
  dim,
  green,
  nextStep,
  paragraph,
  shortPath,
  success,
  table,
  yellow,
} from "../output/style.ts";
import type { Views } from "./view.ts";

type Output = OutputOf<"handoff">;
type Handoff = NonNullable<Output["handoff"]>;

function headlineOf(handoff: Handoff): string {
  const { id, agent, age, branch } = handoff;
  const claimant = "claimed" in handoff && handoff.claimed?.agent ? ` by ${handoff.claimed.agent}` : "";
  const colour = "status" in handoff && handoff.status === "open" ? green : dim;
  const status = "status" in handoff ? colour(printable(handoff.status + claimant)) : "";
  return `${cyan(id)}  ${dim(printable([agent, age, branch].filter(Boolean).join(" · ")))}  ${status}`.trimEnd();
}

export function renderOneHandoff(handoff: Handoff): string {
  const bullets = (entries: readonly string[]) => blockQuote(entries.map((entry) => `- ${entry}`).join("\n"));
  const lists = handoffLists.flatMap((list) =>
    handoff[list].length > 0 ? `${bold(handoffHeadings[list])}\n${bullets(handoff[list])}` : [],
  );
  const pinned = "pinned" in handoff ? handoff.pinned?.map(({ path, text }) => `${text} (${path})`) : undefined;
  return [
    headlineOf(handoff),
    `${bold("Goal")}\n${blockQuote(handoff.goal)}`,
    ...lists,
    ...(pinned ? [`${bold("Pinned knowledge")}\n${bullets(pinned)}`] : []),
  ].join("\n");
}

function renderHandoff({ handoffs, handoff, memory_prompt_overhead }: Output): string {
  if (handoff) return [renderOneHandoff(handoff), memory_prompt_overhead?.report].filter(Boolean).join("\n\n");
  if (!handoffs) return `No hand-off is waiting for this checkout and branch.\n${nextStep("ams handoff list")}`;
  if (handoffs.length === 0) return "There is no hand-off yet. One is written when a chat here ends or goes quiet.";
  return handoffs
    .map((listed) => `${headlineOf(listed)}\n${blockQuote(Array.from(listed.goal).slice(0, 160).join(""))}`)
    .join("\n");
}

function renderFinalized({ handoffs }: OutputOf<"finalizeSession">): string {
  return handoffs.length > 0 ? handoffs.map((handoff) => success(headlineOf(handoff))).join("\n") : "No chat was open.";
}

function renderRecalls({ enabled, recalls }: OutputOf<"recalls">): string {
  const momentLabels = { start: "as it started", prompt: "at a prompt", failure: "after a failure" };
  const entries = recalls.toReversed().map(({ at, agent, moment, trigger, text, tokens, items }) => {
    const label = momentLabels[moment as keyof typeof momentLabels] ?? moment;
    return [
      `${bold(printable(agent))} ${dim(`${label} · ${formatTime(at)} · mem:${tokens} tkns`)}`,
      ...(trigger ? [paragraph(dim(printable(`For: ${trigger}`)), 2)] : []),
      ...items.map(({ path, why }) => `  ${cyan(printable(path))} ${dim(`because ${why}`)}`),
      blockQuote(text),
    ].join("\n");
  });
  return [
    ...(entries.length > 0 ? entries : ["The hooks have injected nothing recently."]),
    ...(enabled ? [] : [dim("Recall on prompts and failures is off. `ams recalls --on` turns it on.")]),
  ].join("\n\n");
}

type LastRun = Pick<OutputOf<"show">["projects"][number], "last_run" | "last_client" | "running">;

function describeLastRun({ last_run, last_client, running }: LastRun): string {
  if (!last_run) return "";
  return `${last_client}, ${running ? "running" : localDay(last_run)}`;
}

function renderCheckouts({ projects, clients }: OutputOf<"show">): string {
  const rows = projects.map(({ name, folder, problem, ...lastRun }) => [
    bold(printable(name)),
    shortPath(folder),
    problem ? yellow(printable(problem)) : describeLastRun(lastRun),
  ]);
  const installed = dim(`Installed clients: ${clients.join(", ") || "none"}`);
  return `${rows.length > 0 ? table(rows, 3) : "No project was found here."}\n${installed}`;
}

export const handoffViews = {
  handoff: renderHandoff,
  finalizeSession: renderFinalized,
  recalls: renderRecalls,
  show: renderCheckouts,
} satisfies Partial<Views>;
