import type { Settings } from "../../config/settings.ts";
import { canonicalModelName, findManifest } from "../../embedding/catalogue.ts";
import type { EncoderManifest } from "../../embedding/manifest.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { readMeta } from "../db/index-file.ts";

interface ModelChoice {
  /** The model's canonical name. */
  readonly name: string;
  /** Why the `auto` setting chose this model. It is absent if the user named the model. */
  readonly reason?: string;
}

/**
 * The multilingual model is weaker on English and half as fast, so a few notes in another language do not call for it.
 */
const minForeignShare = 0.1;

/** Chooses the model that embeds the chunks. Returns undefined if the model is turned off. */
export function chooseIndexModel(db: Database, settings: Settings): ModelChoice | undefined {
  if (settings.model === "off") return undefined;
  if (settings.model !== "auto") return { name: canonicalModelName(settings.model) };

  // A job that runs with no locale must not undo the choice that the user's own locale made.
  const language = settings.language ?? readMeta(db, "language");
  const share = measureForeignShare(db);
  const percent = `${Math.floor(100 * share)}%`;
  if (share >= minForeignShare) return { name: "multilingual", reason: `${percent} of the memory is not in English` };
  if (language && language !== "en") return { name: "multilingual", reason: `the locale's language is ${language}` };
  const reason =
    share > 0 ? `under ${100 * minForeignShare}% of the memory is not in English` : "the memory is in English";
  return { name: "english", reason };
}

/** Chooses the model that embeds a query. Under `auto` that is the index's own model, whatever the caller's locale. */
export function chooseQueryModel(db: Database, settings: Settings): string | undefined {
  return (settings.model === "auto" && readMeta(db, "model")) || chooseIndexModel(db, settings)?.name;
}

/**
 * The share of non-English chunks, among all or among Knowledge if that is higher: English chats must not outvote a
 * team's Chinese notes.
 */
function measureForeignShare(db: Database): number {
  if (!selectValue(db, "SELECT 1 FROM chunks WHERE is_foreign")) return 0;
  const sql = `
    SELECT avg(is_foreign), avg(is_foreign) FILTER (WHERE tier = 'knowledge')
    FROM items CROSS JOIN chunks ON item = items.id WHERE tokens IS NOT 0`;
  return Math.max(...(statement<number[]>(db, sql).raw().get() ?? []));
}

/**
 * Returns undefined if the model setting is wrong. That must not stop a keyword search, and whatever needs the model
 * reports it.
 */
export function findQueryManifest(db: Database, settings: Settings): EncoderManifest | undefined {
  try {
    const name = chooseQueryModel(db, settings);
    return name === undefined ? undefined : findManifest(name, settings.modelDir);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}
