import type { LlmAction } from "../../config/files/llm-config.ts";
import { groupBy } from "../../platform/collections.ts";
import { extractGist, measureOverlap } from "../../text/analysis/rewording.ts";
import type { TokenCounter } from "../../text/analysis/token-counter.ts";
import { screen } from "../../text/secrets/screen.ts";
import { redactApiKey } from "../llm/model.ts";
import type { ModelPrompt } from "../llm/protocols.ts";
import { type SourceItem, sortFailuresFirst, splitSections } from "../sources.ts";

export interface ReflectionRequest extends ModelPrompt {
  readonly sources: readonly SourceItem[];
  /** The ids of those that had to be cut to fit. */
  readonly shortened: readonly string[];
  /** The beliefs and entity summaries that it shows. */
  readonly revisable: readonly SourceItem[];
}

export interface PackingOptions {
  readonly action: LlmAction;
  readonly system: string;
  readonly revisable: readonly SourceItem[];
  readonly requestTokens: number;
  readonly count: TokenCounter;
  readonly key?: string;
}

/** `maxCharsPerToken` is more than any text has, so only the count of tokens cuts a source. */
const [maxSubjectChars, maxLabelChars, maxCharsPerToken] = [3000, 120, 8];
const enclose = (lines: readonly string[]) => `<material>\n${lines.join("")}</material>`;

/** Beliefs and entities are a project's own, so a request to reflect holds one project's sources. */
export function groupIntoBatches(action: LlmAction, sources: readonly SourceItem[]): (readonly SourceItem[])[] {
  return action === "reflect" ? [...groupBy(sortFailuresFirst(sources), ({ project }) => project).values()] : [sources];
}

/** As many of the first sources of a batch as fit. */
export function packRequest(queue: readonly SourceItem[], packing: PackingOptions): ReflectionRequest {
  const { system, count, requestTokens } = packing;
  let room = requestTokens - count(system) - count(enclose([]));
  const longestLine = room / 2;
  const [lines, shortened]: [string[], string[]] = [[], []];
  // Every encoding cuts after a line end, so the lines' counts add up.
  const take = (items: readonly SourceItem[], spared: number) => {
    const before = lines.length;
    for (const item of items) {
      const { line, isCut } = toMaterialLine(item, longestLine, packing);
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
  const revisable = take(sortByRelevance(inSight, sources), 0);
  const user = enclose(lines);
  return { system, user, sources, shortened, revisable, tokens: count(system) + count(user) };
}

function sortByRelevance(items: readonly SourceItem[], sources: readonly SourceItem[]): SourceItem[] {
  const subject = extractGist(
    items.length > 0 ? sources.map(({ text }) => text.slice(0, maxSubjectChars)).join("\n") : "",
  );
  return items
    .map((item) => ({ item, nearness: measureOverlap(extractGist(item.text), subject).ofShorter }))
    .sort((a, b) => b.nearness - a.nearness)
    .map(({ item }) => item);
}

/** Redacted before it is cut, since half a secret would pass the scan. No text can close the material. */
function toMaterialLine(source: SourceItem, maxTokens: number, { count, key = "" }: PackingOptions) {
  const safe = (text: string) => screen(redactApiKey(text, key)).text;
  const { id, type, title, date, details } = source;
  const sections = splitSections(source).map(({ text }) => text);
  const whole = safe([...sections, ...(details.evidence ?? []).map((one) => `Evidence: ${one}`)].join("\n"));
  for (
    let length = Math.min(whole.length + maxLabelChars, Math.floor(maxTokens * maxCharsPerToken));
    ;
    length = Math.floor(length * 0.7)
  ) {
    const text = whole.length > length ? `${whole.slice(0, length).toWellFormed()}…` : whole;
    const [heading, outcome] = [title, details.outcome].map(
      (label) => label && safe(label).slice(0, Math.min(length, maxLabelChars)).toWellFormed(),
    );
    const fields = { id, type, title: heading, date: date.slice(0, 10), outcome, confidence: details.confidence, text };
    const line = `${JSON.stringify(fields).replaceAll("<", "\\u003c")}\n`;
    if (length <= 0 || count(line) <= maxTokens) return { line, isCut: text !== whole };
  }
}

/** Sources that may go in one request, and the beliefs and summaries that may go with them. */
type Batch = Pick<ReflectionRequest, "sources" | "revisable">;

/** Less than this would leave a source only a few sentences beside the instructions. */
const minRequestTokens = 900;
/** Of what a server read, the share to send. The rest is for its own way of counting, and for the answer. */
const shareToSend = 0.6;

/** The requests of one run. A request stays first until it is finished, split or shrunk. */
export class RequestQueue {
  readonly #batches: Batch[];

  constructor(
    sources: readonly SourceItem[],
    private packing: PackingOptions,
    private tokensLeft: number,
  ) {
    this.#batches = groupIntoBatches(packing.action, sources).map((batch) => ({
      sources: batch,
      revisable: packing.revisable,
    }));
  }

  /** Undefined when no source or no budget is left. */
  next(): ReflectionRequest | undefined {
    const [batch] = this.#batches;
    const request = batch && packRequest(batch.sources, { ...this.packing, revisable: batch.revisable });
    return request && request.sources.length > 0 && request.tokens <= this.tokensLeft ? request : undefined;
  }

  /** Only this spends the budget, so that a run always gets past a refusal. */
  finish(request: ReflectionRequest): void {
    this.tokensLeft -= request.tokens;
    this.#replace(request, []);
  }

  /** Halves a request, to find what was refused in it. False if one source alone was. */
  split(request: ReflectionRequest): boolean {
    const { sources } = request;
    const revisable = this.#batches[0]?.revisable ?? [];
    const middle = Math.ceil(sources.length / 2);
    if (sources.length > 1)
      this.#replace(
        request,
        [sources.slice(0, middle), sources.slice(middle)].map((half) => ({ sources: half, revisable })),
      );
    else if (request.revisable.length > 0) this.#replace(request, [{ sources, revisable: [] }]);
    else return false;
    return true;
  }

  /** Makes this and later requests well under `tokens`. False if they cannot be. */
  shrink(tokens: number): boolean {
    const requestTokens = Math.max(minRequestTokens, Math.floor(tokens * shareToSend));
    if (requestTokens >= tokens) return false;
    this.packing = { ...this.packing, requestTokens };
    return true;
  }

  #replace(request: ReflectionRequest, parts: readonly Batch[]): void {
    const { sources = [], revisable = [] } = this.#batches.shift() ?? {};
    const rest = sources.slice(request.sources.length);
    this.#batches.unshift(...parts, ...(rest.length > 0 ? [{ sources: rest, revisable }] : []));
  }
}
