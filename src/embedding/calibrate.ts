import { readFileSync } from "node:fs";
import { mean } from "es-toolkit";
import { packagePath } from "../platform/paths.ts";
import type { Encoder } from "./encoder.ts";
import type { Calibration } from "./manifest.ts";
import { cosineOf, type Vector } from "./vectors.ts";

/** A few probes cannot show a model's rare accidents, so this is what the measured ones have. */
export const typicalNoise = { english: 1.1, foreign: 1.45, across: 1.15 };

/** For a model that was never trained to tell the two apart. */
const minGap = 0.02;

/** Measures a model on probes from many fields: each question with its own answer, and with the others' answers. */
export async function calibrate(encoder: Encoder): Promise<Calibration> {
  const lines = readFileSync(packagePath("models", "probes.tsv"), "utf8").trim().split("\n");
  const probes: { question: Vector; answer: Vector }[] = [];
  for (const [question = "", text = ""] of lines.map((line) => line.split("\t"))) {
    const [answer] = await encoder.embedPassage({ lead: "", text });
    probes.push({ question: await encoder.embedQuery(question), answer: answer as Vector });
  }
  const related = mean(probes.map(({ question, answer }) => cosineOf(question, answer)));
  const byChance = probes.flatMap((probe) =>
    probes.flatMap((other) => (other === probe ? [] : cosineOf(probe.question, other.answer))),
  );
  const unrelated = mean(byChance);
  const gap = Math.max(minGap, related - unrelated);
  return {
    unrelated: Number(unrelated.toFixed(3)),
    related: Number((unrelated + gap).toFixed(3)),
    noise: typicalNoise,
  };
}
