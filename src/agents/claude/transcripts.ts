import { basename, join } from "node:path";
import { deliver } from "../transcripts/deliver.ts";
import { JsonLines, type Place, type Row } from "../transcripts/json-lines.ts";
import { filesUnder, sourceAt } from "../transcripts/listing.ts";
import type { Chat, Environment, Reading, TranscriptReader } from "../transcripts/reader.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import { stringOf, typeName } from "../transcripts/values.ts";
import { userFolder } from "./folder.ts";
import { inheritedRows, isMessage } from "./forks.ts";
import { glance, passedOver, readMessage } from "./rows.ts";

type Identity = Pick<Chat, "id" | "parent" | "folder" | "branch">;
type Resume = { place: Place; identity: Identity };

const roots = (env: Environment) => [join(userFolder(env), "projects")];

export const claudeTranscripts: TranscriptReader = {
  agent: "claude",
  hookedFormat: "jsonl",
  roots,
  sources: (env, skip) =>
    roots(env)
      .flatMap((root) => filesUnder(root, /\.jsonl$/, 3, skip))
      .filter((path) => !/[/\\](tool-results|memory)[/\\][^/\\]+$/.test(path))
      .flatMap((path) => sourceAt({ agent: "claude", format: "jsonl", path }, skip)),

  async read({ path }, reading) {
    const earlier = reading.resume as Resume | undefined;
    const options = { skip: reading.skip, from: earlier?.place, glance };
    const { chats, resume } = JsonLines.use(path, options, (lines) =>
      readChats(path, lines, reading, lines.isResumed ? earlier?.identity : undefined),
    );
    for (const chat of chats) await deliver(reading, chat);
    return resume;
  },
};

function readChats(
  path: string,
  lines: JsonLines,
  reading: Reading,
  known?: Identity,
): { chats: Chat[]; resume?: Resume } {
  if (known && !reading.wants(known.folder)) return { chats: [] };
  // Older versions keep a subagent's rows in its parent's file.
  const [own, inline, seen] = [new TurnList(), new TurnList(), new Set<unknown>()];
  let identity = known;
  let title: string | undefined;
  let inherited: Map<string, string> | undefined;
  for (const row of lines.rows()) {
    if (isMessage(row)) {
      if (!identity) {
        identity = identityOf(path, row);
        if (!reading.wants(identity.folder)) return { chats: [] };
        if (!identity.parent) inherited = inheritedRows(path);
      }
      const copiedFrom = inherited?.get(stringOf(row.uuid) ?? "");
      if (copiedFrom) identity = { ...identity, parent: { id: copiedFrom, kind: "fork" } };
      if (copiedFrom || (row.uuid && seen.has(row.uuid))) continue;
      seen.add(row.uuid);
      readMessage(row, row.isSidechain && identity.parent?.kind !== "subagent" ? inline : own);
    } else if (!passedOver.has(row.type)) reading.unknown(typeName(row.type));
    else
      title =
        stringOf(row.customTitle) ?? title ?? stringOf(row.aiTitle) ?? stringOf(seen.has(row.leafUuid) && row.summary);
    if ((known || own.turns.length > 0) && own.isSettled && inline.isSettled) lines.mark();
  }
  if (!identity) return { chats: [] };
  const [{ place }, common] = [lines, { ...identity, ...(known && { isTail: true as const }) }];
  const sidechain = { id: `${identity.id}-sidechain`, parent: { id: identity.id, kind: "subagent" as const } };
  return {
    chats: [
      { ...common, title, turns: own.turns },
      { ...common, ...sidechain, turns: inline.turns },
    ],
    resume: place && { place, identity },
  };
}

/** The folder's own name is lossy, so the working folder comes from the first message. */
function identityOf(path: string, { cwd, gitBranch, sessionId }: Row): Identity {
  const [name, where] = [basename(path, ".jsonl"), { folder: stringOf(cwd), branch: stringOf(gitBranch) }];
  const parent = stringOf(sessionId);
  if (!name.startsWith("agent-") || !parent) return { id: name, ...where };
  return { id: name.slice("agent-".length), parent: { id: parent, kind: "subagent" }, ...where };
}
