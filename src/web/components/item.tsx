import type { OutputOf } from "../api.ts";
import { formatDay, labelFor, t } from "../i18n/locale.ts";

export type ViewedItem = OutputOf<"view">["items"][number];

/** What kind of item it is, and any reason to doubt it. */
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
  [/\|(?: ?:?-{2,}:? ?\|)+/g, ""], // the rule under a table's head
  [/\*\*(?=\S)([^*]+)\*\*|`([^`]+)`/g, "$1$2"],
] as const;

/**
 * A note's snippet is a cut of Markdown on one line, which no parser would take, so its commonest signs are dropped.
 * A chat's or a session's holds prompts and commands, in which every sign counts.
 */
export function plainSnippet({ snippet, tier, type }: { snippet: string; tier: string; type: string }): string {
  if (tier !== "knowledge" && type !== "document") return snippet;
  return markdownSyntax.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), snippet);
}
