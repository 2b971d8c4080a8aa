import { extractGist, type Gist } from "../text/analysis/rewording.ts";
import { foldText } from "../text/analysis/terms.ts";
import { alternatives } from "./alternatives.ts";

// Two statements can share nearly every word, and all their meaning to a model, and still give different rules. A model
// puts "oldest" as near to "newest" as "kept" to "stored", so only these words are taken to stand for one another.

/** `|` joins the spellings of one, and the first stands for all. */
const synonyms = [
  "run|runs|running|execute|executes|executed|executing",
  "store|stores|stored|keep|keeps|kept|save|saves|saved",
  "delete|deletes|deleted|remove|removes|removed",
  "require|requires|required|need|needs|needed",
  "use|uses|used|using|employ|utilise|utilize",
  "start|starts|starting|begin|begins|launch",
  "check|checks|checked|verify|verifies|verified",
  "change|changes|changed|modify|modifies|modified",
  "allow|allows|allowed|permit|permits|permitted",
  ...["write|written", "send|sent", "build|built", "make|made", "give|given", "take|taken", "choose|chosen"],
  "folder|folders|directory|directories",
  "repository|repositories|repo|repos",
  "configuration|config",
  "database|db",
  "before|prior to|ahead of",
  "latest|newest|most recent",
  "oldest|earliest",
  "运行|执行",
  "保存|存储|存放",
  "删除|移除",
  "目录|文件夹",
  "修改|更改",
  "最新|最近",
].map((group) => ({
  usual: group.slice(0, group.indexOf("|")),
  pattern: new RegExp(/^\w/.test(group) ? String.raw`\b(?:${group})\b` : group, "g"),
}));

/** They say which one is taken, in what order, or when the rule does not hold. */
const qualifier =
  /\b(?:(?:most|least) \w+|(?:lat|old|high|low|long|short|larg|small|bigg|deep|shallow|near|clos|farth|fast|slow|cheap|few)est|(?:inner|outer|top)most|unless|except|otherwise|then by|only (?:if|when))\b|最[^好]|向[上下]|除[非外了]|否则/g;

export interface Wording {
  /** With one spelling for synonyms. */
  readonly gist: Gist;
  readonly qualifiers: string;
  /** The tools and options that it names, each with its family. */
  readonly choices: ReadonlyMap<string, number>;
}

export function wordingOf(statement: string): Wording {
  const lower = foldText(statement).toLowerCase();
  const text = synonyms.reduce((so, { usual, pattern }) => so.replace(pattern, usual), lower);
  const choices = (text.match(alternatives.pattern) ?? []).flatMap((word) => alternatives.lookUp.get(word) ?? []);
  return {
    gist: extractGist(text),
    qualifiers: [...new Set(text.match(qualifier))].sort().join(),
    choices: new Map(choices.map(({ name, family }) => [name, family])),
  };
}

/** Whether they select differently, make different exceptions, or pick different members of one family. */
export function choosesOtherwise(a: Wording, b: Wording): boolean {
  const familiesOnlyIn = (one: Wording, other: Wording) =>
    [...one.choices].flatMap(([name, family]) => (other.choices.has(name) ? [] : family));
  const ofB = familiesOnlyIn(b, a);
  return a.qualifiers !== b.qualifiers || familiesOnlyIn(a, b).some((family) => ofB.includes(family));
}

/** A paraphrase changes words all over. Other words in one place, or in a sentence that mostly stays, are a new rule. */
export function isSubstitution({ gist: a }: Wording, { gist: b }: Wording): boolean {
  const [ofA, ofB] = [placesOnlyIn(a, b), placesOnlyIn(b, a)];
  const shared = [...a.terms].filter((term) => b.terms.has(term)).length;
  return ofA > 0 && ofB > 0 && (ofA + ofB === 2 || (2 * shared) / (a.terms.size + b.terms.size) >= 0.75);
}

/** How many runs of terms the other lacks. */
function placesOnlyIn(one: Gist, other: Gist): number {
  const isOwn = Array.from(one.terms, (term) => !other.terms.has(term));
  return isOwn.filter((own, at) => own && !isOwn[at - 1]).length;
}
