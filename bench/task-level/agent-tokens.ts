// Reads the token counts that Claude Code, Codex and Gemini CLI print in their JSON output.
import { sum } from "es-toolkit";
import * as z from "zod";
import type { AgentRun } from "../../src/bench/operations.ts";

/** `input` includes what was read from a cache, and `output` includes reasoning. */
type AgentTokens = NonNullable<AgentRun["agent_tokens"]>;

const tokens = (input: number, output: number): AgentTokens => ({ input, output, total: input + output });

export function sumAgentTokens(parts: readonly AgentTokens[]): AgentTokens {
  return tokens(sum(parts.map(({ input }) => input)), sum(parts.map(({ output }) => output)));
}

const Count = z.int().min(0);
const OptionalCount = Count.nullish().transform((count) => count ?? 0);
const byModel = (usage: z.ZodType<AgentTokens>) =>
  z
    .record(z.string(), usage)
    .refine((models) => Object.keys(models).length > 0)
    .transform((models) => sumAgentTokens(Object.values(models)));

const ClaudeModel = z
  .object({
    inputTokens: Count,
    outputTokens: Count,
    cacheReadInputTokens: OptionalCount,
    cacheCreationInputTokens: OptionalCount,
  })
  .transform((usage) =>
    tokens(usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens, usage.outputTokens),
  );
/** Claude Code reports cached tokens separately. Codex's `input_tokens` already include them. */
const Usage = z
  .object({
    input_tokens: Count,
    output_tokens: Count,
    cache_read_input_tokens: OptionalCount,
    cache_creation_input_tokens: OptionalCount,
  })
  .transform((usage) =>
    tokens(usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens, usage.output_tokens),
  );
const GeminiModel = z
  .object({ tokens: z.object({ prompt: Count, candidates: Count, thoughts: OptionalCount, tool: OptionalCount }) })
  .transform(({ tokens: usage }) => tokens(usage.prompt + usage.tool, usage.candidates + usage.thoughts));
const GeminiStream = z
  .object({ input_tokens: Count, total_tokens: Count })
  .transform((usage) => tokens(usage.input_tokens, usage.total_tokens - usage.input_tokens));

/**
 * The event in which a client reports its totals. Claude Code's `modelUsage` is preferred, because it covers subagents.
 */
const Summary = z.union([
  z.object({ modelUsage: byModel(ClaudeModel) }).transform(({ modelUsage }) => modelUsage),
  z.object({ usage: Usage }).transform(({ usage }) => usage),
  z.object({ stats: z.object({ models: byModel(GeminiModel) }) }).transform(({ stats }) => stats.models),
  z.object({ stats: GeminiStream }).transform(({ stats }) => stats),
]);

/** Returns the tokens that the agent reported, or null if it reported none. Nothing is estimated. */
export function parseAgentTokens(stdout: string): AgentTokens | null {
  // An event is one line, or is indented and ends on a line of its own. Logs may lie between them.
  const documents = stdout.match(/^[[{]\r?\n(?:[ \t][^\n]*\n)*[\]}]|^[[{][^\n]*/gm) ?? [];
  for (const document of documents.reverse()) {
    for (const event of parseEvents(document).reverse()) {
      const summary = Summary.safeParse(event);
      if (summary.success) return summary.data;
    }
  }
  return null;
}

function parseEvents(json: string): unknown[] {
  try {
    return [JSON.parse(json)].flat();
  } catch {
    return [];
  }
}
