import type { Capability } from "../capabilities.ts";

// These are the building blocks of the scanner's rules.

/** An instruction tells the agent to do something. A mention only describes or forbids it. */
export type MatchKind = "instruction" | "mention";

/** A capability that was found at an offset in some text. */
export interface RuleMatch {
  readonly capability: Capability;
  readonly kind: MatchKind;
  readonly at: number;
}

interface ScanRule {
  readonly capability: Capability;
  readonly pattern: RegExp;
}

/**
 * In a pattern, a space stands for a few spaces, and `…` for a short stretch of the same line. No pattern may repeat
 * without a bound, so that a scan stays linear even on a line of megabytes.
 */
export function compilePattern(source: string, flags = "i"): RegExp {
  return new RegExp(source.replaceAll(" ", "\\x20{1,8}").replaceAll("…", ".{0,100}?"), flags);
}

/** Matches any of the words, which are separated by white space. */
export function anyOf(words: string): string {
  return `(?:${words.trim().split(/\s+/).join("|")})`;
}

export function either(...patterns: string[]): string {
  return `(?:${patterns.join("|")})`;
}

export function compileRules(table: Partial<Record<Capability, string[]>>, flags = "i"): ScanRule[] {
  return Object.entries(table).flatMap(([capability, sources]) =>
    sources.map((source) => ({ capability: capability as Capability, pattern: compilePattern(source, `gm${flags}`) })),
  );
}

/** Unlike `matchAll`, this does not copy the pattern for each short text, and it finds overlapping matches. */
export function findMatchOffsets(pattern: RegExp, text: string): number[] {
  const starts: number[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    starts.push(match.index);
    pattern.lastIndex = match.index + 1;
  }
  return starts;
}

export function matchRules(rules: readonly ScanRule[], text: string, kindAt: (at: number) => MatchKind): RuleMatch[] {
  return rules.flatMap(({ capability, pattern }) =>
    findMatchOffsets(pattern, text).map((at) => ({ capability, kind: kindAt(at), at })),
  );
}

/** Converts the offsets of matches in a fragment to offsets in the whole text. */
export function shiftMatches(matches: readonly RuleMatch[], offset: number): RuleMatch[] {
  return matches.map((ruleMatch) => ({ ...ruleMatch, at: ruleMatch.at + offset }));
}

// The patterns below mean the same in prose, in a command and in code.
const { raw } = String;

export const url = raw`\b(?:https?|s?ftp|wss?)://[\w[$<{]`;

export const secretFile = either(
  raw`\.ssh\b(?![\w(])(?<!\w\.ssh)`,
  raw`\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)`,
  raw`(?<![\w)\]])\.env(?:rc)?\b(?!\.(?:example|sample|template))`,
  raw`(?<!\w)\.${anyOf("aws azure gnupg netrc npmrc pypirc pgpass git-credentials kube/config docker/config")}\b`,
  raw`\.config/(?:gh|gcloud)\b|/etc/shadow\b|/proc/\w{1,8}/environ\b`,
  raw`\b(?:credentials|secrets?|auth)\.(?:json|ya?ml|toml)\b|\w\.(?:pem|p12|pfx)\b`,
);

/** `MAX_TOKENS`, `EOS_TOKEN` and `SORT_KEY` are not secrets. */
export const secretVariable = either(
  raw`\b(?:[a-z\d]{1,20}_){0,5}(?:(?:api|access|private|secret|signing)_?key|secret|password|passwd|credentials)(?:_[a-z\d]{1,20}){0,2}\b`,
  raw`\b(?:[a-z\d]{1,20}_){0,5}(?<!(?:max|min|eos|bos|pad|unk|next|page|per)_)token\b`,
);
