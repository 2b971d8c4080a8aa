import { renderBrief } from "../handoffs/brief.ts";
import { digest } from "../handoffs/digest.ts";
import { marked } from "../handoffs/marked-text.ts";
import { screenText } from "../importing/chats/policy.ts";
import { parseHandoff, renderHandoff } from "../store/handoffs.ts";
import type { TokenEncoding } from "../text/tokens.ts";
import { turnKinds } from "../text/turn.ts";

const samples = [
  "Error: the token of a_name_long_enough_to_be_scanned failed. Next steps:\n- retry?",
  "试过了，但是密码不行。",
];

/** Builds a hand-off for nobody. A first one loads the tokenizer and the secret rules, which takes longer than a hook waits. */
export function rehearse(tokenizer: TokenEncoding): void {
  const turns = samples.flatMap((sample) => turnKinds.map((kind) => ({ kind, text: screenText(sample, []).text })));
  const name = { id: "h-0", project: "p-0" };
  const stored = renderHandoff({ ...name, date: new Date().toISOString(), follows: [], ...digest(turns) });
  marked(renderBrief({ handoff: parseHandoff(stored, name), pinned: [] }), tokenizer);
}
