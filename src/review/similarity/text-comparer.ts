import type { Encoder } from "../../embedding/encoder.ts";
import { canRead, type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { cosineSimilarity, type Vector } from "../../embedding/vectors.ts";
import { findQueryManifest } from "../../indexing/vectors/model-choice.ts";
import { loadEncoder } from "../../search/query/embed.ts";
import { extractGist, type Gist, isRewording, mayAgree, measureOverlap } from "../../text/analysis/rewording.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { SimilarItem } from "../schemas.ts";
import { choosesDifferently, extractRuleFeatures, isSubstitution, type RuleFeatures } from "./rule-features.ts";

export interface TextSimilarity {
  readonly relation: SimilarItem["relation"] | undefined;
  /** From 0 to 1. */
  readonly score: number;
}

/** Thresholds on similarity of meaning, where 0 is unrelated and 1 is the same text. */
const minMeaning = { sameSubject: 0.45, sameQuestion: 0.7, sameStatement: 0.85 };
/** Thresholds on the share of terms that two statements have in common. */
const minOverlap = { some: 0.28, many: 0.35, most: 0.5, despiteMeaning: 0.6 };
/** Sharing only these terms does not give two statements a common subject. */
const genericTerms = new Set(["us", "use", "用"]);

/**
 * Compares statements by their words or, if a model is on this machine, by their meaning. It caches each text's
 * analysis.
 */
export class TextComparer {
  readonly #gists = new Map<string, Gist>();
  readonly #features = new Map<string, RuleFeatures>();
  readonly #vectors = new Map<string, Vector>();
  #model: Promise<{ manifest: EncoderManifest; encoder: Encoder } | undefined> | undefined;

  constructor(private readonly readContext: ReadContext) {}

  byWords(a: string, b: string): TextSimilarity {
    return this.#compare(a, b, undefined);
  }

  async byMeaning(a: string, b: string): Promise<TextSimilarity> {
    const first = await this.embed(a);
    const second = await this.embed(b);
    if (!first || !second) return this.byWords(a, b);
    const { unrelated } = first.manifest.calibration;
    return this.#compare(a, b, (cosineSimilarity(first.vector, second.vector) - unrelated) / (1 - unrelated));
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
    // If the model does not load, words alone are compared. `ams doctor` reports the cause.
    return (
      manifest &&
      loadEncoder(manifest, settings).then(
        (encoder) => ({ manifest, encoder }),
        () => undefined,
      )
    );
  }

  #compare(a: string, b: string, meaning: number | undefined): TextSimilarity {
    const gistA = this.gistOf(a);
    const gistB = this.gistOf(b);
    const { ofBoth: overlap, shared } = measureOverlap(gistA, gistB);
    const agree = mayAgree(gistA, gistB);
    const score = meaning === undefined ? overlap : (overlap + Math.max(0, meaning)) / 2;
    if (a === b) return { relation: "duplicate", score };

    const seemsTheSame = (agree && (meaning ?? 0) >= minMeaning.sameStatement) || isRewording(gistA, gistB);
    const isClose = seemsTheSame || overlap >= minOverlap.most || (meaning ?? 0) >= minMeaning.sameQuestion;
    if (isClose || overlap >= minOverlap.many) {
      const ruleA = this.#featuresOf(a);
      const ruleB = this.#featuresOf(b);
      // Qualifiers such as "the oldest" bring words of their own, so two qualified rules share fewer terms.
      const bothQualified = ruleA.qualifiers !== "" && ruleB.qualifiers !== "";
      if ((isClose || bothQualified) && choosesDifferently(ruleA, ruleB)) return { relation: "may_conflict", score };
      if (seemsTheSame || isRewording(ruleA.gist, ruleB.gist))
        return { relation: isSubstitution(ruleA, ruleB) ? "may_conflict" : "duplicate", score };
    }

    if (!sharesSubject(overlap, shared, meaning)) return { relation: undefined, score };
    const onlyInA = gistA.terms.size - shared.length;
    const onlyInB = gistB.terms.size - shared.length;
    const differs = !agree || (onlyInA > 0 && onlyInB > 0 && onlyInA + onlyInB <= 3);
    return { relation: differs && overlap >= minOverlap.most ? "may_conflict" : "related", score };
  }

  #featuresOf(text: string): RuleFeatures {
    const features = this.#features.get(text) ?? extractRuleFeatures(text);
    this.#features.set(text, features);
    return features;
  }

  gistOf(text: string): Gist {
    const gist = this.#gists.get(text) ?? extractGist(text);
    this.#gists.set(text, gist);
    return gist;
  }
}

/** A few shared words do not make a shared subject if the model finds the meanings unrelated. */
function sharesSubject(overlap: number, sharedTerms: readonly string[], meaning: number | undefined): boolean {
  if (meaning !== undefined) return meaning >= minMeaning.sameSubject || overlap >= minOverlap.despiteMeaning;
  const isGeneric = sharedTerms.every((term) => genericTerms.has(term));
  return overlap >= (isGeneric ? minOverlap.most : minOverlap.some);
}
