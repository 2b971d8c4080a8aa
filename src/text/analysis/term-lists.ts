import { type TextSpan, toNfc } from "../plain-text.ts";
import { CachingTokenizer } from "./caching-tokenizer.ts";
import { stopWords } from "./language.ts";
import { analyseWord, splitWords, stem } from "./terms.ts";

/** A word ends at white space or punctuation, except for the signs in `a.b`, `a-b`, `a_b`, `it's` and `C++`. */
const wordBoundaries = { cut: /[^\w.'+#\x80-\xff-]/, trimmed: /[^A-Za-z\d+#\x80-\xff]/ };

const maxSeenTerms = 200_000;

/** Where one document's terms lie in the output of a `TermLister`. */
export interface TermList extends TextSpan {
  readonly count: number;
}

/** Turns documents into the form that FTS5 is given: their terms, each followed by a space. */
export class TermLister {
  readonly #tokenizer = new CachingTokenizer({ ...wordBoundaries, analyse: (run) => this.#analyse(run) });
  readonly #seen = new Set<string>();
  readonly #newWords: string[] = [];

  /** Adds one document. The title is listed twice, which gives it double weight. */
  list(title: string, body: string): TermList {
    const tokenizer = this.#tokenizer;
    const start = tokenizer.written;
    // A title keeps its stop words, because a title such as "How to" has nothing else.
    const titleStopWords = title
      .toLowerCase()
      .split(/\W+/)
      .filter((word) => stopWords.has(word));
    for (const word of titleStopWords) tokenizer.append(`${stem(word)} `.repeat(2));
    const count = 2 * titleStopWords.length + tokenizer.scan(title) + tokenizer.scan(title) + tokenizer.scan(body);
    return { start, end: tokenizer.written, count };
  }

  /**
   * Returns everything that was listed since the last call. The terms are bytes, which reach the writer thread and
   * SQLite without conversion. The vocabulary is the plain words that were seen for the first time; spelling correction
   * draws on them.
   */
  take(): { terms: Uint8Array; vocabulary: string[] } {
    const vocabulary = this.#newWords.splice(0).filter((term) => /^[a-z]{3,24}$/.test(term));
    return { terms: this.#tokenizer.take(), vocabulary };
  }

  /** Call this before listing for another index, whose vocabulary may lack the words that were already seen. */
  clearCache(): this {
    this.#tokenizer.clearCache();
    this.#seen.clear();
    return this;
  }

  #addToVocabulary(term: string): void {
    if (term.length < 3 || this.#seen.has(term)) return;
    if (this.#seen.size === maxSeenTerms) this.#seen.clear();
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
      for (const term of parts) this.#addToVocabulary(term);
      add(parts);
      add(compounds);
    }
    return { text, count };
  }
}
