import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { replaceFile } from "../platform/durable.ts";
import { AmsError, messageOf, systemCodeOf } from "../platform/errors.ts";
import { withLock } from "../platform/lock.ts";
import { decodeText } from "../text/decode.ts";
import { tokenEncodings } from "../text/tokens.ts";
import { namePattern, nameRule } from "./names.ts";
import { phaseIds } from "./phases.ts";

const name = z.string().regex(namePattern, nameRule);
const folder = z.string().min(1);

// Loose, so that keys from a newer release or another tool survive a rewrite.
const GlobalConfig = z.looseObject({
  activeUser: name.optional(),
  activeRepository: name.optional(),
  repositories: z.record(name, z.looseObject({ memoryDir: folder, indexDir: z.string().optional() })).optional(),
  model: z.string().min(1).optional(),
  rerank: z.boolean().optional(),
  tokenizer: z.enum(tokenEncodings).optional(),
  phases: z
    .partialRecord(
      z.enum(phaseIds),
      z
        .strictObject({ items: z.int().min(1).max(100), chars: z.int().min(50), favours: z.array(z.string()) })
        .partial(),
    )
    .optional(),
  task: z
    .strictObject({ chars: z.int().min(50), cooldownMinutes: z.number().min(0) })
    .partial()
    .optional(),
});
export type GlobalConfig = z.infer<typeof GlobalConfig>;

export function readGlobalConfig(home: string): GlobalConfig {
  const path = join(home, "config.json");
  const invalid = (problem: string) => new AmsError("INVALID_CONFIG", `${path}: ${problem}`, "Correct that file.");
  let data: unknown;
  try {
    data = JSON.parse(decodeText(readFileSync(path)).text.trim() || "{}");
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return {};
    throw invalid(messageOf(error));
  }
  const { data: config, error } = GlobalConfig.safeParse(data);
  if (config) return config;
  throw invalid(
    error.issues.map((issue) => `${issue.path.join(".") || "the whole file"}: ${issue.message}`).join("; "),
  );
}

/** Lets `edit` change the configuration in place, under a lock, so that two commands never lose each other's change. */
export function updateGlobalConfig<T>(home: string, edit: (config: GlobalConfig) => T | Promise<T>): Promise<T> {
  return withLock(join(home, "state", "config.lock"), { patienceMs: 30_000 }, async () => {
    const config = readGlobalConfig(home);
    const result = await edit(config);
    await replaceFile(join(home, "config.json"), `${JSON.stringify(config, null, 2)}\n`);
    return result;
  });
}
