import { setTimeout as sleep } from "node:timers/promises";
import { actions } from "./actions.ts";
import { SeededRandom } from "./random.ts";

const writes = { rewrite: 1, write: 1, session: 1, approve: 2 };
const maxAttempts = 3;

/** A simulated caller that runs one action after another, and retries a call that fails. */
class Actor {
  chats = [];

  constructor({ journal }, seed, role) {
    Object.assign(this, role, { journal, random: new SeededRandom(seed, role.name) });
    this.deck = this.random.deal(role.weights);
  }

  compose = (kind, words) => this.journal.compose(kind, this.machine, this.random, words);

  send = async (call, onAttempt = () => {}) => {
    for (let attempt = 1; attempt <= maxAttempts; attempt++) {
      onAttempt();
      const outcome = await this.machine[`by${this.channel}`](call);
      this.journal.record(`${call.name} by ${this.channel.toUpperCase()}`, outcome);
      if (outcome.answer) return outcome.answer;
      await sleep(300 * attempt);
    }
    return undefined;
  };

  async work(signal) {
    while (!signal.aborted) {
      await actions[this.deck.next().value](this);
      await sleep(this.random.below(2 * this.pauseMs));
    }
  }
}

export function createActors(world, seed, roles = defaultRoles(world)) {
  return roles.map((role) => new Actor(world, seed, role));
}

function defaultRoles({ desktop, laptop }) {
  const reads = { search: 3, begin: 1 };
  const role = (name, machine, channel, pauseMs, weights) => ({ name, machine, channel, pauseMs, weights });
  return [
    role("script", desktop, "Rest", 200, { ...writes, ...reads, sync: 1 }),
    role("agent", desktop, "Mcp", 200, { session: 1, approve: 2, ...reads }),
    role("person", desktop, "Cli", 100, { ...writes, search: 2, import: 2, sync: 1, index: 1 }),
    role("laptop-user", laptop, "Cli", 100, { ...writes, search: 1, import: 1, sync: 4 }),
  ];
}

/** Starts the daemon whenever it is gone, as a service manager would. */
export async function superviseDaemon({ desktop, journal }, signal) {
  for (; !signal.aborted; await sleep(200)) {
    if (desktop.processes.running().some(isDaemon)) continue;
    journal.record("daemon_start by CLI", await desktop.byCli({ args: ["daemon", "start"] }));
  }
}

export const isDaemon = ({ command }) => command.includes("daemon start --foreground");
