import type { OutputOf } from "../api.ts";

/** Whether AMS wrote this file, for an imported chat or a recorded session. */
export const isSessionSummary = ({ tier, path }: OutputOf<"view">) =>
  tier === "record" && /^sessions\/\d{4}\/\d\d\/\d\d\//.test(path);

/**
 * A summary quotes prompts and commands, so only the headings, quotes and lists that AMS put around them are read as
 * Markdown. Its title is shown above it.
 */
export function SessionSummary({ text }: { text: string }) {
  const blocks = text.trim().split(/\n{2,}/);
  return <div class="prose">{blocks.slice(blocks[0]?.startsWith("# ") ? 1 : 0).map(elementOf)}</div>;
}

function elementOf(block: string) {
  if (block.startsWith("## ")) return <h2>{block.slice(3)}</h2>;
  if (block.startsWith(">")) return <blockquote class="verbatim">{block.replace(/^> ?/gm, "")}</blockquote>;
  if (!block.startsWith("- ")) return <p class="verbatim">{block}</p>;
  const entries = block.slice(2).split("\n- ");
  return (
    <ul class="verbatim">
      {entries.map((entry) => (
        <li key={entry}>{/^`[^`]+`$/.test(entry) ? <code>{entry.slice(1, -1)}</code> : entry}</li>
      ))}
    </ul>
  );
}
