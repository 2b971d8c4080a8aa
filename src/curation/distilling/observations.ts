import { isProse, sentencesOf, standsAlone } from "../../importing/sentences.ts";
import { type Gist, gistOf } from "../../text/rewording.ts";
import { onOneLine } from "../../text/snippet.ts";
import { type Source, withoutHeadings } from "./sources.ts";

/** In the order of what they teach. */
const roles = ["failure", "decision", "risk", "remark", "chore"] as const;
export type Role = (typeof roles)[number];

/** One thing that a session or an experience says. */
export interface Observation {
  readonly text: string;
  readonly role: Role;
  readonly gist: Gist;
  readonly source: Source;
}

const rolesByHeading: [RegExp, Role][] = [
  [/^## (Failed attempts|失败的?尝试)\n/i, "failure"],
  [/^## (Decisions|决定|决策)\n/i, "decision"],
  [/^## (Risks|风险)\n/i, "risk"],
  [/^## (To do|Next actions|Changed files|待办|下一步)\n/i, "chore"],
];
const longest = 400;

/** The most telling first, so that what is cut from a long session is its list of files. */
export function sectionsOf({ text, type, details }: Source): { role: Role; text: string }[] {
  if (type !== "session") return [{ role: /^(fail|失败)/i.test(details.outcome ?? "") ? "failure" : "remark", text }];
  return text
    .split(/\n(?=## )/)
    .map((section) => ({ role: rolesByHeading.find(([one]) => one.test(section))?.[1] ?? "remark", text: section }))
    .sort((a, b) => roles.indexOf(a.role) - roles.indexOf(b.role));
}

const hasFailure = (source: Source) => sectionsOf(source)[0]?.role === "failure";

export const failuresFirst = (sources: readonly Source[]) => [
  ...sources.filter(hasFailure),
  ...sources.filter((source) => !hasFailure(source)),
];

/** Only what can be quoted whole, and understood alone. */
export function observationsIn(source: Source): Observation[] {
  return sectionsOf(source).flatMap(({ role, text: section }) => {
    if (role === "chore") return [];
    const entries = withoutHeadings(section)
      .split(/^(?:[-*] |> ?)/m)
      .map(onOneLine);
    const texts = role === "remark" ? entries.flatMap(sentencesOf).filter(isProse) : entries;
    return texts
      .filter((text) => text && text.length <= longest && !text.includes("[REDACTED]") && standsAlone(text))
      .map((text) => ({ text, role, gist: gistOf(text), source }));
  });
}
