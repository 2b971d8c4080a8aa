import type { Settings } from "../../config/settings.ts";
import { canonicalModelName, findManifest } from "../../embedding/catalogue.ts";
import type { EncoderManifest } from "../../embedding/manifest.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { readMeta } from "../db/index-file.ts";

export interface ModelChoice {
  /** Canonical. */
  readonly name: string;
  /** Why `auto` took it. */
  readonly reason?: string;
}

/** The multilingual model is weaker on English and half as fast, so a few stray notes do not call for it. */
const realShare = 0.1;

/** The model to index with; undefined if it is off. */
export function chooseIndexModel(db: Database, settings: Settings): ModelChoice | undefined {
  if (settings.model === "off") return undefined;
  if (settings.model !== "auto") return { name: canonicalModelName(settings.model) };

  // A job that runs with no locale must not undo the choice that the user's own locale made.
  const language = settings.language ?? readMeta(db, "language");
  const share = foreignShare(db);
  const percent = `${Math.floor(100 * share)}%`;
  if (share >= realShare) return { name: "multilingual", reason: `${percent} of the memory is not in English` };
  if (language && language !== "en") return { name: "multilingual", reason: `the locale's language is ${language}` };
  const reason = share > 0 ? `under ${100 * realShare}% of the memory is not in English` : "the memory is in English";
  return { name: "english", reason };
}

/** The model to embed a query with. Under `auto` it is the index's own, whatever the caller's locale. */
export function chooseQueryModel(db: Database, settings: Settings): string | undefined {
  return (settings.model === "auto" && readMeta(db, "model")) || chooseIndexModel(db, settings)?.name;
}

/** Of all chunks, or of Knowledge if that is more: English chats must not outvote a team's Chinese notes. */
function foreignShare(db: Database): number {
  if (!selectValue(db, "SELECT 1 FROM chunks WHERE is_foreign")) return 0;
  const sql = `
    SELECT avg(is_foreign), avg(is_foreign) FILTER (WHERE tier = 'knowledge')
    FROM items CROSS JOIN chunks ON item = items.id WHERE tokens IS NOT 0`;
  return Math.max(...(statement<number[]>(db, sql).raw().get() ?? []));
}

/** A wrong model setting must not stop a keyword search. Whatever needs the model reports it. */
export function findQueryManifest(db: Database, settings: Settings): EncoderManifest | undefined {
  try {
    const name = chooseQueryModel(db, settings);
    return name === undefined ? undefined : findManifest(name, settings.modelDir);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}
