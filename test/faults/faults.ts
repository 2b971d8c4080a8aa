import { closeSync, mkdirSync, openSync, rmSync, statSync, truncateSync, utimesSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listFolder } from "../../src/platform/fs/paths.ts";
import { isDaemon } from "./actors.ts";
import { kill } from "./processes.ts";

const [hour, day] = [3600, 86_400];
const gitLocks = ["index.lock", "index.lock", "HEAD.lock", "refs/heads/main.lock", "refs/remotes/origin/main.lock"];
const isGit = ({ name }) => name === "git";
const isCommand = (entry) => entry.name === "node" && !entry.command.includes("daemon start");

/** Each gives false if there was nothing to strike, and is then not counted. */
export const faults = {
  "kill a command or a job": { weight: 3, strike: (world, chance) => killOne(world, chance, isCommand) },
  "kill git": { weight: 3, strike: (world, chance) => killOne(world, chance, isGit) },
  "kill the caller of a running git": {
    weight: 2,
    strike: (world, chance) =>
      killOne(world, chance, (entry, all) => isCommand(entry) && all.some((one) => one.parent === entry.pid)),
  },
  "kill the daemon": { weight: 1, strike: (world, chance) => killOne(world, chance, isDaemon) },

  "fill the disk": {
    weight: 5,
    async strike({ machines }, chance) {
      const machine = chance.pick(machines);
      machine.set({ roomBytes: chance.below(chance.pick([1, 300, 5000, 100_000])), isLimited: 1 });
      await sleep(300 + chance.below(1200));
      machine.set({ isLimited: 0 });
    },
  },

  "damage the index": {
    weight: 3,
    strike: ({ machines }, chance) => damage(chance.pick(indexFiles(chance.pick(machines), /sqlite$/)), chance),
  },
  "delete the index": {
    weight: 1,
    strike({ machines }, chance) {
      const machine = chance.pick(machines);
      return remove(
        chance.pick([[machine.indexFolder], indexFiles(machine, /sqlite/), indexFiles(machine, /sqlite$/)]),
      );
    },
  },
  "damage the model": {
    weight: 1,
    strike: ({ desktop }, chance) => damage(chance.pick(desktop.modelFiles), chance),
  },
  "delete the model": {
    weight: 1,
    strike: ({ desktop }, chance) => remove([chance.pick([desktop.modelFolder, ...desktop.modelFiles])]),
  },

  "leave a git lock": {
    weight: 1,
    strike({ machines }, chance) {
      const lock = join(chance.pick(machines).root, ".git", chance.pick(gitLocks));
      const leftAt = Date.now() / 1000 - chance.pick([0, hour, day]);
      return unlessRaced(() => {
        mkdirSync(dirname(lock), { recursive: true });
        closeSync(openSync(lock, "wx"));
        utimesSync(lock, leftAt, leftAt);
      });
    },
  },

  "move the clock": {
    weight: 3,
    strike({ machines }, chance) {
      const machine = chance.pick(machines);
      machine.clockMoves++;
      machine.set({ clockOffsetSeconds: chance.pick([-1, 1]) * chance.pick([0, 0, 5, hour, 2 * day, 400 * day]) });
    },
  },
};

/** Waits a little for such a process to be at work. The remote's own stand for another machine's, and are spared. */
async function killOne({ machines, remote }, chance, isWanted) {
  const [which, withChildren, signal] = [chance.below(1000), chance.below(2), chance.below(5) ? "SIGKILL" : "SIGTERM"];
  for (let look = 0; look < 200; look++, await sleep(10)) {
    const all = machines
      .flatMap(({ roll }) => roll.living())
      .filter(({ folder, command }) => !folder.startsWith(remote) && !/(receive|upload)-pack/.test(command));
    const wanted = all.filter((entry) => isWanted(entry, all));
    if (wanted.length === 0) continue;
    const victim = wanted[which % wanted.length];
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
function damage(path, chance) {
  const [how, where, noise] = [
    chance.pick(["cut", "start", "block", "block"]),
    chance.below(1000),
    chance.bytes(16_384),
  ];
  if (!path) return false;
  return unlessRaced(() => {
    const at = Math.floor((statSync(path).size * where) / 1000);
    if (how === "cut") return truncateSync(path, at);
    const file = openSync(path, "r+");
    writeSync(file, noise, 0, noise.length, how === "start" ? 0 : at - (at % noise.length));
    closeSync(file);
  });
}

function remove(paths) {
  return paths.length > 0 && unlessRaced(() => paths.map((path) => rmSync(path, { recursive: true })));
}

/** AMS is at work on the same files. */
function unlessRaced(work) {
  try {
    work();
    return true;
  } catch (error) {
    if (["ENOENT", "EEXIST", "ENOTEMPTY"].includes(error.code)) return false;
    throw error;
  }
}
