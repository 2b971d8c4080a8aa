import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";

// Reads a term's postings from FTS5's own tables, in the format that its manual gives under "FTS5 Data Structures".
// Through SQL, each occurrence of a word is a row, and a common word in a large memory took most of a search.

/** One of the sorted runs that FTS5 writes at each commit, and later merges. */
export type Segment = readonly [id: number, firstPage: number, lastPage: number];

/** Hears of each chunk that has the term, in order. One whose positions cross pages is heard of for each. */
export type Listener = (chunk: number, occurrences: number) => void;

const structureRow = 10;
const rowOfPage = (segment: number, page: number) => segment * 2 ** 37 + page;
/** A page starts with two offsets: of a chunk's id that comes before any term, and of its footer. */
const headerBytes = 4;

/** As FTS5 would report it, so that the index is replaced. */
const damaged = () => Object.assign(new Error("the keyword index is damaged"), { code: "SQLITE_CORRUPT_VTAB" });

function blockOf(db: Database, row: number): Buffer {
  const block = selectValue<Buffer>(db, "SELECT block FROM terms_data WHERE id = ?", row);
  if (!Buffer.isBuffer(block) || block.length < headerBytes) throw damaged();
  return block;
}

/** The oldest first, which is the order of their chunks. */
export function segmentsOf({ db }: { db: Database }): Segment[] {
  const record = new Reader(blockOf(db, structureRow));
  const hasTombstones = record.bytes[4] === 0xff;
  if (hasTombstones) record.at += 4;
  const [levelCount = 0] = record.varints(3);
  const levels = Array.from({ length: Math.min(64, levelCount) }, () => {
    const [, count = 0] = record.varints(2);
    return Array.from({ length: Math.min(2000, count) }, (): Segment => {
      const [id = 0, first = 0, last = 0] = record.varints(hasTombstones ? 8 : 3);
      return [id, first, last];
    });
  });
  if (record.at > record.bytes.length) throw damaged();
  // One that a merge has used up has no first page.
  return levels.reverse().flatMap((level) => level.filter(([, first]) => first > 0));
}

/** Chunks that were deleted are still listed, until a merge drops them. */
export function readTerm(db: Database, segments: readonly Segment[], term: string, listen: Listener): void {
  const key = Buffer.from(`0${term}`); // 0 names the main index, as against one of prefixes
  const pageOf = "SELECT pgno >> 1 FROM terms_idx WHERE segid = ? AND term <= ? ORDER BY term DESC LIMIT 1";
  function read(segment: number, page: number): Reader {
    const leaf = new Reader(blockOf(db, rowOfPage(segment, page)));
    if (leaf.footer < headerBytes || leaf.footer > leaf.bytes.length) throw damaged();
    return leaf;
  }
  for (const [segment, firstPage, lastPage] of segments) {
    let page = Math.max(firstPage, statement<number>(db, pageOf).pluck().get(segment, key) ?? 0);
    let leaf = read(segment, page);
    let end = seek(leaf, key);
    if (end === undefined) continue;
    let chunk = readList(leaf, end, listen);
    while (end === leaf.footer && page < lastPage) {
      leaf = read(segment, ++page);
      end = leaf.nextOffset(0);
      const firstChunkAt = leaf.bytes.readUInt16BE(0) || end;
      if (firstChunkAt > headerBytes) listen(chunk, leaf.countVarints(firstChunkAt));
      chunk = readList(leaf, end, listen) || chunk;
    }
  }
}

/** Moves to the key's list, and returns where that ends on this page. Each term but the first shares a prefix with the last. */
function seek(leaf: Reader, key: Buffer): number | undefined {
  const { bytes, footer } = leaf;
  let matched = 0;
  for (let start = leaf.nextOffset(0), isFirst = true; start < footer; isFirst = false) {
    leaf.at = start;
    start = leaf.nextOffset(start);
    const shared = isFirst ? 0 : leaf.varint();
    const termEnd = leaf.varint() + leaf.at;
    if (shared < matched) return undefined;
    if (shared > matched) continue;
    for (; leaf.at < termEnd && bytes[leaf.at] === key[matched]; leaf.at++) matched++;
    if (leaf.at === termEnd && matched === key.length) return start;
    if (leaf.at < termEnd && (bytes[leaf.at] ?? 0) > (key[matched] ?? -1)) return undefined;
  }
  return undefined;
}

/** Ids are differences, but for a page's first. A position is one varint, so counting those needs no decoding. */
function readList(leaf: Reader, end: number, listen: Listener): number {
  let chunk = 0;
  while (leaf.at < end) {
    const step = leaf.varint();
    const size = leaf.varint() >>> 1;
    // Only at the end of a page may a chunk's positions go on.
    if (step === 0 || size === 0 || (leaf.at + size > end && end !== leaf.footer)) throw damaged();
    chunk += step;
    listen(chunk, leaf.countVarints(Math.min(end, leaf.at + size)));
  }
  return chunk;
}

class Reader {
  at = headerBytes;
  /** Of a page: where its list of the terms' offsets starts. */
  readonly footer: number;
  #inFooter: number;

  constructor(readonly bytes: Buffer) {
    this.footer = this.#inFooter = bytes.readUInt16BE(2);
  }

  /** Seven bits a byte, the highest first. */
  varint(): number {
    let byte = this.bytes[this.at++] ?? 0;
    let value = byte & 0x7f;
    while (byte > 0x7f) {
      byte = this.bytes[this.at++] ?? 0;
      value = value * 128 + (byte & 0x7f);
    }
    return value;
  }

  varints(count: number): number[] {
    return Array.from({ length: count }, () => this.varint());
  }

  countVarints(end: number): number {
    let count = 0;
    while (this.at < end) if ((this.bytes[this.at++] ?? 0) < 0x80) count++;
    return count;
  }

  /** Of the page's term after the one at `offset`; past the last, that of the footer. */
  nextOffset(offset: number): number {
    if (this.#inFooter >= this.bytes.length) return this.footer;
    const { at } = this;
    this.at = this.#inFooter;
    const next = offset + this.varint();
    this.#inFooter = this.at;
    this.at = at;
    return Math.min(next, this.footer);
  }
}
