import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../src/platform/git.ts";
import type { UpdateResult } from "../../src/skills/schemas.ts";
import { Corpus } from "../generators/corpus.ts";
import { type Measurement, medianOfRounds, prefixFigures } from "../support/measurement.ts";
import { commitEverything, type SpeedContext } from "./setup.ts";
import { amsBinary, timeCall, timeNode } from "./timing.ts";

const sourceCount = 10;
const skillsPerSource = 10;

/** Times the whole `ams skills check` command, when no skill has changed upstream and when all have. */
export async function measureSkills(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes } = context;
  const corpus = new Corpus(11);
  const sources = Array.from({ length: sourceCount }, (_, index) => join(workspace.home, `source-${index}`));
  const ams = (...args: string[]) => timeNode(context, [amsBinary, "skills", ...args], { cwd: workspace.home });
  async function publish(): Promise<void> {
    for (const [index, source] of sources.entries()) {
      workspace.write(generateSkills(corpus, index), source);
      await commitEverything(source);
    }
  }

  // Remote look-ups are counted on the serving side, from git's own trace.
  const trace = join(workspace.home, "git.trace");
  workspace.write([[".gitconfig", `[trace2]\nnormalTarget = ${JSON.stringify(trace)}\n`]], workspace.userHome);
  async function check() {
    writeFileSync(trace, "");
    const { ms, stdout } = await ams("check");
    const { skills }: { skills: UpdateResult[] } = JSON.parse(stdout);
    const lookups = readFileSync(trace, "utf8").match(/cmd_name upload-pack/g)?.length ?? 0;
    const bare = await timeCall(async () => {
      for (const source of sources) await new Git(source).run(["ls-remote", source]);
    });
    const outdated = skills.filter(({ outcome }) => outcome === "outdated").length;
    return { skills: skills.length, outdated, lookups, seconds: ms / 1000, bare_lookups_seconds: bare / 1000 };
  }

  await publish();
  for (const source of sources) await ams("install", "--all", "--source", source);
  const unchanged = await medianOfRounds(sizes.rounds, check);
  const changed = await medianOfRounds(sizes.rounds, () => publish().then(check));
  return {
    figures: { ...prefixFigures("unchanged", unchanged), ...prefixFigures("changed", changed) },
    notes: ["Skills are generated, of about 8 KB each, and their sources are local repositories: no network is timed."],
  };
}

function* generateSkills(corpus: Corpus, source: number): Generator<[path: string, text: string]> {
  for (let index = 0; index < skillsPerSource; index++) {
    const name = `skill-${source}-${index}`;
    const [main = "", reference = ""] = Array.from(corpus.notes(2), ([, text]) => text.replace(/^---.*?---/s, ""));
    yield [`skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: A generated skill.\n---\n${main}`];
    yield [`skills/${name}/references/more.md`, reference];
    yield [`skills/${name}/scripts/check.sh`, "#!/bin/sh\nnpm test\n"];
    yield [`skills/${name}/skill.yaml`, "capabilities: [shell]\n"];
  }
}
