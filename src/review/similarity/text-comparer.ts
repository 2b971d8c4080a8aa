import type { Encoder } from "../../embedding/encoder.ts";
import { canRead, type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { cosineSimilarity, type Vector } from "../../embedding/vectors.ts";
import { findQueryManifest } from "../../indexing/vectors/model-choice.ts";
import { loadEncoder } from "../../search/query/embed.ts";
import { extractGist, type Gist, isRewording, mayAgree, measureOverlap } from "../../text/analysis/rewording.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { choosesDifferently, extractRuleFeatures, isSubstitution, type RuleFeatures } from "./rule-features.ts";

export const relations = ["duplicate", "may_conflict", "related"] as const;

export interface TextSimilarity {
  readonly relation: (typeof relations)[number] | undefined;
  /** From 0 to 1. */
  readonly score: number;
}

/** In meaning, where 0 is unrelated and 1 the same text. */
const [sameSubject, sameQuestion, sameMeaning] = [0.45, 0.7, 0.85];
/** In terms that both have. */
const [sharesWords, sharesManyWords, sharesMostWords] = [0.28, 0.35, 0.5];
/** Two statements that share only this are about nothing in common. */
const genericTerms = new Set(["us", "use", "用"]);

/** Compares statements by their words, and by meaning if asked to and a model is on this machine. */
export class TextComparer {
  readonly #gists = new Map<string, Gist>();
  readonly #wordings = new Map<string, RuleFeatures>();
  readonly #vectors = new Map<string, Vector>();
  #model: Promise<{ manifest: EncoderManifest; encoder: Encoder } | undefined> | undefined;

  constructor(private readonly readContext: ReadContext) {}

  byWords(a: string, b: string): TextSimilarity {
    return this.#judge(a, b, undefined);
  }

  async byMeaning(a: string, b: string): Promise<TextSimilarity> {
    const [first, second] = [await this.embed(a), await this.embed(b)];
    if (!first || !second) return this.byWords(a, b);
    const { unrelated } = first.manifest.calibration;
    return this.#judge(a, b, (cosineSimilarity(first.vector, second.vector) - unrelated) / (1 - unrelated));
  }

  async embed(text: string): Promise<{ vector: Vector; space: string; manifest: EncoderManifest } | undefined> {
    this.#model ??= this.#loadModel();
    const model = await this.#model;
    if (!model || !canRead(model.manifest, text)) return undefined;
    const vector = this.#vectors.get(text) ?? (await model.encoder.embedQuery(text));
    this.#vectors.set(text, vector);
    return { vector, space: vectorSpaceId(model.manifest), manifest: model.manifest };
  }

  async #loadModel() {
    const { db, settings } = this.readContext;
    const manifest = findQueryManifest(db, settings);
    // Words alone will do; `ams doctor` says what is wrong with the model.
    return (
      manifest &&
      loadEncoder(manifest, settings).then(
        (encoder) => ({ manifest, encoder }),
        () => undefined,
      )
    );
  }

  #judge(a: string, b: string, meaning: number | undefined): TextSimilarity {
    const [first, second] = [this.gistOf(a), this.gistOf(b)];
    const { ofBoth, shared } = measureOverlap(first, second);
    const [added, dropped] = [first.terms.size - shared.length, second.terms.size - shared.length];
    const agree = mayAgree(first, second);
    const score = meaning === undefined ? ofBoth : (ofBoth + Math.max(0, meaning)) / 2;
    if (a === b) return { relation: "duplicate", score };
    const seemsTheSame = (agree && (meaning ?? 0) >= sameMeaning) || isRewording(first, second);
    const isClose = seemsTheSame || ofBoth >= sharesMostWords || (meaning ?? 0) >= sameQuestion;
    if (isClose || ofBoth >= sharesManyWords) {
      const [one, other] = [this.#wordingOf(a), this.#wordingOf(b)];
      // Two ways of selecting take many words of their own, and so leave fewer to share.
      const bothSelect = one.qualifiers !== "" && other.qualifiers !== "";
      if ((isClose || bothSelect) && choosesDifferently(one, other)) return { relation: "may_conflict", score };
      if (seemsTheSame || isRewording(one.gist, other.gist))
        return { relation: isSubstitution(one, other) ? "may_conflict" : "duplicate", score };
    }
    // A word in common is no subject in common, if the model says otherwise.
    const isNear =
      meaning === undefined
        ? ofBoth >= (shared.every((term) => genericTerms.has(term)) ? sharesMostWords : sharesWords)
        : meaning >= sameSubject || ofBoth >= 0.6;
    if (!isNear) return { relation: undefined, score };
    const differs = !agree || (added > 0 && dropped > 0 && added + dropped <= 3);
    return { relation: differs && ofBoth >= sharesMostWords ? "may_conflict" : "related", score };
  }

  #wordingOf(text: string): RuleFeatures {
    const wording = this.#wordings.get(text) ?? extractRuleFeatures(text);
    this.#wordings.set(text, wording);
    return wording;
  }

  gistOf(text: string): Gist {
    const gist = this.#gists.get(text) ?? extractGist(text);
    this.#gists.set(text, gist);
    return gist;
  }
}
