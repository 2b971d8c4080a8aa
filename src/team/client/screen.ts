import type { Settings } from "../../config/settings.ts";
import { checkNesting } from "../../operations/operation.ts";
import { toolNames, toolTraitsOf } from "../../operations/tool-effects.ts";
import { isRecord } from "../../platform/collections.ts";
import { redactInput, screenInput } from "../../text/secrets/screen.ts";

// What a laptop sends is screened here first, as the server would screen it: a write with a secret is refused, and a question redacted.

export function screenArguments<T>(input: T, isWrite: boolean, { config }: Settings): T {
  const allowed = config.secrets?.allow ?? [];
  return isWrite ? screenInput(input, allowed) : redactInput(input, allowed);
}

/** A line of the stdio bridge as it may be sent. Throws for a write that holds a secret. */
export function screenLine(line: string, settings: Settings): string {
  let message: unknown;
  try {
    message = JSON.parse(line);
  } catch {
    return screenArguments(line, false, settings); // the server says what is wrong with it
  }
  checkNesting(message);
  // One call of a batch cannot be refused here, so its secrets are redacted.
  if (Array.isArray(message)) return JSON.stringify(message.map((one) => screenMessage(one, false, settings)));
  return JSON.stringify(screenMessage(message, true, settings));
}

function screenMessage(message: unknown, mayRefuse: boolean, settings: Settings): unknown {
  if (!isRecord(message) || !isRecord(message.params)) return message;
  const { arguments: input, ...rest } = message.params;
  const tool = toolNames.find((name) => name === rest.name);
  const isWrite = mayRefuse && tool !== undefined && toolTraitsOf(tool).does !== "reads";
  return { ...message, params: { ...rest, arguments: screenArguments(input, isWrite, settings) } };
}
