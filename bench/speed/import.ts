import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sum } from "es-toolkit";
import { historyImport } from "../../src/importing/operations.ts";
import { OpenIndexes } from "../../src/indexing/open-indexes.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/perform.ts";
import { queryGit } from "../../src/platform/git.ts";
import { Corpus } from "../generators/corpus.ts";
import { TranscriptGenerator } from "../generators/transcripts.ts";
import { latencyPercentiles, type Measurement, medianOfRounds, prefixFigures } from "../support/measurement.ts";
import { countIndexedTerms, type SpeedContext } from "./setup.ts";
import { runTrial, timeCall } from "./timing.ts";

const projectCount = 10;
const warmUpTurns = 3;
const timedTurns = 20;
const everyProject = { all_projects: true };

interface WrittenChat {
  readonly id: string;
  readonly cwd: string;
  readonly path: string;
}

/** Appends one turn to each of a few chats, and times the import that follows it. */
async function measureNewTurns(context: SpeedContext, transcripts: TranscriptGenerator, chats: readonly WrittenChat[]) {
  const indexes = new OpenIndexes();
  const times: number[] = [];
  let searchable = 0;
  for (const [round, chat] of chats.slice(0, warmUpTurns + timedTurns).entries()) {
    const word = `zq${"abcdefghijklmnopqrstuvwxyz"[round]}turn7`;
    appendFileSync(chat.path, transcripts.row({ ...chat, at: Date.now() }, "user", `Now look at ${word} as well.`));
    const operationContext = createContext(context.workspace.settings, { channel: "cli", indexes });
    times.push(await timeCall(() => perform(historyImport, everyProject, operationContext)));
    searchable += await countIndexedTerms(context, [word]);
  }
  indexes.close();
  return { ...latencyPercentiles(times.slice(warmUpTurns)), searchable: searchable / times.length };
}

/** Compares a first import with just parsing the transcripts. Also times an import with nothing new, and one new turn. */
export async function measureImport(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes } = context;
  const transcripts = new TranscriptGenerator(new Corpus(1));
  const folder = join(workspace.userHome, ".claude", "projects");
  const projects = Array.from({ length: projectCount }, (_, index) => join(workspace.userHome, `project-${index}`));
  for (const project of projects) queryGit("init", project);
  const chats = Array.from({ length: sizes.chats }, (_, index) => {
    const cwd = projects[index % projectCount] ?? "";
    const { id, text } = transcripts.chat(cwd);
    return { id, cwd, path: workspace.writeTranscript(cwd, id, text), bytes: Buffer.byteLength(text) };
  });

  const figures = await medianOfRounds(sizes.rounds, async () => {
    workspace.deleteIndex();
    for (const name of ["repositories", "state"]) rmSync(join(workspace.home, name), { recursive: true, force: true });
    const bare = await runTrial(context, "bareParse", { folder });
    const first = await runTrial(context, "amsImport", everyProject);
    const again = await runTrial(context, "amsImport", everyProject);
    return {
      imported_share: first.value.imported / chats.length,
      ms: first.ms,
      cpu_ms: first.cpu_ms,
      bare_cpu_ms: bare.cpu_ms,
      times_bare_cpu: first.cpu_ms / bare.cpu_ms,
      times_bare_cpu_with_commit: (first.cpu_ms + first.commit_cpu_ms) / bare.cpu_ms,
      cores_used: first.cpu_ms / first.ms,
      peak_mb: first.peak_mb,
      unchanged_ms: again.ms,
      unchanged_share: again.ms / first.ms,
    };
  });
  const newTurn = await measureNewTurns(context, transcripts, chats);
  const size = {
    chats: chats.length,
    mb: sum(chats.map(({ bytes }) => bytes)) / 1e6,
    talk_mb: transcripts.messageBytes / 1e6,
  };
  return {
    figures: {
      ...size,
      ...figures,
      ...prefixFigures("new_turn", newTurn),
    },
    notes: [
      "An import's time is the operation's, less Node's start-up. A new turn is timed in a process that has imported before.",
    ],
  };
}
