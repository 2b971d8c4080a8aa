import { commandRules, redirectionRules } from "./commands.ts";
import { commentMask, type Language } from "./comments.ts";
import { libraryRules } from "./library-calls.ts";
import { anyOf, type Clue, cluesFrom, compile, type Kind, rulesFrom } from "./rules.ts";
import { url } from "./signs.ts";

/** By file extension, interpreter or the label of a fence. */
const languageNames: Record<Language, string> = {
  shell:
    "sh bash zsh ksh dash ash fish shell console terminal shell-session shellscript command makefile mk dockerfile",
  powershell: "ps1 psm1 powershell pwsh",
  batch: "bat cmd batch",
  python: "py pyw python python2 python3",
  ruby: "rb ruby pl pm perl r rscript",
  "c-like": `js mjs cjs jsx javascript node deno bun ts mts cts tsx typescript go rs rust java kt kotlin c cc cpp cs csharp
    php swift lua vbs applescript`,
};
const languages = new Map(
  Object.entries(languageNames).flatMap(([language, names]) =>
    names.split(/\s+/).map((name) => [name, language as Language] as const),
  ),
);

export function languageNamed(name: string): Language | undefined {
  return languages.get(name.toLowerCase());
}

export function isShell(language: Language): boolean {
  return language === "shell" || language === "powershell" || language === "batch";
}

const linkRules = rulesFrom({ url: [url] });
const shellRules = [...commandRules, ...redirectionRules, ...linkRules];
const programRules = [...libraryRules, ...linkRules];
const embedsProgram = compile(`\\b${anyOf("python3? node deno bun ruby perl php")} (?:-[cerp]?\\s|--eval|<<)`);

/** What the code does. That a shell script needs a shell is for the caller to say, which knows what line to cite. */
export function scanCode(code: string, language: Language): Clue[] {
  const isComment = commentMask(code, language);
  const kindAt = (at: number): Kind => (isComment[at] ? "mention" : "instruction");
  if (isShell(language)) {
    const clues = cluesFrom(shellRules, code, kindAt);
    return embedsProgram.test(code) ? clues.concat(cluesFrom(libraryRules, code, kindAt)) : clues;
  }
  const clues = cluesFrom(programRules, code, kindAt);
  // Its strings are commands only if it can start one. In Ruby and Perl, backticks do.
  const startsCommands = language === "ruby" || clues.some(({ capability }) => capability === "shell");
  return startsCommands ? clues.concat(cluesFrom(commandRules, code, kindAt)) : clues;
}

/** A command that stands in other text. */
export function scanCommand(command: string, kind: Kind = "instruction"): Clue[] {
  const clues: Clue[] = [{ capability: "shell", kind, at: 0 }, ...scanCode(command, "shell")];
  return kind === "mention" ? clues.map((clue) => ({ ...clue, kind })) : clues;
}
