import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../../src/platform/collections.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { stopWords } from "../../src/text/analysis/language.ts";
import { Random } from "./random.ts";

const sectionsPerNote = 5;
export const noteDateRangeDays = 600;
export const noteDate = (day: number) => new Date(Date.UTC(2025, 0, 1 + day)).toISOString().slice(0, 10);
const vocabularySize = 100_000;
const folders = ["decisions", "pitfalls", "patterns", "runbooks", "notes"];

/**
 * Generates seeded notes that look like a project's, at a glance and to a tokenizer. They are the built-in suite's
 * sentences with the content words replaced. Word frequencies follow Zipf's law, from the suite's own words down to a
 * long tail of compounds, and each note repeats a few topic words. A section is one chunk, of about 770 bytes on
 * average.
 */
export class Corpus {
  readonly #random: Random;
  readonly #sentences: string[][];
  readonly #vocabulary: string[];

  constructor(seed: number) {
    this.#random = new Random(seed);
    const sentences = readSuiteProse().match(/\b[A-Z][a-z]*,? [A-Za-z ,'-]{25,160}[.?]/g) ?? [];
    this.#sentences = sentences.map((sentence) => sentence.toLowerCase().split(/([a-z']+)/));
    const occurrences = groupBy(this.#sentences.flat().filter(isContentWord), (word) => word);
    const known = [...occurrences].sort(([, a], [, b]) => b.length - a.length).map(([word]) => word);
    this.#vocabulary = [
      ...known,
      ...Array.from({ length: vocabularySize - known.length }, () => this.#compoundWord(known)),
    ];
  }

  *notes(count: number): Generator<[path: string, text: string]> {
    const random = this.#random;
    for (let index = 0; index < count; index++) {
      const topic = this.topic();
      const date = noteDate(random.below(noteDateRangeDays));
      const sections = Array.from(
        { length: sectionsPerNote },
        () => `## ${this.#phrase(topic, 2)}\n\n${this.#section(topic)}`,
      );
      const frontMatter = `---\ntitle: ${this.#phrase(topic, 4)}\ndate: ${date}\ntags: [${this.#word()}, ${this.#word()}]\n---`;
      const text = `${frontMatter}\n\n${sections.join("\n\n")}\n\nSee also [[note-${random.below(count)}]].\n`;
      yield [`${folders[index % folders.length]}/${Math.floor(index / 500)}/note-${index}.md`, text];
    }
  }

  /** Picks the topic words that one text repeats. */
  topic(): string[] {
    return Array.from({ length: 12 }, () => this.#random.zipf(this.#vocabulary, 60));
  }

  /** Makes a query of 3 to 12 words from one of `texts`. Some words are replaced, as if they were misremembered. */
  query(texts: readonly string[]): string {
    const random = this.#random;
    const words = random.pick(texts).match(/\w+/g) ?? [];
    const length = 3 + random.below(10);
    const start = random.below(Math.max(1, words.length - length));
    return words
      .slice(start, start + length)
      .map((word) => (random.next() < 0.2 ? this.#word() : word))
      .join(" ");
  }

  #compoundWord(known: readonly string[]): string {
    const first = this.#random.pick(known);
    const second = this.#random.pick(known);
    return this.#random.pick([
      first + second,
      first + capitalise(second),
      `${first}_${second}`,
      `${first}-${second}`,
      `${first}${this.#random.below(1000)}`,
    ]);
  }

  #word(topic?: readonly string[]): string {
    return topic && this.#random.next() < 0.2 ? this.#random.pick(topic) : this.#random.zipf(this.#vocabulary, 3);
  }

  #phrase(topic: readonly string[], words: number): string {
    return capitalise(Array.from({ length: words }, () => this.#word(topic)).join(" "));
  }

  #sentence(topic: readonly string[]): string {
    const redraw = (piece: string) => (isContentWord(piece) && this.#random.next() < 0.6 ? this.#word(topic) : piece);
    return capitalise(this.#random.pick(this.#sentences).map(redraw).join(""));
  }

  #section(topic: readonly string[]): string {
    return this.prose(topic, Math.min(1700, 630 * Math.exp(0.6 * this.#random.normal())));
  }

  /** Generates at least `length` characters of sentences, lists and a little code. */
  prose(topic: readonly string[], length: number): string {
    const random = this.#random;
    const word = () => this.#word(topic).replace("-", "_");
    let text = this.#sentence(topic);
    while (text.length < length) {
      const roll = random.next();
      if (roll < 0.03)
        text += `\n\n\`\`\`ts\nconst ${word()} = await ${word()}.${word()}(${random.below(5000)});\n\`\`\`\n\n`;
      else if (roll < 0.08) text += ` See \`src/${word()}/${word()}.ts\`. `;
      else if (roll < 0.2) text += "\n\n- ";
      else text += roll < 0.35 ? "\n\n" : " ";
      text += this.#sentence(topic);
    }
    return text;
  }
}

function readSuiteProse(): string {
  const folder = packagePath("bench", "suite", "memory");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".md"));
  return paths
    .sort()
    .map((path) => readFileSync(join(folder, path), "utf8"))
    .join("\n");
}

function isContentWord(piece: string): boolean {
  return /^[a-z]{3,}$/.test(piece) && !stopWords.has(piece);
}

function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
