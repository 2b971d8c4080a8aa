// Reads a term's postings straight from FTS5's pages, in the format that its manual gives under "FTS5 Data Structures".
// Through SQL, each occurrence of a word is a row, and a common word in a large memory took most of a search's time.

import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";

/**
 * Receives each chunk that has the term, in order of id. A chunk whose positions cross pages is reported once for each
 * page. A deleted chunk may be reported too, until a merge drops it.
 */
type PostingListener = (chunkId: number, occurrences: number) => void;

type TermReader = (term: string, listener: PostingListener) => void;

/** One of the sorted runs that FTS5 writes at each commit and later merges. */
type Segment = readonly [id: number, firstPage: number, lastPage: number];

/** The only version of the page format that this file can decode. */
const supportedFormatVersion = 4;

/**
 * Returns a reader for the current revision of the keyword index. If SQLite wrote another version of the format, the
 * reader uses SQL, which is slower but gives the same postings. Reporting damage instead would start a rebuild, and
 * the rebuild would write the same format again.
 */
export function createTermReader({ db }: { db: Database }): TermReader {
  const version = selectValue<number>(db, "SELECT v FROM terms_config WHERE k = 'version'");
  if (version !== supportedFormatVersion) {
    // This throws if SQLite does not know the format either. One rebuild then writes a format that it does know.
    selectValue(db, "SELECT 1 FROM terms WHERE rowid = 0");
    return (term, listener) => readWithSql(db, term, listener);
  }
  const segments = readSegments(db);
  return (term, listener) => {
    // The prefix 0 names the main index, as opposed to a prefix index.
    const key = Buffer.from(`0${term}`);
    for (const segment of segments) readFromSegment(db, segment, key, listener);
  };
}

function readWithSql(db: Database, term: string, listener: PostingListener): void {
  db.exec("CREATE VIRTUAL TABLE IF NOT EXISTS temp.term_instances USING fts5vocab (main, terms, instance)");
  const sql = "SELECT doc, count(*) FROM temp.term_instances WHERE term = ? GROUP BY doc ORDER BY doc";
  for (const [chunkId, occurrences] of statement<[number, number]>(db, sql).raw().all(term))
    listener(chunkId, occurrences);
}

const structureRowId = 10;
const pageRowId = (segmentId: number, page: number) => segmentId * 2 ** 37 + page;
/** A page starts with two offsets: that of a chunk id which comes before any term, and that of the page's footer. */
const headerBytes = 4;
// These are FTS5's own limits. They keep a damaged count from allocating a huge array.
const maxLevels = 64;
const maxSegments = 2000;

/** The error has the code that FTS5 itself would give, so that the index is rebuilt. */
const corruptionError = () => Object.assign(new Error("the keyword index is damaged"), { code: "SQLITE_CORRUPT_VTAB" });

function readBlock(db: Database, rowId: number): BlockCursor {
  const block = selectValue<Buffer>(db, "SELECT block FROM terms_data WHERE id = ?", rowId);
  if (!Buffer.isBuffer(block) || block.length < headerBytes) throw corruptionError();
  return new BlockCursor(block);
}

function readPage(db: Database, segmentId: number, pageNumber: number): BlockCursor {
  const page = readBlock(db, pageRowId(segmentId, pageNumber));
  if (page.footer < headerBytes || page.footer > page.bytes.length) throw corruptionError();
  return page;
}

/** Lists the segments with the oldest first, which is also the order of their chunks. */
export function readSegments(db: Database): Segment[] {
  const structure = readBlock(db, structureRowId);
  const hasTombstones = structure.bytes[4] === 0xff;
  if (hasTombstones) structure.offset += 4;
  const [levelCount = 0] = structure.readVarints(3);
  const levels = Array.from({ length: Math.min(maxLevels, levelCount) }, () => {
    const [, segmentCount = 0] = structure.readVarints(2);
    return Array.from({ length: Math.min(maxSegments, segmentCount) }, (): Segment => {
      const [id = 0, firstPage = 0, lastPage = 0] = structure.readVarints(hasTombstones ? 8 : 3);
      return [id, firstPage, lastPage];
    });
  });
  if (structure.offset > structure.bytes.length) throw corruptionError();
  // A segment that a merge has used up has no first page.
  return levels.reverse().flatMap((level) => level.filter(([, firstPage]) => firstPage > 0));
}

