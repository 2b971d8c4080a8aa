import type { ThinkingAction } from "../../config/llm-config.ts";
import { groupBy } from "../../platform/collections.ts";
import { gistOf, overlapOf } from "../../text/rewording.ts";
import { screen } from "../../text/screen.ts";
import type { TokenCounter } from "../../text/tokens.ts";
import { withoutKey } from "../llm/key.ts";
import type { Prompt } from "../llm/protocols.ts";
import { failuresFirst, sectionsOf } from "./observations.ts";
import type { Source } from "./sources.ts";

export interface Request extends Prompt {
  readonly sources: readonly Source[];
  /** The ids of those that had to be cut to fit. */
  readonly shortened: readonly string[];
  /** The beliefs and entity summaries that it shows. */
  readonly revisable: readonly Source[];
}

export interface Packing {
  readonly action: ThinkingAction;
  readonly system: string;
  readonly revisable: readonly Source[];
  readonly requestTokens: number;
  readonly count: TokenCounter;
  readonly key?: string;
}

/** `charactersAToken` is more than any text has, so only the count of tokens cuts a source. */
const [longestSubject, longestLabel, charactersAToken] = [3000, 120, 8];
const enclose = (lines: readonly string[]) => `<material>\n${lines.join("")}</material>`;

/** Beliefs and entities are a project's own, so a request to reflect holds one project's sources. */
export function batchesOf(action: ThinkingAction, sources: readonly Source[]): (readonly Source[])[] {
  return action === "reflect" ? [...groupBy(failuresFirst(sources), ({ project }) => project).values()] : [sources];
}

/** As many of the first sources of a batch as fit. */
export function packRequest(queue: readonly Source[], packing: Packing): Request {
  const { system, count, requestTokens } = packing;
  let room = requestTokens - count(system) - count(enclose([]));
  const longestLine = room / 2;
  const [lines, shortened]: [string[], string[]] = [[], []];
  // Every encoding cuts after a line end, so the lines' counts add up.
  const take = (items: readonly Source[], spared: number) => {
    const before = lines.length;
    for (const item of items) {
      const { line, isCut } = lineOf(item, longestLine, packing);
      const tokens = count(line);
      if (tokens > room - spared) break;
      room -= tokens;
      lines.push(line);
      if (isCut) shortened.push(item.id);
    }
    return items.slice(0, lines.length - before);
  };
  const inSight = packing.revisable.filter(({ project }) => project === undefined || project === queue[0]?.project);
  const sources = take(queue, inSight.length > 0 ? room / 3 : 0);
  const revisable = take(nearestFirst(inSight, sources), 0);
  const user = enclose(lines);
  return { system, user, sources, shortened, revisable, tokens: count(system) + count(user) };
}

function nearestFirst(items: readonly Source[], sources: readonly Source[]): Source[] {
  const subject = gistOf(items.length > 0 ? sources.map(({ text }) => text.slice(0, longestSubject)).join("\n") : "");
  return items
    .map((item) => ({ item, nearness: overlapOf(gistOf(item.text), subject).ofShorter }))
    .sort((a, b) => b.nearness - a.nearness)
    .map(({ item }) => item);
}

/** Redacted before it is cut, since half a secret would pass the scan. No text can close the material. */
function lineOf(source: Source, maxTokens: number, { count, key = "" }: Packing) {
  const safe = (text: string) => screen(withoutKey(text, key)).text;
  const { id, type, title, date, details } = source;
  const sections = sectionsOf(source).map(({ text }) => text);
  const whole = safe([...sections, ...(details.evidence ?? []).map((one) => `Evidence: ${one}`)].join("\n"));
  for (
    let length = Math.min(whole.length + longestLabel, Math.floor(maxTokens * charactersAToken));
    ;
    length = Math.floor(length * 0.7)
  ) {
    const text = whole.length > length ? `${whole.slice(0, length).toWellFormed()}…` : whole;
    const [heading, outcome] = [title, details.outcome].map(
      (label) => label && safe(label).slice(0, Math.min(length, longestLabel)).toWellFormed(),
    );
    const fields = { id, type, title: heading, date: date.slice(0, 10), outcome, confidence: details.confidence, text };
    const line = `${JSON.stringify(fields).replaceAll("<", "\\u003c")}\n`;
    if (length <= 0 || count(line) <= maxTokens) return { line, isCut: text !== whole };
  }
}
