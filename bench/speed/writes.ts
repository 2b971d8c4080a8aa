import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { findCheckout } from "../../src/config/projects/checkout.ts";
import { OpenIndexes } from "../../src/indexing/open-indexes.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/perform.ts";
import { replaceFile } from "../../src/platform/fs/durable.ts";
import { queryGit } from "../../src/platform/git.ts";
import { addSession, approve } from "../../src/review/operations.ts";
import { latencyPercentiles, type Measurement, medianOfRounds, prefixFigures } from "../support/measurement.ts";
import { countIndexedTerms, fillMemory, readPassages, type SpeedContext, withDatabase } from "./setup.ts";
import { amsBinary, timeCalls, timeNode } from "./timing.ts";

/** Makes a word that is unique to `round` and has no digit. */
function uniqueWord(round: number): string {
  return `zq${round.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[Number(digit)] ?? "")}`;
}

/**
 * Times whole operations, including the project look-up, the secret scan, the lock, the flushed files, the search for
 * similar items and the index update. The store is first used for a while, and every approval goes to one growing file.
 */
export async function measureWrites(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes, signal } = context;
  const corpus = await fillMemory(context, sizes.notes);
  const texts = (await withDatabase(context, readPassages)).map(({ text }) => text);
  const project = join(workspace.home, "project");
  mkdirSync(project);
  queryGit("-C", project, "init");
  const author = ["-c", "user.name=bench", "-c", "user.email=bench@ams.invalid"];
  queryGit("-C", project, ...author, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start");
  const settings = { ...workspace.settings, checkout: findCheckout(project, workspace.home) };
  const indexes = new OpenIndexes();
  const newContext = () => createContext(settings, { channel: "cli", indexes });

  const sentence = () => `${corpus.query(texts)}, ${corpus.query(texts)}.`;
  const generateSession = (word: string) => ({
    agent: "bench",
    task: `${sentence()} ${word}s1`,
    completed: [sentence(), sentence(), sentence()],
    changed_files: ["src/a.ts", "src/b.ts"],
    decisions: [sentence()],
    suggested_candidates: [{ content: `${sentence()} ${word}a1` }],
  });

  const times = { session: [] as number[], approval: [] as number[], bare: [] as number[] };
  const time = async (kind: keyof typeof times, call: () => Promise<unknown>) =>
    times[kind].push(...(await timeCalls(1, call)));
  let searchable = 0;
  for (let round = -sizes.earlierSessions; round < sizes.queries; round++) {
    signal?.throwIfAborted();
    if (round === 0) Object.assign(times, { session: [], approval: [], bare: [] });
    const word = uniqueWord(round + sizes.earlierSessions);
    const session = generateSession(word);
    let id = "";
    await time("session", async () => {
      id = (await perform(addSession, session, newContext())).candidates[0]?.id ?? "";
    });
    await time("approval", () => perform(approve, { id }, newContext()));
    if (round < 0) continue;
    await time("bare", () => replaceFile(join(workspace.home, "bare", `${word}.md`), JSON.stringify(session)));
    searchable += await countIndexedTerms(context, [`${word}s1`, `${word}a1`]);
  }

  indexes.close();
  await timeNode(context, [amsBinary, "sync"]);
  const commands = await medianOfRounds(5, async () => {
    const added = await timeNode(context, [amsBinary, "session", "add", JSON.stringify(generateSession("command"))]);
    const approved = await timeNode(context, [amsBinary, "approve", JSON.parse(added.stdout).candidates[0].id]);
    return { session_command_ms: added.ms, approval_command_ms: approved.ms };
  });
  const session = latencyPercentiles(times.session);
  const approval = latencyPercentiles(times.approval);
  const bare = latencyPercentiles(times.bare);
  return {
    figures: {
      ...prefixFigures("session", session),
      ...prefixFigures("approval", approval),
      ...prefixFigures("bare_write", bare),
      chunks: texts.length,
      searchable_at_once: searchable / (2 * sizes.queries),
      session_times_bare_write: session.p50_ms / bare.p50_ms,
      approval_times_bare_write: approval.p50_ms / bare.p50_ms,
      ...commands,
    },
    notes: [
      "A write's time is the operation's, in a process that has the index open. The command's also has start-up and the git commit.",
    ],
  };
}
