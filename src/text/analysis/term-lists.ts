import { type TextSpan, toNfc } from "../plain-text.ts";
import { CachingTokenizer } from "./caching-tokenizer.ts";
import { stopWords } from "./language.ts";
import { analyseWord, splitWords, stem } from "./terms.ts";

/** No word crosses white space, or punctuation other than what joins `a.b`, `a-b`, `a_b`, `it's` and `C++`. */
const rules = { cut: /[^\w.'+#\x80-\xff-]/, trimmed: /[^A-Za-z\d+#\x80-\xff]/ };

/** Where one document's terms lie in its lister's output. */
export interface TermList extends TextSpan {
  readonly count: number;
}

/** Lists the terms of documents as FTS5 takes them: each followed by a space. */
export class TermLister {
  readonly #scanner = new CachingTokenizer({ ...rules, analyse: (run) => this.#analyse(run) });
  readonly #seen = new Set<string>();
  readonly #newWords: string[] = [];

  /** Lists the title twice, which is what makes it weigh double. */
  list(title: string, body: string): TermList {
    const scanner = this.#scanner;
    const start = scanner.written;
    // A title such as "How to" may have nothing but stop words.
    const stops = title
      .toLowerCase()
      .split(/\W+/)
      .filter((word) => stopWords.has(word));
    for (const word of stops) scanner.append(`${stem(word)} `.repeat(2));
    const count = 2 * stops.length + scanner.scan(title) + scanner.scan(title) + scanner.scan(body);
    return { start, end: scanner.written, count };
  }

  /**
   * All that was listed since the last call: as bytes, which cross to the writer and into SQLite unconverted.
   * The vocabulary is the plain words first met in it, to which a misspelt word could be mended.
   */
  take(): { terms: Uint8Array; vocabulary: string[] } {
    const vocabulary = this.#newWords.splice(0).filter((term) => /^[a-z]{3,24}$/.test(term));
    return { terms: this.#scanner.take(), vocabulary };
  }

  /** Before it lists for another index, whose vocabulary may lack the words that it has met. */
  clearCache(): this {
    this.#scanner.clearCache();
    this.#seen.clear();
    return this;
  }

  #notice(term: string): void {
    if (term.length < 3 || this.#seen.has(term)) return;
    if (this.#seen.size === 200_000) this.#seen.clear();
    this.#seen.add(term);
    this.#newWords.push(term);
  }

  #analyse(run: string): { text: string; count: number } {
    let text = "";
    let count = 0;
    const add = (terms: readonly string[]) => {
      for (const term of terms) text += `${term} `;
      count += terms.length;
    };
    for (const word of splitWords(toNfc(run))) {
      const { parts, compounds } = analyseWord(word.text);
      for (const term of parts) this.#notice(term);
      add(parts);
      add(compounds);
    }
    return { text, count };
  }
}
