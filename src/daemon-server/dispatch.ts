import type { IncomingHttpHeaders } from "node:http";
import { requestedUser } from "../config/scope.ts";
import { toFailure } from "../operations/failure.ts";
import type { Caller, Operation } from "../operations/operation.ts";
import { isRecord } from "../platform/collections.ts";
import { AmsError, deserializeError, toAmsError } from "../platform/errors.ts";
import type { ActivityCounter } from "../usage/activity.ts";
import { filterOtherUsers, requiredRole, requireRole } from "./auth.ts";
import type { BackgroundWork } from "./background/background-work.ts";
import { identifyCall } from "./callers.ts";
import type { Log } from "./log.ts";
import type { RunningServer } from "./running-server.ts";

export interface DispatchRequest {
  readonly operation: Operation;
  /** The operation's input, and perhaps a `repository`. */
  readonly args: unknown;
  /** Stands in for the arguments. */
  readonly preset?: object;
  /** If the arguments name none. */
  readonly repository?: unknown;
  readonly channel: "mcp" | "rest";
  readonly headers: IncomingHttpHeaders;
  /** The route or tool only reads. With a preset, so can one whose operation writes. */
  readonly isRead: boolean;
  /** A read may still be given the fields that change a setting, as by REST's POST. */
  readonly takesSwitches?: boolean;
  readonly accepted?: Caller["accepted"];
}

/** Gives the output as JSON. */
export type Dispatch = (asked: DispatchRequest) => Promise<string>;

const maxCallsAtOnce = 512;
/** Not the caller's mistake, and an agent may never pass it on to a person. */
const faults = ["INTERNAL", "STORAGE_FAILED"];

interface DaemonParts {
  readonly upkeep?: BackgroundWork;
  readonly activity?: ActivityCounter;
}

/** The one way from a request to an operation, so that MCP and REST cannot disagree. */
export function createDispatcher(
  { engine, gate }: RunningServer,
  log: Log,
  { upkeep, activity }: DaemonParts = {},
): Dispatch {
  let inHand = 0;
  return async ({ operation, args = {}, preset, channel, headers, isRead, takesSwitches, accepted, ...asked }) => {
    if (!isRecord(args)) throw new AmsError("INVALID_INPUT", "The arguments are not a JSON object.", "Send {…}.");
    const { repository = asked.repository, ...input } = args;
    // Again, for the body may have come long after the headers, and a token may have been revoked between them.
    const token = gate.authenticate(headers);
    requireRole(token, requiredRole(operation, preset ?? input, isRead));
    const switched = isRead && !takesSwitches && operation.switches?.find((field) => field in input);
    if (switched)
      throw new AmsError("INVALID_INPUT", `${switched}: changes a setting`, "Use the command, or REST's POST.");
    if (inHand >= maxCallsAtOnce)
      throw new AmsError("BUSY", `${maxCallsAtOnce} calls are already waiting.`, "Try again in a moment.");
    inHand++;
    try {
      const call = identifyCall(channel, headers, repository, token);
      const client = call.agent ?? (headers["x-ams-page"] ? "page" : channel);
      const counted = isRead || operation.effect === "read" ? "reads" : "writes";
      activity?.count(requestedUser(call.settings, call).slice(0, 64), client, counted);
      if (operation.readsActivity) await activity?.save();
      const kept = operation.diagnosesMemory
        ? undefined
        : await upkeep?.attend(call, { isRead: operation.effect === "read" });
      const wantsFresh = kept === "current" && /\bno-cache\b/.test(headers["cache-control"] ?? "");
      const json = await engine.perform(operation, preset ?? input, {
        ...call,
        accepted,
        upkeep: wantsFresh ? undefined : kept,
      });
      return token && operation.spansUsers ? JSON.stringify(filterOtherUsers(JSON.parse(json), token)) : json;
    } catch (thrown) {
      const error = toAmsError(thrown);
      if (faults.includes(error.code)) log(`${operation.name} failed: ${error.message}`);
      throw token && operation.spansUsers ? deserializeError(filterOtherUsers(toFailure(error), token)) : error;
    } finally {
      inHand--;
    }
  };
}