function readFromSegment(
  db: Database,
  [id, firstPage, lastPage]: Segment,
  key: Buffer,
  listener: PostingListener,
): void {
  const findPage = "SELECT pgno >> 1 FROM terms_idx WHERE segid = ? AND term <= ? ORDER BY term DESC LIMIT 1";
  let pageNumber = Math.max(firstPage, statement<number>(db, findPage).pluck().get(id, key) ?? 0);
  let page = readPage(db, id, pageNumber);
  let listEnd = seekToTerm(page, key);
  if (listEnd === undefined) return;
  let chunkId = readDoclist(page, listEnd, listener);

  // A list that reaches the footer may go on in the next page, starting with the rest of its last chunk's positions.
  while (listEnd === page.footer && pageNumber < lastPage) {
    page = readPage(db, id, ++pageNumber);
    listEnd = page.nextTermOffset(0);
    const firstChunkOffset = page.bytes.readUInt16BE(0) || listEnd;
    if (firstChunkOffset > headerBytes) listener(chunkId, page.countVarints(firstChunkOffset));
    chunkId = readDoclist(page, listEnd, listener) || chunkId;
  }
}

/**
 * Moves to the key's list and returns where that list ends on this page, or undefined if the page lacks the key.
 * Every term but the first stores only what follows the prefix that it shares with the term before.
 */
function seekToTerm(page: BlockCursor, key: Buffer): number | undefined {
  const { bytes, footer } = page;
  let matched = 0;
  for (let nextTerm = page.nextTermOffset(0), isFirst = true; nextTerm < footer; isFirst = false) {
    page.offset = nextTerm;
    nextTerm = page.nextTermOffset(nextTerm);
    const prefixLength = isFirst ? 0 : page.readVarint();
    const termEnd = page.readVarint() + page.offset;
    if (prefixLength < matched) return undefined;
    if (prefixLength > matched) continue;
    for (; page.offset < termEnd && bytes[page.offset] === key[matched]; page.offset++) matched++;
    if (page.offset === termEnd && matched === key.length) return nextTerm;
    if (page.offset < termEnd && (bytes[page.offset] ?? 0) > (key[matched] ?? -1)) return undefined;
  }
  return undefined;
}

/**
 * Reports the chunks up to `end` and returns the last id. Each id but a page's first is stored as a difference.
 * Each position is one varint, so the occurrences can be counted without decoding them.
 */
function readDoclist(page: BlockCursor, end: number, listener: PostingListener): number {
  let chunkId = 0;
  while (page.offset < end) {
    const delta = page.readVarint();
    const positionBytes = page.readVarint() >>> 1;
    // A chunk's positions may run past the end of its list only at the end of a page.
    const overruns = page.offset + positionBytes > end && end !== page.footer;
    if (delta === 0 || positionBytes === 0 || overruns) throw corruptionError();
    chunkId += delta;
    listener(chunkId, page.countVarints(Math.min(end, page.offset + positionBytes)));
  }
  return chunkId;
}

/** A position in one row of `terms_data`, which is either a page or the structure record. */
class BlockCursor {
  offset = headerBytes;
  /** Where a page's footer starts. The footer lists the offsets of the page's terms. */
  readonly footer: number;
  #footerOffset: number;

  constructor(readonly bytes: Buffer) {
    this.footer = this.#footerOffset = bytes.readUInt16BE(2);
  }

  /** A varint has seven bits in each byte, with the highest bits first. */
  readVarint(): number {
    let byte = this.bytes[this.offset++] ?? 0;
    let value = byte & 0x7f;
    while (byte > 0x7f) {
      byte = this.bytes[this.offset++] ?? 0;
      value = value * 128 + (byte & 0x7f);
    }
    return value;
  }

  readVarints(count: number): number[] {
    return Array.from({ length: count }, () => this.readVarint());
  }

  countVarints(end: number): number {
    let count = 0;
    while (this.offset < end) if ((this.bytes[this.offset++] ?? 0) < 0x80) count++;
    return count;
  }

  /** Returns the offset of the term after the one at `termOffset`. After the last term, it returns the footer's. */
  nextTermOffset(termOffset: number): number {
    if (this.#footerOffset >= this.bytes.length) return this.footer;
    const { offset } = this;
    this.offset = this.#footerOffset;
    const next = termOffset + this.readVarint();
    this.#footerOffset = this.offset;
    this.offset = offset;
    return Math.min(next, this.footer);
  }
}
