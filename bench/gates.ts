// A gate is a minimum or a maximum for one figure. `ams bench` fails if a gate is not met.
import * as z from "zod";
import type { BenchReport } from "../src/bench/operations.ts";
import { parseInputJson, readInputFile } from "./support/input-files.ts";

const Gate = z
  .strictObject({ min: z.number().optional(), max: z.number().optional() })
  .refine(({ min, max }) => min !== undefined || max !== undefined, "needs a min or a max");
const Gates = z.record(z.string(), Gate).refine((gates) => Object.keys(gates).length > 0, "has no gate");

/** The gates, keyed by the name of their figure. */
export type Gates = z.output<typeof Gates>;

export function readGates(path: string): Gates {
  return parseInputJson(readInputFile(path), Gates, path);
}

/** A figure that was not measured fails its gate, so a misspelt name cannot pass. */
export function checkGates(gates: Gates, figures: Record<string, number>): BenchReport["gates"] {
  return Object.entries(gates).map(([figure, { min, max }]) => {
    const measured = figures[figure];
    const value = measured !== undefined && Number.isFinite(measured) ? measured : null;
    const rule = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`]
      .filter(Boolean)
      .join(" and ");
    return { figure, rule, value, passed: value !== null && value >= (min ?? value) && value <= (max ?? value) };
  });
}
