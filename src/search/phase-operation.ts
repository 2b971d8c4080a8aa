import * as z from "zod";
import { phaseIds, resolvePhase } from "../config/phases.ts";
import { defineOperation } from "../operations/operation.ts";

export const phases = defineOperation({
  name: "phases",
  summary: "Show the phases P0 to P6: when each is for, what it favours, and its budget",
  command: "phases",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    phases: z.array(
      z.object({
        phase: z.enum(phaseIds),
        name: z.string(),
        when: z.string(),
        favours: z.array(z.string()).readonly(),
        items: z.int(),
        chars: z.int(),
      }),
    ),
    task: z.object({ chars: z.int(), cooldown_minutes: z.number() }),
  }),
  run: async (_input, { settings: { config, task } }) => ({
    phases: phaseIds.map((phase) => resolvePhase(phase, config.phases)),
    task: { chars: task.chars, cooldown_minutes: task.cooldownMinutes },
  }),
});
