// The interface that a client's hooks.ts implements. The hook process loads this file, so it must stay light.
import { asString, type JsonObject } from "../json-values.ts";

/** What an event means to AMS, whatever a client calls it. */
export const hookMoments = ["start", "prompt", "failure", "progress", "compact", "end"] as const;
export type HookMoment = (typeof hookMoments)[number];

/** How a session came to start, if it is not simply new. */
export const sessionOrigins = ["resume", "fork", "clear", "compact", "subagent"] as const;
export type SessionOrigin = (typeof sessionOrigins)[number];

/** A hook's payload, in terms that are the same for every client. */
export interface ClientEvent {
  readonly moment: HookMoment;
  readonly session?: string;
  readonly folder?: string;
  readonly transcript?: string;
  readonly origin?: SessionOrigin;
  /** The prompt, or the output of the failed call. */
  readonly text?: string;
  /** The tool call that failed. */
  readonly call?: { readonly name: string; readonly input?: unknown };
}

/** The shell that runs a client's hooks on Windows. Elsewhere it is always a POSIX shell. */
export type WindowsShell = "posix" | "powershell";

/** How one client names its events, writes their payloads and reads a hook's reply. */
export interface HookDialect {
  readonly agent: string;
  /** The client's events that AMS subscribes to. Any other event counts as progress. */
  readonly events: Readonly<Record<string, HookMoment>>;
  /** The moments at which the model reads what a hook prints. */
  readonly injectsAt: readonly HookMoment[];
  /** Where the client lists its hooks, if they are commands. */
  readonly files?: HookFileLocations;
  /** The default is PowerShell. */
  readonly windowsShell?: WindowsShell;
  /** Whether the hook is being run by another client that also reads this client's files. */
  isOtherClient?(payload: JsonObject, env: NodeJS.ProcessEnv): boolean;
  /** Returns undefined for an event to ignore. `moment` is what `events` gives for the event's name. */
  parsePayload(payload: JsonObject, moment: HookMoment): ClientEvent | undefined;
  /** Returns the JSON to print, if any. `context` is the text for the model. */
  formatReply(event: string, context: string | undefined): object | undefined;
}

interface HookFileLocations {
  user(): string;
  /** Relative to a project's root. */
  readonly project: string;
  /** What a `timeout` of 1 means in these files. */
  readonly timeoutUnitMs: number;
}

export type CommandHookDialect = HookDialect & { readonly files: HookFileLocations };

/** Grok runs the hooks of Claude Code and of Cursor. Its payloads are in camel case. */
export const isGrok = (payload: JsonObject, env: NodeJS.ProcessEnv) =>
  Boolean(payload.hookEventName || payload.sessionId || env.GROK_HOOK_EVENT);

/** Reads the fields that Claude Code introduced, and that Codex and Gemini CLI adopted. */
export function parseCommonFields(payload: JsonObject, moment: HookMoment): ClientEvent {
  const call = { name: asString(payload.tool_name) ?? "tool", input: payload.tool_input };
  return {
    // A subagent's events carry its parent's session, which would never see what was injected.
    moment: payload.agent_id ? "progress" : moment,
    session: asString(payload.session_id),
    folder: asString(payload.cwd),
    transcript: asString(payload.transcript_path),
    origin: sessionOrigins.find((origin) => origin === payload.source),
    ...(moment === "prompt" && { text: asString(payload.prompt) }),
    ...(moment === "failure" && { call }),
  };
}

export function formatCommonReply(hookEventName: string, additionalContext: string | undefined): object | undefined {
  return additionalContext === undefined ? undefined : { hookSpecificOutput: { hookEventName, additionalContext } };
}
