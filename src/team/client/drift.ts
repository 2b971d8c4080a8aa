import { DriftChecker } from "../../drift/checker.ts";
import type { Context } from "../../operations/operation.ts";
import { isRecord } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { callRelay, type TeamConnection } from "./connection.ts";

/** As a recall on this machine gives git. */
const gitTimeoutMs = 300;

/** Gives a recall's answer the drift marks that the server, which has no checkout, could not. */
export async function markDrift(answer: Record<string, unknown>, link: TeamConnection, { settings, monitor }: Context) {
  const { checkout, home } = settings;
  const listed = answer.results ?? Object(answer.context_pack).sections ?? [answer];
  const items = [listed]
    .flat()
    .filter(isRecord)
    .filter(({ id, tier }) => typeof id === "string" && tier === "knowledge");
  if (!checkout || items.length === 0) return;
  try {
    const { citations } = await callRelay(link, "relay_citations", { ids: items.map(({ id }) => String(id)) });
    const drifts = new DriftChecker(checkout, home, gitTimeoutMs).checkItems(citations);
    for (const [index, item] of items.entries()) Object.assign(item, drifts[index]);
  } catch (error) {
    monitor.signal?.throwIfAborted();
    monitor.say?.(`The results were not checked for drift: ${messageOf(error)}`);
  }
}
