import { PieceScanner, type Yield } from "./piece-scanner.ts";
import { stopWords } from "./stop-words.ts";
import { stem, termsOfWord, wordsOf } from "./terms.ts";

/** No word crosses white space, or punctuation other than what joins `a.b`, `a-b`, `a_b`, `it's` and `C++`. */
const rules = { cut: /[^\w.'+#\x80-\xff-]/, trimmed: /[^A-Za-z\d+#\x80-\xff]/ };

/** Lists the terms of documents as FTS5 takes them: each followed by a space. */
export class TermLister {
  readonly #scanner = new PieceScanner({ ...rules, analyse: (run) => this.#analyse(run) });
  readonly #seen = new Set<string>();
  readonly #newWords: string[] = [];

  ofText(text: string): Yield {
    return this.#scanner.scan(text);
  }

  /** Keeps stop words, since a title such as "How to" may have nothing else. */
  ofTitle(title: string): Yield {
    let { text, count } = this.#scanner.scan(title);
    for (const word of title.toLowerCase().split(/\W+/)) {
      if (!stopWords.has(word)) continue;
      text += `${stem(word)} `;
      count++;
    }
    return { text, count };
  }

  /** The plain words first met since the last call. A misspelt word could be mended to them. */
  takeVocabulary(): string[] {
    return this.#newWords.splice(0).filter((term) => /^[a-z]{3,24}$/.test(term));
  }

  #notice(term: string): void {
    if (term.length < 3 || this.#seen.has(term)) return;
    if (this.#seen.size === 200_000) this.#seen.clear();
    this.#seen.add(term);
    this.#newWords.push(term);
  }

  #analyse(run: string): Yield {
    let text = "";
    let count = 0;
    const add = (terms: readonly string[]) => {
      for (const term of terms) text += `${term} `;
      count += terms.length;
    };
    for (const word of wordsOf(run)) {
      const { parts, compounds } = termsOfWord(word.text);
      for (const term of parts) this.#notice(term);
      add(parts);
      add(compounds);
    }
    return { text, count };
  }
}
