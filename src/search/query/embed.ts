// Embeds a query. Only a search that uses vectors loads this file, and a search never waits for a download.

import type { Settings } from "../../config/settings.ts";
import { builtInModel, findManifest } from "../../embedding/catalogue.ts";
import type { Encoder } from "../../embedding/encoder.ts";
import { canRead, type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { findModel } from "../../embedding/model-store.ts";
import type { Vector } from "../../embedding/vectors.ts";
import { countPending } from "../../indexing/db/embedding-queue.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { chooseQueryModel } from "../../indexing/vectors/model-choice.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { type Database, isCorruptionError, selectValue } from "../../platform/sqlite/connection.ts";
import type { Notice } from "../../transactions/read-context.ts";
import { enableVectors } from "../reader/vectors.ts";

export interface QueryEmbedding {
  /** The vector of each variant, by its text. A variant that the model cannot read has none. */
  readonly vectors?: ReadonlyMap<string, Vector>;
  /** The id of the vector space that the vectors are in. */
  readonly space?: string;
  readonly model?: EncoderManifest;
  /** Says why there are no vectors, or why they reach only part of the memory. */
  readonly notice?: Notice;
}

export async function embedVariants(
  db: Database,
  settings: Settings,
  texts: readonly string[],
): Promise<QueryEmbedding> {
  if (settings.model === "off") {
    const message = "The model is off, so meaning was not searched.";
    return { notice: { code: "model_off", message, fix: "Set AMS_MODEL=auto and run `ams index`." } };
  }
  const textsWithLetters = texts.filter((text) => /\p{L}/u.test(text));
  if (textsWithLetters.length === 0 || !selectValue(db, "SELECT 1 FROM chunks")) return {};
  try {
    const name = chooseQueryModel(db, settings) ?? settings.model;
    const manifest = findManifest(name, settings.modelDir);
    if (!manifest) throw new AmsError("MODEL_UNAVAILABLE", `The model ${name} is not pulled yet.`, "Run `ams index`.");
    const readable = textsWithLetters.filter((text) => canRead(manifest, text));
    if (readable.length === 0) return { notice: unreadableNotice(manifest, textsWithLetters) };
    return await embedWith(manifest, readable, db, settings);
  } catch (error) {
    if (isCorruptionError(error)) throw error;
    const fix = error instanceof AmsError ? error.fix : "Set AMS_MODEL=off to search by keyword alone.";
    return { notice: { code: "model_unavailable", message: `${messageOf(error)} Meaning was not searched.`, fix } };
  }
}

async function embedWith(
  manifest: EncoderManifest,
  texts: readonly string[],
  db: Database,
  settings: Settings,
): Promise<QueryEmbedding> {
  const space = vectorSpaceId(manifest);
  const hasVectors = selectValue(db, "SELECT 1 FROM vectors");
  if (!hasVectors || readMeta(db, "space") !== space) {
    if (!hasVectors && countPending(db, settings) === 0) return {};
    // This throws if the model is missing, which is the more useful reason to give.
    await findModel(manifest, settings);
    return { notice: pendingNotice("No chunk has a vector from this model yet, so meaning was not searched.") };
  }

  await enableVectors(db);
  const encoder = await loadEncoder(manifest, settings);
  const vectors = new Map<string, Vector>();
  for (const text of texts) vectors.set(text, await encoder.embedQuery(text));

  const pending = countPending(db, settings);
  const message = `${pending} ${pending === 1 ? "chunk has" : "chunks have"} no vector yet, and can be found by keyword only.`;
  return { vectors, space, model: manifest, notice: pending > 0 ? pendingNotice(message) : undefined };
}

const encoders = new Map<string, Promise<Encoder>>();

/** Loads a model once for each process. It fails if the model has not been downloaded. */
export async function loadEncoder(manifest: EncoderManifest, settings: Settings): Promise<Encoder> {
  const space = vectorSpaceId(manifest);
  const { Encoder } = await import("../../embedding/encoder.ts");
  const encoder = encoders.get(space) ?? findModel(manifest, settings).then(Encoder.load);
  encoders.set(space, encoder);
  encoder.catch(() => encoders.delete(space));
  return encoder;
}

function pendingNotice(message: string): Notice {
  return { code: "vectors_pending", message, fix: "Run `ams index`." };
}

function unreadableNotice({ id, scripts }: EncoderManifest, texts: readonly string[]): Notice {
  const isEnglishOnly = scripts.length === 1;
  const canSwitch = texts.some((text) => canRead(builtInModel("multilingual"), text));
  return {
    code: "query_unreadable",
    message: `The model ${id} ${isEnglishOnly ? "is English-only and " : ""}cannot read this query, so meaning was not searched.`,
    fix: `Add an English wording with --also (alt_queries)${canSwitch ? ", or run `ams models use multilingual` and `ams index`" : ""}.`,
  };
}
