import type { Row } from "./transcripts/json-lines.ts";
import { stringOf } from "./transcripts/values.ts";
import type { Shell } from "./wiring/hook-command.ts";

// A hook loads this on every event, so it must import next to nothing.

/** What an event means to AMS, whatever a client calls it. */
export const moments = ["start", "prompt", "failure", "progress", "compact", "end"] as const;
export type Moment = (typeof moments)[number];

/** How a chat that starts came about, if it is not simply new. */
export const origins = ["resume", "fork", "clear", "compact", "subagent"] as const;
export type Origin = (typeof origins)[number];

export interface Happening {
  readonly moment: Moment;
  readonly session?: string;
  readonly folder?: string;
  readonly transcript?: string;
  readonly origin?: Origin;
  /** The prompt, or the failure's output. */
  readonly text?: string;
  /** The call that failed. */
  readonly call?: { readonly name: string; readonly input?: unknown };
}

export interface HookDialect {
  readonly agent: string;
  /** The events that AMS asks the client for. Any other counts as progress. */
  readonly events: Readonly<Record<string, Moment>>;
  /** Those at which the model reads what a hook prints. */
  readonly injectsAt: readonly Moment[];
  /** Where it lists its hooks, if those are commands. */
  readonly files?: HookFiles;
  /** PowerShell, unless this says otherwise. */
  readonly windowsShell?: Shell;
  /** Whether another client, which reads this one's files as well, is running the hook. */
  isOtherClient?(payload: Row, env: NodeJS.ProcessEnv): boolean;
  /** Undefined for an event that is of no interest. `moment` is what the event's name alone says. */
  read(payload: Row, moment: Moment): Happening | undefined;
  /** What to print; with no `context`, to say nothing. */
  reply(event: string, context: string | undefined): object | undefined;
}

export interface HookFiles {
  /** For every project. */
  user(): string;
  /** From a project's root. */
  readonly project: string;
  /** What a `timeout` of 1 means there. */
  readonly timeoutUnitMs: number;
}

export type CommandDialect = HookDialect & { readonly files: HookFiles };

/** Grok runs the hooks of Claude Code and of Cursor. Its payloads are in camel case. */
export const isGrok = (payload: Row, env: NodeJS.ProcessEnv) =>
  Boolean(payload.hookEventName || payload.sessionId || env.GROK_HOOK_EVENT);

/** The fields that Claude Code brought in, and Codex and Gemini CLI took over. */
export function readCommonFields(payload: Row, moment: Moment): Happening {
  const call = { name: stringOf(payload.tool_name) ?? "tool", input: payload.tool_input };
  return {
    // A subagent's events carry its parent's session, which would never see what was injected.
    moment: payload.agent_id ? "progress" : moment,
    session: stringOf(payload.session_id),
    folder: stringOf(payload.cwd),
    transcript: stringOf(payload.transcript_path),
    origin: origins.find((origin) => origin === payload.source),
    ...(moment === "prompt" && { text: stringOf(payload.prompt) }),
    ...(moment === "failure" && { call }),
  };
}

export function commonReply(hookEventName: string, additionalContext: string | undefined): object | undefined {
  return additionalContext === undefined ? undefined : { hookSpecificOutput: { hookEventName, additionalContext } };
}
