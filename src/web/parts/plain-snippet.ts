const replacements = [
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
  return replacements.reduce((text, [pattern, kept]) => text.replace(pattern, kept), snippet);
}
