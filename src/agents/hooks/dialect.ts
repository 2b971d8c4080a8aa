import { asString, type JsonObject } from "../json-values.ts";

// A hook loads this on every event, so it must import next to nothing.

/** What an event means to AMS, whatever a client calls it. */
export const hookMoments = ["start", "prompt", "failure", "progress", "compact", "end"] as const;
export type HookMoment = (typeof hookMoments)[number];

/** How a chat that starts came about, if it is not simply new. */
export const sessionOrigins = ["resume", "fork", "clear", "compact", "subagent"] as const;
export type SessionOrigin = (typeof sessionOrigins)[number];

export interface ClientEvent {
  readonly moment: HookMoment;
  readonly session?: string;
  readonly folder?: string;
  readonly transcript?: string;
  readonly origin?: SessionOrigin;
  /** The prompt, or the failure's output. */
  readonly text?: string;
  /** The call that failed. */
  readonly call?: { readonly name: string; readonly input?: unknown };
}

export interface HookDialect {
  readonly agent: string;
  /** The events that AMS asks the client for. Any other counts as progress. */
  readonly events: Readonly<Record<string, HookMoment>>;
  /** Those at which the model reads what a hook prints. */
  readonly injectsAt: readonly HookMoment[];
  /** Where it lists its hooks, if those are commands. */
  readonly files?: HookFileLocations;
  /** PowerShell, unless this says otherwise. */
  readonly windowsShell?: WindowsShell;
  /** Whether another client, which reads this one's files as well, is running the hook. */
  isOtherClient?(payload: JsonObject, env: NodeJS.ProcessEnv): boolean;
  /** Undefined for an event that is of no interest. `moment` is what the event's name alone says. */
  parsePayload(payload: JsonObject, moment: HookMoment): ClientEvent | undefined;
  /** What to print; with no `context`, to say nothing. */
  formatReply(event: string, context: string | undefined): object | undefined;
}

export interface HookFileLocations {
  /** For every project. */
  user(): string;
  /** From a project's root. */
  readonly project: string;
  /** What a `timeout` of 1 means there. */
  readonly timeoutUnitMs: number;
}

export type CommandHookDialect = HookDialect & { readonly files: HookFileLocations };

/** Grok runs the hooks of Claude Code and of Cursor. Its payloads are in camel case. */
export const isGrok = (payload: JsonObject, env: NodeJS.ProcessEnv) =>
  Boolean(payload.hookEventName || payload.sessionId || env.GROK_HOOK_EVENT);

/** The fields that Claude Code brought in, and Codex and Gemini CLI took over. */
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

/** What a client hands its hooks to on Windows. Elsewhere it is always a POSIX shell. */
export type WindowsShell = "posix" | "powershell";
