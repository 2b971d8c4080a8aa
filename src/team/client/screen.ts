import type { Settings } from "../../config/settings.ts";
import { checkNesting } from "../../operations/perform.ts";
import { toolNames, toolTraitsOf } from "../../operations/tool-effects.ts";
import { isRecord } from "../../platform/collections.ts";
import { redactInput, screenInput } from "../../text/secrets/screen.ts";

// A team client screens what it sends, as the server would: a write with a secret is refused, and a query is redacted.

export function screenArguments<T>(input: T, isWrite: boolean, { config }: Settings): T {
  const allowed = config.secrets?.allow ?? [];
  return isWrite ? screenInput(input, allowed) : redactInput(input, allowed);
}

/** Screens one JSON-RPC line of the stdio bridge. Throws for a write that holds a secret. */
export function screenLine(line: string, settings: Settings): string {
  let message: unknown;
  try {
    message = JSON.parse(line);
  } catch {
    return screenArguments(line, false, settings); // The server reports the parse error.
  }
  checkNesting(message);
  // One call of a batch cannot be refused here, so its secrets are redacted.
  if (Array.isArray(message)) return JSON.stringify(message.map((entry) => screenMessage(entry, false, settings)));
  return JSON.stringify(screenMessage(message, true, settings));
}

function screenMessage(message: unknown, mayRefuse: boolean, settings: Settings): unknown {
  if (!isRecord(message) || !isRecord(message.params)) return message;
  const { arguments: input, ...rest } = message.params;
  const tool = toolNames.find((name) => name === rest.name);
  const isWrite = mayRefuse && tool !== undefined && toolTraitsOf(tool).does !== "reads";
  return { ...message, params: { ...rest, arguments: screenArguments(input, isWrite, settings) } };
}
