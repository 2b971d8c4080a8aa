import { chunk as toBatches, uniq } from "es-toolkit";
import type { LintKind } from "../../src/curation/schemas.ts";
import { renderMarkedItem } from "../../src/text/markdown/markers.ts";
import { Corpus } from "./corpus.ts";

/** An issue that was put in the memory on purpose, with the items that lint must name when it reports the issue. */
interface PlantedIssue {
  readonly kind: LintKind;
  readonly items: readonly string[];
}

interface ItemDraft {
  readonly text: string;
  readonly type?: string;
}

type IssueTemplate = (words: string[], prose: string) => ItemDraft[];

const toDrafts = (...texts: string[]) => texts.map((text) => ({ text }));

const issueTemplates: [LintKind, IssueTemplate][] = [
  ["broken_link", ([a], prose) => toDrafts(`${prose} See [the notes](../${a}.md).`)],
  ["broken_link", ([a, b], prose) => toDrafts(`${prose} See [[${a} ${b}]].`)],
  ["duplicate", (_, prose) => toDrafts(prose, prose)],
  ["duplicate", ([a], prose) => toDrafts(prose, `${prose} Always check ${a}.`)],
  ["contradiction", ([a, b, c]) => toDrafts(`Always restart ${a} for ${b} ${c}.`, `Never restart ${a} for ${b} ${c}.`)],
  [
    "contradiction",
    ([a, b]) => toDrafts(`The ${a} ${b} timeout is 30 seconds.`, `The ${a} ${b} timeout is 2 minutes.`),
  ],
  ["contradiction", ([a, b]) => toDrafts(`Use npm to build ${a} ${b}.`, `We build ${a} ${b} with pnpm.`)],
  ["contradiction", ([a, b]) => toDrafts(`${a} ${b} 的日志保留七天。`, `${a} ${b} 的日志保留 30 天。`)],
  ["unsupported", (_, text) => [{ text, type: "belief" }]],
];

const itemsPerList = 50;

/**
 * Generates a memory of `count` items. A fifth are notes of five sections, and the rest are short items in lists. A
 * tenth come from one template and a twentieth are identical, which is the worst case for finding similar pairs.
 */
export function generateLintCorpus(count: number): { files: [path: string, text: string][]; planted: PlantedIssue[] } {
  const corpus = new Corpus(3);
  const files = [...corpus.notes(count / 5)];
  const items: string[] = [];
  const planted: PlantedIssue[] = [];
  const add = ({ text, type }: ItemDraft) => {
    const id = `item${items.length}`;
    items.push(renderMarkedItem({ id, type }, text));
    return id;
  };
  const prose = () => corpus.prose(corpus.topic(), 150);
  // Only long compounds are used, because a name such as "never" or "cache29" would change a sentence's meaning.
  const names = () =>
    uniq(Array.from({ length: 8 }, () => corpus.topic()).flat()).filter((word) => /^[a-z]{12,}$/.test(word));

  for (let round = 0; round < count / 200; round++) {
    for (const [kind, template] of issueTemplates) planted.push({ kind, items: template(names(), prose()).map(add) });
  }
  const copies = Array.from({ length: count / 20 }, () => add({ text: "Run the whole test suite before a release." }));
  planted.push({ kind: "duplicate", items: copies.slice(0, 1) });
  for (let at = 0; at < count / 10; at++)
    add({ text: `The service \`worker_${at}\` listens on port ${20_000 + at}, and must be restarted after a deploy.` });
  while (files.length + items.length < count) add({ text: prose() });

  // The items are interleaved, so that the two items of an issue are in different files.
  const lists = Math.ceil(items.length / itemsPerList);
  const interleaved = [...items.keys()].sort((a, b) => (a % lists) - (b % lists)).map((at) => items[at]);
  for (const [at, list] of toBatches(interleaved, itemsPerList).entries())
    files.push([`lists/${at}/facts.md`, list.join("\n")]);
  return { files, planted };
}
