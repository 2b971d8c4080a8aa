import { closeSync, mkdirSync, openSync, rmSync, statSync, truncateSync, utimesSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listFolder } from "../../src/platform/fs/paths.ts";
import { isDaemon } from "./actors.ts";
import { kill } from "./processes.ts";

const hour = 3600;
const day = 24 * hour;
const gitLocks = ["index.lock", "index.lock", "HEAD.lock", "refs/heads/main.lock", "refs/remotes/origin/main.lock"];
const isGit = ({ name }) => name === "git";
const isCommand = (entry) => entry.name === "node" && !entry.command.includes("daemon start");

/** `inject` returns false if it found nothing to act on, and the fault is then not counted. */
export const faults = {
  "kill a command or a job": { weight: 3, inject: (world, random) => killOne(world, random, isCommand) },
  "kill git": { weight: 3, inject: (world, random) => killOne(world, random, isGit) },
  "kill the caller of a running git": {
    weight: 2,
    inject: (world, random) =>
      killOne(world, random, (entry, all) => isCommand(entry) && all.some((other) => other.parent === entry.pid)),
  },
  "kill the daemon": { weight: 1, inject: (world, random) => killOne(world, random, isDaemon) },

  "fill the disk": {
    weight: 5,
    async inject({ machines }, random) {
      const machine = random.pick(machines);
      machine.setControls({ roomBytes: random.below(random.pick([1, 300, 5000, 100_000])), isLimited: 1 });
      await sleep(300 + random.below(1200));
      machine.setControls({ isLimited: 0 });
    },
  },

  "damage the index": {
    weight: 3,
    inject: ({ machines }, random) => damage(random.pick(indexFiles(random.pick(machines), /sqlite$/)), random),
  },
  "delete the index": {
    weight: 1,
    inject({ machines }, random) {
      const machine = random.pick(machines);
      return remove(
        random.pick([[machine.indexFolder], indexFiles(machine, /sqlite/), indexFiles(machine, /sqlite$/)]),
      );
    },
  },
  "damage the model": {
    weight: 1,
    inject: ({ desktop }, random) => damage(random.pick(desktop.modelFiles), random),
  },
  "delete the model": {
    weight: 1,
    inject: ({ desktop }, random) => remove([random.pick([desktop.modelFolder, ...desktop.modelFiles])]),
  },

  "leave a git lock": {
    weight: 1,
    inject({ machines }, random) {
      const lock = join(random.pick(machines).root, ".git", random.pick(gitLocks));
      const leftAt = Date.now() / 1000 - random.pick([0, hour, day]);
      return ignoreRace(() => {
        mkdirSync(dirname(lock), { recursive: true });
        closeSync(openSync(lock, "wx"));
        utimesSync(lock, leftAt, leftAt);
      });
    },
  },

  "move the clock": {
    weight: 3,
    inject({ machines }, random) {
      const machine = random.pick(machines);
      machine.clockMoves++;
      machine.setControls({
        clockOffsetSeconds: random.pick([-1, 1]) * random.pick([0, 0, 5, hour, 2 * day, 400 * day]),
      });
    },
  },
};

/**
 * Kills one matching process, waiting up to two seconds for one to run. Processes that serve the git remote are spared,
 * because they stand for another machine.
 */
async function killOne({ machines, remote }, random, isTarget) {
  const choice = random.below(1000);
  const withChildren = random.below(2);
  const signal = random.below(5) ? "SIGKILL" : "SIGTERM";
  for (let poll = 0; poll < 200; poll++, await sleep(10)) {
    const all = machines
      .flatMap(({ processes }) => processes.running())
      .filter(({ folder, command }) => !folder.startsWith(remote) && !/(receive|upload)-pack/.test(command));
    const targets = all.filter((entry) => isTarget(entry, all));
    if (targets.length === 0) continue;
    const victim = targets[choice % targets.length];
    return kill([victim, ...all.filter(({ parent }) => withChildren && parent === victim.pid)], signal);
  }
  return false;
}

function indexFiles({ indexFolder }, pattern) {
  return listFolder(indexFolder)
    .filter((name) => pattern.test(name))
    .map((name) => join(indexFolder, name));
}

/** Cuts a file short, or overwrites its start or a block of it with noise. */
function damage(path, random) {
  const kind = random.pick(["cut", "start", "block", "block"]);
  const thousandths = random.below(1000);
  const noise = random.bytes(16_384);
  if (!path) return false;
  return ignoreRace(() => {
    const at = Math.floor((statSync(path).size * thousandths) / 1000);
    if (kind === "cut") return truncateSync(path, at);
    const file = openSync(path, "r+");
    writeSync(file, noise, 0, noise.length, kind === "start" ? 0 : at - (at % noise.length));
    closeSync(file);
  });
}

function remove(paths) {
  return paths.length > 0 && ignoreRace(() => paths.map((path) => rmSync(path, { recursive: true })));
}

/** Returns false if AMS, which works on the same files, got there first. */
function ignoreRace(work) {
  try {
    work();
    return true;
  } catch (error) {
    if (["ENOENT", "EEXIST", "ENOTEMPTY"].includes(error.code)) return false;
    throw error;
  }
}
