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
  /** The ids of the items that had to be cut to fit. */
  readonly shortened: readonly string[];
  /** The beliefs and entity summaries that the request includes. */
  readonly revisable: readonly SourceItem[];
}

interface PackingOptions {
  readonly action: LlmAction;
  readonly system: string;
  readonly revisable: readonly SourceItem[];
  readonly requestTokens: number;
  readonly countTokens: TokenCounter;
  readonly key?: string;
}

const maxSubjectChars = 3000;
const maxLabelChars = 120;
/** No real text has this many characters per token, so only the token count ever cuts a source. */
const maxCharsPerToken = 8;

const enclose = (lines: readonly string[]) => `<material>\n${lines.join("")}</material>`;

/** Beliefs and entities belong to a project, so each batch for `reflect` holds the sources of one project. */
export function groupIntoBatches(action: LlmAction, sources: readonly SourceItem[]): (readonly SourceItem[])[] {
  return action === "reflect" ? [...groupBy(sortFailuresFirst(sources), ({ project }) => project).values()] : [sources];
}

/** Builds a request from as many of the batch's first sources as fit. */
export function packRequest(batch: readonly SourceItem[], packing: PackingOptions): ReflectionRequest {
  const { system, countTokens, requestTokens } = packing;
  let tokensLeft = requestTokens - countTokens(system) - countTokens(enclose([]));
  const maxLineTokens = tokensLeft / 2;
  const lines: string[] = [];
  const shortened: string[] = [];
  // Every tokenizer splits after a line end, so the token counts of the lines add up.
  const take = (items: readonly SourceItem[], reservedTokens: number) => {
    const before = lines.length;
    for (const item of items) {
      const { line, isCut } = toMaterialLine(item, maxLineTokens, packing);
      const tokens = countTokens(line);
      if (tokens > tokensLeft - reservedTokens) break;
      tokensLeft -= tokens;
      lines.push(line);
      if (isCut) shortened.push(item.id);
    }
    return items.slice(0, lines.length - before);
  };
  const visible = packing.revisable.filter(({ project }) => project === undefined || project === batch[0]?.project);
  const sources = take(batch, visible.length > 0 ? tokensLeft / 3 : 0);
  const revisable = take(sortByRelevance(visible, sources), 0);
  const user = enclose(lines);
  return { system, user, sources, shortened, revisable, tokens: countTokens(system) + countTokens(user) };
}

function sortByRelevance(items: readonly SourceItem[], sources: readonly SourceItem[]): SourceItem[] {
  const subject = extractGist(
    items.length > 0 ? sources.map(({ text }) => text.slice(0, maxSubjectChars)).join("\n") : "",
  );
  return items
    .map((item) => ({ item, overlap: measureOverlap(extractGist(item.text), subject).ofShorter }))
    .sort((a, b) => b.overlap - a.overlap)
    .map(({ item }) => item);
}

/**
 * Renders a source as a line of JSON. The text is redacted before it is cut, because half a secret would pass the scan,
 * and `<` is escaped so that no text can close the <material> tag.
 */
function toMaterialLine(source: SourceItem, maxTokens: number, { countTokens, key = "" }: PackingOptions) {
  const redactText = (text: string) => screen(redactApiKey(text, key)).text;
  const { id, type, title, date, details } = source;
  const sections = splitSections(source).map(({ text }) => text);
  const whole = redactText(
    [...sections, ...(details.evidence ?? []).map((quotation) => `Evidence: ${quotation}`)].join("\n"),
  );
  let length = Math.min(whole.length + maxLabelChars, Math.floor(maxTokens * maxCharsPerToken));
  while (true) {
    const text = whole.length > length ? `${whole.slice(0, length).toWellFormed()}…` : whole;
    const [heading, outcome] = [title, details.outcome].map(
      (label) => label && redactText(label).slice(0, Math.min(length, maxLabelChars)).toWellFormed(),
    );
    const fields = { id, type, title: heading, date: date.slice(0, 10), outcome, confidence: details.confidence, text };
    const line = `${JSON.stringify(fields).replaceAll("<", "\\u003c")}\n`;
    if (length <= 0 || countTokens(line) <= maxTokens) return { line, isCut: text !== whole };
    length = Math.floor(length * 0.7);
  }
}

/** Sources that may go in one request, and the beliefs and summaries that may go with them. */
type Batch = Pick<ReflectionRequest, "sources" | "revisable">;

/** A smaller request would leave only a few sentences for a source, beside the instructions. */
const minRequestTokens = 900;
/** The share of a server's limit to send. The rest allows for its different tokenizer, and for the answer. */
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

  /** Returns undefined when no source or no budget is left. */
  next(): ReflectionRequest | undefined {
    const [batch] = this.#batches;
    const request = batch && packRequest(batch.sources, { ...this.packing, revisable: batch.revisable });
    return request && request.sources.length > 0 && request.tokens <= this.tokensLeft ? request : undefined;
  }

  /** Only a finished request spends the budget, so that a run always gets past a refusal. */
  finish(request: ReflectionRequest): void {
    this.tokensLeft -= request.tokens;
    this.#replace(request, []);
  }

  /** Halves a refused request, to find the source that caused the refusal. Returns false for a lone source. */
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

  /** Keeps this and later requests well under `tokens`. Returns false if they cannot be made that small. */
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
