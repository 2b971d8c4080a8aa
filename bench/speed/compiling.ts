import { Encoder } from "../../src/embedding/encoder.ts";
import { pullModel } from "../../src/embedding/pull.ts";
import { sum } from "../../src/platform/collections.ts";
import type { Findings } from "../findings.ts";
import { fillMemory, passagesOf, type Setting, withDatabase } from "./prepare.ts";
import { timeCalls } from "./timing.ts";

/** The English model's original weights. */
const uncompiled = "sentence-transformers/all-MiniLM-L6-v2";

/** The same network as AMS compiles it and as the hub's int8 file has it, taking turns on each passage. */
export async function measureCompiled(setting: Setting): Promise<Findings> {
  const { workspace, sizes, model } = setting;
  await fillMemory(setting, sizes.embeddedNotes);
  const passages = await withDatabase(setting, passagesOf);
  const encoders = [
    await Encoder.load(model),
    await Encoder.load(await pullModel(uncompiled, workspace.settings, setting)),
  ];
  const turns = passages.flatMap((passage, index) =>
    (index % 2 === 0 ? encoders : encoders.toReversed()).map((encoder) => ({ encoder, passage })),
  );
  const times = await timeCalls(turns.length, (index) => {
    setting.signal?.throwIfAborted();
    const turn = turns[index];
    return turn?.encoder.embedPassage(turn.passage);
  });
  const [hub = 0, compiled = 0] = encoders.map(
    (encoder) => (1000 * passages.length) / sum(times.filter((_, index) => turns[index]?.encoder === encoder)),
  );
  return { figures: { hub_int8_per_second: hub, compiled_per_second: compiled, times_hub_int8: compiled / hub } };
}
