import type { OutputOf } from "../api.ts";
import { formatDay, labelFor, t } from "../i18n/locale.ts";

export type ViewedItem = OutputOf<"view">["items"][number];

/** Shows an item's type and scope, and any warning about it. */
export function ItemBadges({ item }: { item: ViewedItem }) {
  const { type, source, scope, repository, pinned, status, drift, flagged, expires_at } = item;
  return (
    <>
      <span class="badge">{source?.agent ?? labelFor(t.types, type)}</span>
      {scope === "shared" && <span class="badge accent">{repository ?? t.badges.shared}</span>}
      {pinned && <span class="badge accent">{t.badges.pinned}</span>}
      {[status, drift, flagged].map(
        (warning) =>
          warning && (
            <span key={warning} class="badge warning">
              {t.badges[warning]}
            </span>
          ),
      )}
      {expires_at && <span class="badge">{t.badges.expires(formatDay(expires_at))}</span>}
    </>
  );
}

const markdownSyntax = [
  [/\[\[(?:[^[\]|]*\|)?([^[\]]*)\]\]|!?\[([^[\]]*)\]\([^()]*\)/g, "$1$2"], // links
  [/\|(?: ?:?-{2,}:? ?\|)+/g, ""], // the line under a table's header
  [/\*\*(?=\S)([^*]+)\*\*|`([^`]+)`/g, "$1$2"],
] as const;

/**
 * Removes the most common Markdown syntax from a note's snippet, which is a one-line fragment that no parser could
 * read. The snippet of a chat or a session is left alone, because every character of a prompt or a command matters.
 */
export function plainSnippet({ snippet, tier, type }: { snippet: string; tier: string; type: string }): string {
  if (tier !== "knowledge" && type !== "document") return snippet;
  return markdownSyntax.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), snippet);
}
