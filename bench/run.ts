// The entry point of `ams bench`: reads the inputs, runs the chosen measurements, and checks the gates.

import { availableParallelism, cpus } from "node:os";
import type { BenchInput, BenchReport, RunBench } from "../src/bench/operations.ts";
import type { Settings } from "../src/config/settings.ts";
import { AmsError, messageOf } from "../src/platform/errors.ts";
import { replaceFile } from "../src/platform/fs/durable.ts";
import { absolutePath, packagePath } from "../src/platform/fs/paths.ts";
import { drawChart } from "./chart.ts";
import { checkGates, type Gates, readGates } from "./gates.ts";
import { readBeirSuite, readChatSuite } from "./ranking/beir.ts";
import { measureChats } from "./ranking/chats.ts";
import { measureBuiltInSuite, measureOwnMemory, measureSuites } from "./ranking/suites.ts";
import { readRankingTasks } from "./ranking/tasks.ts";
import { measureSpeed, selectSpeedParts } from "./speed/parts.ts";
import { type Measurement, mergeMeasurements } from "./support/measurement.ts";
import { taskLevelGates } from "./task-level/figures.ts";
import { measureTaskLevel } from "./task-level/measure.ts";
import { readTaskLevelOptions } from "./task-level/options.ts";

const builtInGates = (name: string) => readGates(packagePath("bench", "gates", `${name}.json`));

/** Reads every input file before anything is measured, so that a mistake in one does not waste a long run. */
function readInputs(input: BenchInput, settings: Settings) {
  const isDefault = !(input.suite || input.chats || input.tasks || input.scale || input.only);
  const scale = input.scale ?? (isDefault || input.only ? "small" : undefined);
  const suites = input.suite?.map((folder) => readBeirSuite(folder, input.within));
  if (input.within !== undefined && !suites?.some(({ tasks }) => tasks[0]?.tag))
    throw new AmsError("INVALID_INPUT", `within: no suite has metadata.${input.within}.`, "Check the key.");
  if (input.chart !== undefined && !scale)
    throw new AmsError("INVALID_INPUT", "chart: no speed is measured.", "Add --scale.");
  if (input.among !== undefined && !input.chats)
    throw new AmsError("INVALID_INPUT", "among: no chats are given.", "Add --chats.");
  const chatSuites = input.chats?.map(readChatSuite) ?? [];
  const taskLevel = readTaskLevelOptions(input, settings);
  const tasks = taskLevel || input.tasks === undefined ? undefined : readRankingTasks(input.tasks);
  const speedParts = selectSpeedParts(input.only, scale);

  const speedGates = Object.entries(scale ? builtInGates(scale) : {}).filter(([figure]) =>
    speedParts.some((part) => figure.startsWith(`${part}.`)),
  );
  const chosenGates = input.gate
    ? readGates(input.gate)
    : { ...(isDefault && builtInGates("ranking")), ...Object.fromEntries(speedGates) };
  const gates: Gates = { ...(taskLevel && taskLevelGates), ...chosenGates };
  return { isDefault, scale, suites, chatSuites, taskLevel, tasks, speedParts, gates };
}

function describeFailedGate({ figure, rule, value }: BenchReport["gates"][number]): string {
  const actual = value === null ? "was not measured" : `is ${Number(value.toPrecision(4))}`;
  return `Gate failed: ${figure} must be ${rule}, but ${actual}.`;
}

export const runBench: RunBench = async (input, context) => {
  const started = performance.now();
  const { isDefault, scale, suites, chatSuites, taskLevel, tasks, speedParts, gates } = readInputs(
    input,
    context.settings,
  );

  const parts: Measurement[] = [];
  if (isDefault) parts.push(await measureBuiltInSuite(context, input));
  if (suites) parts.push(await measureSuites(suites, context, input));
  for (const suite of chatSuites) parts.push(await measureChats(suite, context, input));
  if (tasks) parts.push(await measureOwnMemory(tasks, context, input));
  if (scale) parts.push(await measureSpeed(speedParts, scale, context));
  const agentRuns = taskLevel && (await measureTaskLevel(taskLevel, context));
  if (agentRuns) parts.push(agentRuns);
  const { figures, notes } = mergeMeasurements(parts);

  const gateResults = checkGates(gates, figures);
  for (const gate of gateResults) if (!gate.passed) context.monitor.say?.(describeFailedGate(gate));
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${process.platform}, Node ${process.versions.node}`;
  // A chart that cannot be drawn or saved must not lose a long run's figures.
  try {
    if (input.chart) await replaceFile(absolutePath(input.chart), drawChart({ figures, machine }));
  } catch (error) {
    notes.push(`No chart was drawn: ${messageOf(error)}`);
  }
  return {
    passed: gateResults.every(({ passed }) => passed),
    machine,
    elapsed_ms: Math.round(performance.now() - started),
    figures,
    notes,
    gates: gateResults,
    ...(agentRuns && { runs: agentRuns.runs }),
  };
};
