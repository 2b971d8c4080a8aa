import type { IncomingHttpHeaders } from "node:http";
import type { AccessToken } from "../config/access-tokens.ts";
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
import type { WorkerCall } from "./workers/call.ts";

export interface DispatchRequest {
  readonly operation: Operation;
  /** The operation's input, and perhaps a `repository`. */
  readonly args: unknown;
  /** A tool's fixed input, which replaces the arguments. */
  readonly preset?: object;
  /** The repository to use if the arguments name none. */
  readonly repository?: unknown;
  readonly channel: "mcp" | "rest";
  readonly headers: IncomingHttpHeaders;
  /** The route or tool only reads. A preset can make a read of an operation that otherwise writes. */
  readonly isRead: boolean;
  /** The read may be given fields that change a setting, as a REST POST may. */
  readonly allowsSwitches?: boolean;
  readonly accepted?: Caller["accepted"];
}

/** Returns the operation's output as JSON. */
export type Dispatch = (request: DispatchRequest) => Promise<string>;

const maxCallsAtOnce = 512;
/** These errors are logged, because they are not the caller's mistake and an agent may never show them to a person. */
const serverFaults = ["INTERNAL", "STORAGE_FAILED"];

/**
 * The only way from an HTTP request to an operation, so that MCP and REST cannot disagree:
 * authenticate, authorize, identify the caller and project, ready the index, run on a worker, and filter the output.
 */
export function createDispatcher(
  { workers, auth }: RunningServer,
  log: Log,
  { background, activity }: { background?: BackgroundWork; activity?: ActivityCounter } = {},
): Dispatch {
  let runningCalls = 0;
  return async (request) => {
    const { operation, args = {}, preset, channel, headers, accepted } = request;
    if (!isRecord(args)) throw new AmsError("INVALID_INPUT", "The arguments are not a JSON object.", "Send {…}.");
    const { repository = request.repository, ...input } = args;
    // The app checked the token when the headers came, but the token may have been revoked before the body did.
    const token = auth.authenticate(headers);
    authorize(token, request, input);
    if (runningCalls >= maxCallsAtOnce)
      throw new AmsError("BUSY", `${maxCallsAtOnce} calls are already waiting.`, "Try again in a moment.");
    runningCalls++;
    try {
      const call = identifyCall(channel, headers, repository, token);
      if (activity) await countCall(activity, request, call);
      const indexState = background && (await readyIndex(background, request, call));
      const json = await workers.perform(operation, preset ?? input, { ...call, accepted, indexState });
      return token && operation.spansUsers ? JSON.stringify(filterOtherUsers(JSON.parse(json), token)) : json;
    } catch (thrown) {
      const error = toAmsError(thrown);
      if (serverFaults.includes(error.code)) log(`${operation.name} failed: ${error.message}`);
      throw token && operation.spansUsers ? deserializeError(filterOtherUsers(toFailure(error), token)) : error;
    } finally {
      runningCalls--;
    }
  };
}

function authorize(token: AccessToken | undefined, request: DispatchRequest, input: object): void {
  const { operation, preset, isRead, allowsSwitches } = request;
  requireRole(token, requiredRole(operation, preset ?? input, isRead));
  const switchField = isRead && !allowsSwitches && operation.switches?.find((field) => field in input);
  if (switchField)
    throw new AmsError("INVALID_INPUT", `${switchField}: changes a setting`, "Use the command, or REST's POST.");
}

async function countCall(activity: ActivityCounter, request: DispatchRequest, call: WorkerCall): Promise<void> {
  const { operation, headers, channel, isRead } = request;
  const client = call.agent ?? (headers["x-ams-page"] ? "page" : channel);
  const kind = isRead || operation.effect === "read" ? "reads" : "writes";
  activity.count(requestedUser(call.settings, call).slice(0, 64), client, kind);
  if (operation.readsActivity) await activity.save();
}

/** Returns what the call may assume about the index. With `no-cache`, the call checks the files itself. */
async function readyIndex(background: BackgroundWork, { operation, headers }: DispatchRequest, call: WorkerCall) {
  if (operation.diagnosesMemory) return undefined;
  const indexState = await background.prepareIndex(call, { isRead: operation.effect === "read" });
  const wantsFreshCheck = indexState === "current" && /\bno-cache\b/.test(headers["cache-control"] ?? "");
  return wantsFreshCheck ? undefined : indexState;
}
