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
  /** Lists apart, so that a `!` in the project's cannot undo the user's own. */
  readonly ignorePaths: readonly (readonly string[])[];
  readonly allowedSecrets: AllowList;
  /** What the patterns are relative to. */
  readonly root: string | undefined;
  /** The main checkout, whose files a chat in a worktree may name too. */
  readonly mainRoot?: string;
  /** What the chat's paths are relative to. */
  readonly folder: string | undefined;
}

/** A turn as it may be stored, and how many secrets were taken out of it. */
export interface ScreenedTurn extends Turn {
  readonly redactions: number;
}

/** In bytes, less the line that marks a cut. */
const longest: Record<TurnKind | "call", number> = {
  prompt: 150_000,
  answer: 150_000,
  command: 1900,
  edit: 1000,
  failure: 1200,
  call: 200,
};

export function screenText(written: string, allowed: AllowList): { text: string; redactions: number } {
  const { text, found } = screen(written, allowed);
  return { text: text.trim(), redactions: found.length };
}

/** Drops the tool calls that touch an ignored file, and screens the rest and cuts it to length. */
export function screenTurns(turns: readonly TranscriptTurn[], policy: TurnPolicy): ScreenedTurn[] {
  const lists = policy.ignorePaths.flatMap((list) =>
    list.length > 0 ? ignore({ allowRelativePaths: true }).add(list) : [],
  );
  return turns.flatMap((turn) => {
    if (
      lists.length > 0 &&
      pathsIn(turn)
        .flatMap((path) => placesOf(path, policy))
        .some((place) => lists.some((list) => isIgnored(place, list)))
    )
      return [];
    const { text, redactions } = screenText(cutToLength(turn, policy), policy.allowedSecrets);
    return text ? { kind: turn.kind, at: turn.at, text, rewound: turn.rewound, redactions } : [];
  });
}

function cutToLength({ kind, text, addToolCall, paths = [] }: TranscriptTurn, policy: TurnPolicy): string {
  const { allowedSecrets } = policy;
  // An encoded picture must not push the words around it out.
  if ((kind === "prompt" || kind === "answer") && text.length > longest[kind])
    return truncateMiddle(stripBlobs(text), longest[kind], allowedSecrets);
  if (addToolCall === undefined) {
    // An edit is a path, and a rejected one ends in its path.
    const path = kind === "edit" ? text : paths.find((one) => text.endsWith(one));
    return truncateMiddle(
      path ? text.slice(0, -path.length) + fromRoot(path, policy) : text,
      longest[kind],
      allowedSecrets,
    );
  }
  // Some secrets are known only by their line breaks, which a failure's first line cannot keep.
  const label = screen(truncateMiddle(addToolCall, longest.call, allowedSecrets), allowedSecrets).text.replace(
    /\s+/g,
    " ",
  );
  return `${label}\n${truncateMiddle(text.slice(text.indexOf("\n") + 1), longest.failure, allowedSecrets)}`;
}

/** Any word of a command may be a file. A failure's first line is its command. */
function pathsIn({ kind, text, paths = [] }: TranscriptTurn): readonly string[] {
  if (kind === "prompt" || kind === "answer") return [];
  if (kind === "edit") return [text, ...paths];
  const command = kind === "failure" ? (text.split("\n", 1)[0] ?? "") : text;
  const quoted = Array.from(
    command.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g),
    ([, double, single]) => double ?? single ?? "",
  );
  const words = [...paths, ...quoted, ...(command.match(/[^\s"'`;|&<>()=,]+/g) ?? [])];
  const entered = /(?:^|[\s;&(])(?:cd|pushd) +["']?([^\s"';|&)]+)/.exec(command)?.[1];
  return entered ? [...words, ...words.map((word) => `${entered}/${word}`)] : words;
}

/** What a word may name: `@a` is the file of an upload, and `HEAD:a` and `$ROOT/a` may be from the root. */
function placesOf(word: string, policy: TurnPolicy): string[] {
  const { root, mainRoot, folder = root } = policy;
  const inner = /^(?:[^:]*:|@|\$\{?\w+\}?\/)(.+)/.exec(word)?.[1];
  return [
    fromRoot(word, policy),
    ...(inner ? [fromRoot(inner, policy), fromRoot(inner, { ...policy, folder: root })] : []),
    ...(mainRoot && mainRoot !== root ? [fromRoot(word, { ...policy, root: mainRoot, folder })] : []),
  ];
}

function isIgnored(place: string, ignored: Ignore): boolean {
  const relative = place.replace(/^(\w:)?\/+/, "");
  return relative !== "" && relative !== "." && (ignored.ignores(relative) || ignored.ignores(`${relative}/`));
}

const withSlashes = (path: string) => path.replaceAll("\\", "/");

/** Relative to the project if it is inside, and otherwise whole. The chat may be from another system. */
function fromRoot(written: string, { root, folder = root }: TurnPolicy): string {
  const path = withSlashes(written);
  const whole = posix.normalize(/^(\/|~|\w:\/)/.test(path) || !folder ? path : `${withSlashes(folder)}/${path}`);
  const base = [root, folder].map((one) => one && `${withSlashes(one)}/`).find((one) => one && whole.startsWith(one));
  return base ? whole.slice(base.length) : whole;
}
