import { evidenceNotice } from "../context-packs/context.ts";
import { type TokenEncoding, tokenCounter } from "../text/tokens.ts";

export interface MarkedText {
  readonly text: string;
  /** Of the whole text, its own report included. */
  readonly tokens: number;
}

/** Wraps what a hook injects, so that a model knows whose it is and an import leaves it out. */
export function marked(body: string, tokenizer: TokenEncoding): MarkedText {
  // No stored text may close the wrapper, or a client's own around it.
  const safe = body.replace(/<(?=\/?(ams-context|system-reminder|hook_context))/gi, "&lt;");
  const reporting = (tokens: number) =>
    `<ams-context>\n${evidenceNotice}\n\n${safe}\n\nmem:${tokens} tkns\n</ams-context>`;
  // A larger number never takes fewer tokens, so counting again ends within a few rounds.
  for (let tokens = 0; ; ) {
    const counted = tokenCounter(tokenizer)(reporting(tokens));
    if (counted === tokens) return { text: reporting(tokens), tokens };
    tokens = counted;
  }
}
