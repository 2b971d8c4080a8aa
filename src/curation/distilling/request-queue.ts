import { batchesOf, type Packing, packRequest, type Request } from "./requests.ts";
import type { Source } from "./sources.ts";

/** Sources that may go in one request, and the beliefs and summaries that may go with them. */
type Batch = Pick<Request, "sources" | "revisable">;

/** Less than this would leave a source only a few sentences beside the instructions. */
const minRequestTokens = 900;
/** Of what a server read, the share to send. The rest is for its own way of counting, and for the answer. */
const shareToSend = 0.6;

/** The requests of one run. A request stays first until it is finished, split or shrunk. */
export class RequestQueue {
  readonly #batches: Batch[];

  constructor(
    sources: readonly Source[],
    private packing: Packing,
    private tokensLeft: number,
  ) {
    this.#batches = batchesOf(packing.action, sources).map((batch) => ({
      sources: batch,
      revisable: packing.revisable,
    }));
  }

  /** Undefined when no source or no budget is left. */
  next(): Request | undefined {
    const [batch] = this.#batches;
    const request = batch && packRequest(batch.sources, { ...this.packing, revisable: batch.revisable });
    return request && request.sources.length > 0 && request.tokens <= this.tokensLeft ? request : undefined;
  }

  /** Only this spends the budget, so that a run always gets past a refusal. */
  finish(request: Request): void {
    this.tokensLeft -= request.tokens;
    this.#replace(request, []);
  }

  /** Halves a request, to find what was refused in it. False if one source alone was. */
  split(request: Request): boolean {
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

  #replace(request: Request, parts: readonly Batch[]): void {
    const { sources = [], revisable = [] } = this.#batches.shift() ?? {};
    const rest = sources.slice(request.sources.length);
    this.#batches.unshift(...parts, ...(rest.length > 0 ? [{ sources: rest, revisable }] : []));
  }
}
