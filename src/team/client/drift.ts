import { DriftChecker } from "../../drift/checker.ts";
import type { Context } from "../../operations/operation.ts";
import { isRecord } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { callRelay, type TeamConnection } from "./connection.ts";

/** The same time that a local search gives git. */
const gitTimeoutMs = 300;

/** Adds drift warnings to a server's search results. The server has no checkout to compare the cited files with. */
export async function markDrift(
  output: Record<string, unknown>,
  connection: TeamConnection,
  { settings, monitor }: Context,
) {
  const { checkout, home } = settings;
  const results = output.results ?? Object(output.context_pack).sections ?? [output];
  const items = [results]
    .flat()
    .filter(isRecord)
    .filter(({ id, tier }) => typeof id === "string" && tier === "knowledge");
  if (!checkout || items.length === 0) return;
  try {
    const { citations } = await callRelay(connection, "relay_citations", { ids: items.map(({ id }) => String(id)) });
    const drifts = new DriftChecker(checkout, home, gitTimeoutMs).checkItems(citations);
    for (const [index, item] of items.entries()) Object.assign(item, drifts[index]);
  } catch (error) {
    monitor.signal?.throwIfAborted();
    monitor.say?.(`The results were not checked for drift: ${messageOf(error)}`);
  }
}
