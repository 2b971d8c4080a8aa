import type { Settings } from "../config/settings.ts";
import type { Encoder } from "../embedding/encoder.ts";
import { canRead, chooseModel, type Manifest, vectorSpaceOf } from "../embedding/manifest.ts";
import { findModel } from "../embedding/model-store.ts";
import type { Vector } from "../embedding/vectors.ts";
import { countPending, readMeta } from "../indexing/index-file.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { type Database, isDamage, selectValue } from "../platform/sqlite.ts";
import type { Notice } from "./notices.ts";
import { enableVectors } from "./vector-stream.ts";

/** The query's vector, or why there is none, or why it reaches only part of the memory. */
export interface Meaning {
  readonly vector?: Vector;
  readonly space?: string;
  readonly notice?: Notice;
}

const encoders = new Map<string, Encoder>();

/** Uses the model only if it is here already: a search never waits for a download. */
export async function meaningOf(db: Database, settings: Settings, query: string): Promise<Meaning> {
  const manifest = chooseModel(settings.model);
  if (!manifest) {
    return {
      notice: {
        code: "model_off",
        message: "The model is off, so meaning was not searched.",
        fix: "Set AMS_MODEL=auto and run `ams index`.",
      },
    };
  }
  if (!/\p{L}/u.test(query) || !selectValue(db, "SELECT 1 FROM chunks")) return {};
  if (!canRead(manifest, query)) {
    const message = `The model ${manifest.id} is English-only and cannot read this query, so meaning was not searched.`;
    return { notice: { code: "query_unreadable", message, fix: "To search by meaning, ask in English." } };
  }
  const space = vectorSpaceOf(manifest);
  try {
    if (readMeta(db, "space") !== space || !selectValue(db, "SELECT 1 FROM vectors")) {
      findModel(manifest, settings); // if it is missing, that is the better reason
      return { notice: pendingNotice("No chunk has a vector yet, so meaning was not searched.") };
    }
    await enableVectors(db);
    const vector = await (await encoderFor(manifest, space, settings)).embedQuery(query);
    const pending = countPending(db);
    const message = `${pending} ${pending === 1 ? "chunk has" : "chunks have"} no vector yet, and can be found by keyword only.`;
    return { vector, space, notice: pending > 0 ? pendingNotice(message) : undefined };
  } catch (error) {
    if (isDamage(error)) throw error;
    const fix = error instanceof AmsError ? error.fix : "Set AMS_MODEL=off to search by keyword alone.";
    return { notice: { code: "model_unavailable", message: `${messageOf(error)} Meaning was not searched.`, fix } };
  }
}

function pendingNotice(message: string): Notice {
  return { code: "vectors_pending", message, fix: "Run `ams index`." };
}

async function encoderFor(manifest: Manifest, space: string, settings: Settings): Promise<Encoder> {
  const { Encoder } = await import("../embedding/encoder.ts");
  const encoder = encoders.get(space) ?? (await Encoder.load(findModel(manifest, settings)));
  encoders.set(space, encoder);
  return encoder;
}
