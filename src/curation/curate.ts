import { posix } from "node:path";
import { refreshFiles } from "../indexing/refresh.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNote, openNote } from "../store/notes.ts";
import { blockIn, blockMarkers, curatedNote, findBlock, withBlock } from "../text/curated-block.ts";
import { readLines } from "../text/sections.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { UndoableWrite } from "../transactions/undoable-write.ts";
import { overviewOf } from "./overview.ts";

export interface Curated {
  readonly path: string;
  readonly listed: number;
  readonly left_out: number;
  /** The file was not up to date. */
  readonly isStale: boolean;
}

/** Brings the block in MEMORY.md up to date, unless told only to check it. */
export async function curate({ store, readContext }: UndoableWrite, { check = false } = {}): Promise<Curated> {
  const file = curatedFileOf(store);
  const { text } = openNote(store, file);
  if (findBlock(readLines(text).lines) === "unpaired") {
    const fix = `Put the generated list between ${blockMarkers.start} and ${blockMarkers.end}, or delete it with its markers.`;
    throw new AmsError(
      "INVALID_INPUT",
      `${curatedNote} has lost a marker, so your own text cannot be told apart.`,
      fix,
    );
  }
  const { block, ...counts } = overviewOf(readContext);
  const isStale = blockIn(text) !== block;
  if (isStale && !check) await editNote(store, file, () => withBlock(text, block));
  return { path: posix.basename(file), ...counts, isStale };
}

/** For an action that has changed Knowledge, before its commit. Only a MEMORY.md that was curated is kept so. */
export async function keepCurated(writeContext: UndoableWrite): Promise<void> {
  const { store, readContext } = writeContext;
  if (!curatedBlockOf(store) || writeContext.whyUnkept(curatedFileOf(store))) return;
  await refreshFiles(readContext.db, readContext.scope, store.changed);
  // An encoding that cannot hold a new title must not fail the action. Lint then says that the file is out of date.
  await curate(writeContext).catch((error) => {
    if (!(error instanceof AmsError)) throw error;
  });
}

export function isCuratedStale(store: MemoryStore, readContext: ReadContext): boolean {
  const block = curatedBlockOf(store);
  return block !== undefined && block !== overviewOf(readContext).block;
}

/** A `memory.md` is the same file on most laptops, so no second one is made beside it. */
function curatedFileOf(store: MemoryStore): string {
  const names = store.list(store.userPath("")).filter((name) => name.toLowerCase() === curatedNote.toLowerCase());
  return store.userPath(names.sort()[0] ?? curatedNote);
}

function curatedBlockOf(store: MemoryStore): string | undefined {
  try {
    return blockIn(openNote(store, curatedFileOf(store)).text);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}
