import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import type { AgentEnvironment } from "../../agents/folders.ts";
import type { TranscriptReader, TranscriptSource } from "../../agents/transcripts/reader.ts";
import { statSource } from "../../agents/transcripts/sources.ts";
import { isWithin } from "../../platform/fs/paths.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { ImportCursor } from "./cursors.ts";
import type { DestinationResolver } from "./destinations.ts";
import type { SourceTask } from "./source-importer.ts";

/** After this many, a source that hangs is left until it changes, or for `restMs`: the machine may only have been busy. */
export const maxHangs = 2;
const restMs = 3_600_000;

export interface ChatImportPlan {
  /** Sources that can be read side by side. */
  readonly parallel: readonly SourceTask[];
  /** Those that may hold the same chat, to be read in order. */
  readonly sequential: readonly SourceTask[];
  /** How many there are in all. */
  readonly sources: number;
  readonly skipped: readonly FileProblem[];
}

interface Wanted {
  readonly agents: readonly string[] | undefined;
  readonly env: AgentEnvironment;
  readonly since: string | undefined;
  readonly knownFolders?: readonly string[];
  /** Transcripts that hooks have named. */
  readonly hooked?: readonly Pick<TranscriptSource, "agent" | "path">[];
}

/** The sources that have something new. It opens none. */
export function planChatImport(
  { agents, env, since, knownFolders = [], hooked = [] }: Wanted,
  cursors: ReadonlyMap<string, ImportCursor>,
  destinations: DestinationResolver,
): ChatImportPlan {
  const [apart, inOrder, skipped]: [SourceTask[], SourceTask[], FileProblem[]] = [[], [], []];
  let sources = 0;
  const sinceMs = since ? Date.parse(since) : Number.NEGATIVE_INFINITY;
  const hasBacklog = ({ passedOver, foldersTried = knownFolders.length }: ImportCursor) =>
    foldersTried < knownFolders.length ||
    passedOver.some(
      ({ folder, origin, lastAt }) => !(since && lastAt && lastAt < since) && destinations.resolve(folder, origin),
    );
  const isOthers = (cursor: ImportCursor | undefined) =>
    cursor !== undefined &&
    cursor.passedOver.length > 0 &&
    Object.keys(cursor.chats).length === 0 &&
    !hasBacklog(cursor);

  for (const reader of transcriptReaders.filter(({ agent }) => agents?.includes(agent) ?? true)) {
    const listed = reader.listSources(env, (path, reason) => skipped.push({ path, reason }));
    for (const source of [...listed, ...strays(reader, env, hooked)]) {
      sources++;
      const cursor = cursors.get(source.path);
      const isSame = cursor?.stamp === source.stamp;
      if (
        isSame &&
        cursor.failure &&
        cursor.failure.hangs >= maxHangs &&
        Date.now() - (cursor.failure.atMs ?? 0) < restMs
      )
        skipped.push({ path: source.path, reason: cursor.failure.reason });
      else if (source.modifiedMs >= sinceMs && (!isSame || cursor.failure || hasBacklog(cursor)))
        (reader.overlaps || source.overlaps ? inOrder : apart).push({ source, cursor, isOthers: isOthers(cursor) });
    }
  }
  // The newest are the likeliest to be asked for, if the import is cut short.
  return {
    parallel: apart.sort((a, b) => b.source.modifiedMs - a.source.modifiedMs),
    sequential: inOrder,
    sources,
    skipped,
  };
}

/** An agent may have been started with another home than this process knows of. */
function strays(
  { agent, hookFormat: format, watchFolders }: TranscriptReader,
  env: AgentEnvironment,
  hooked: Wanted["hooked"] = [],
) {
  if (!format) return [];
  const known = watchFolders(env);
  const isListed = (path: string) =>
    known.some((root) => path.startsWith(root)) || known.some((root) => isWithin(root, path));
  return hooked
    .filter((one) => one.agent === agent && one.path.endsWith(".jsonl") && !isListed(one.path))
    .flatMap(({ path }) => statSource({ agent, format, path }, () => {}))
    .map((source): TranscriptSource => ({ ...source, overlaps: true }));
}

/** About how much there is to read. */
export function estimateNewBytes({ source, cursor, isOthers }: SourceTask): number {
  // Its first line says whose it is.
  if (isOthers && source.path.endsWith(".jsonl")) return 0;
  const hasGrown = cursor?.resume !== undefined && cursor.passedOver.length === 0 && source.path.endsWith(".jsonl");
  return hasGrown && source.bytes >= cursor.bytes ? source.bytes - cursor.bytes : source.bytes;
}
