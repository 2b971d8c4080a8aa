import { posix } from "node:path";
import type { Ignore } from "ignore";
import ignore from "ignore";
import { truncateMiddle } from "../../agents/transcripts/cleaning.ts";
import type { TranscriptTurn } from "../../agents/transcripts/reader.ts";
import type { Turn, TurnKind } from "../../text/chat/turn.ts";
import { stripBlobs } from "../../text/markdown/blobs.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { screen } from "../../text/secrets/screen.ts";

export interface TurnPolicy {
  /** The pattern lists are kept apart, so that a `!` in the project's list cannot undo the user's own. */
  readonly ignorePaths: readonly (readonly string[])[];
  readonly allowedSecrets: AllowList;
  /** The folder that the patterns are relative to. */
  readonly root: string | undefined;
  /** The main checkout, whose files a chat in a worktree may name too. */
  readonly mainRoot?: string;
  /** The folder that the chat's paths are relative to. */
  readonly folder: string | undefined;
}

/** A turn as it may be stored, and how many secrets were taken out of it. */
export interface ScreenedTurn extends Turn {
  readonly redactions: number;
}

/** The limits do not count the line that marks a cut. `call` is the first line of a failure. */
const maxBytes: Record<TurnKind | "call", number> = {
  prompt: 150_000,
  answer: 150_000,
  command: 1900,
  edit: 1000,
  failure: 1200,
  call: 200,
};

export const createPathMatcher = (patterns: string | readonly string[]) =>
  ignore({ allowRelativePaths: true }).add(patterns);

/** Removes secrets and private text, and trims the rest. */
export function screenText(rawText: string, allowedSecrets: AllowList): { text: string; redactions: number } {
  const { text, found } = screen(rawText, allowedSecrets);
  return { text: text.trim(), redactions: found.length };
}

/** Drops the tool calls that touch an ignored file, and truncates and screens the other turns. */
export function screenTurns(turns: readonly TranscriptTurn[], policy: TurnPolicy): ScreenedTurn[] {
  const matchers = policy.ignorePaths.filter((patterns) => patterns.length > 0).map(createPathMatcher);
  return turns.flatMap((turn) => {
    if (matchers.length > 0 && touchesIgnoredFile(turn, matchers, policy)) return [];
    const { text, redactions } = screenText(truncateTurn(turn, policy), policy.allowedSecrets);
    return text ? { kind: turn.kind, at: turn.at, text, rewound: turn.rewound, redactions } : [];
  });
}

function truncateTurn({ kind, text, call, paths = [] }: TranscriptTurn, policy: TurnPolicy): string {
  const { allowedSecrets } = policy;
  // An encoded picture must not push the words around it out.
  if ((kind === "prompt" || kind === "answer") && text.length > maxBytes[kind])
    return truncateMiddle(stripBlobs(text), maxBytes[kind], allowedSecrets);
  if (call === undefined) {
    // An edit's text is a path, and a rejected edit's text ends in its path.
    const path = kind === "edit" ? text : paths.find((candidate) => text.endsWith(candidate));
    const shortText = path ? text.slice(0, -path.length) + toProjectPath(path, policy) : text;
    return truncateMiddle(shortText, maxBytes[kind], allowedSecrets);
  }
  // Some secrets are recognised only by their line breaks, so a failed call is screened before it is put on one line.
  const screenedCall = screen(truncateMiddle(call, maxBytes.call, allowedSecrets), allowedSecrets).text;
  const output = text.slice(text.indexOf("\n") + 1);
  return `${screenedCall.replace(/\s+/g, " ")}\n${truncateMiddle(output, maxBytes.failure, allowedSecrets)}`;
}

function touchesIgnoredFile(turn: TranscriptTurn, matchers: readonly Ignore[], policy: TurnPolicy): boolean {
  const paths = listPathWords(turn).flatMap((word) => listPossiblePaths(word, policy));
  return paths.some((path) => matchers.some((matcher) => isIgnored(path, matcher)));
}

/** Lists the words of a tool call that may name a file. In a command, that is every word. */
function listPathWords({ kind, text, paths = [] }: TranscriptTurn): readonly string[] {
  if (kind === "prompt" || kind === "answer") return [];
  if (kind === "edit") return [text, ...paths];
  // A failure's first line is its command.
  const command = kind === "failure" ? (text.split("\n", 1)[0] ?? "") : text;
  const quotedWords = Array.from(
    command.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g),
    ([, double, single]) => double ?? single ?? "",
  );
  const words = [...paths, ...quotedWords, ...(command.match(/[^\s"'`;|&<>()=,]+/g) ?? [])];
  const cdTarget = /(?:^|[\s;&(])(?:cd|pushd) +["']?([^\s"';|&)]+)/.exec(command)?.[1];
  return cdTarget ? [...words, ...words.map((word) => `${cdTarget}/${word}`)] : words;
}

/**
 * Lists the paths that a word may mean: `@a` is the file of an upload, and `HEAD:a` and `$ROOT/a` may be relative to
 * the root.
 */
function listPossiblePaths(word: string, policy: TurnPolicy): string[] {
  const { root, mainRoot, folder = root } = policy;
  const paths = [toProjectPath(word, policy)];
  const afterPrefix = /^(?:[^:]*:|@|\$\{?\w+\}?\/)(.+)/.exec(word)?.[1];
  if (afterPrefix) paths.push(toProjectPath(afterPrefix, policy), toProjectPath(afterPrefix, { root, folder: root }));
  if (mainRoot && mainRoot !== root) paths.push(toProjectPath(word, { root: mainRoot, folder }));
  return paths;
}

function isIgnored(path: string, matcher: Ignore): boolean {
  const relativePath = path.replace(/^(\w:)?\/+/, "");
  if (relativePath === "" || relativePath === ".") return false;
  return matcher.ignores(relativePath) || matcher.ignores(`${relativePath}/`);
}

const withSlashes = (path: string) => path.replaceAll("\\", "/");

/**
 * Makes a path relative to the project if it is inside, and otherwise absolute. The chat may be from another operating
 * system.
 */
function toProjectPath(rawPath: string, { root, folder = root }: Pick<TurnPolicy, "root" | "folder">): string {
  const path = withSlashes(rawPath);
  const fullPath = posix.normalize(/^(\/|~|\w:\/)/.test(path) || !folder ? path : `${withSlashes(folder)}/${path}`);
  const prefixes = [root, folder].flatMap((base) => (base ? `${withSlashes(base)}/` : []));
  const prefix = prefixes.find((candidate) => fullPath.startsWith(candidate));
  return prefix ? fullPath.slice(prefix.length) : fullPath;
}
