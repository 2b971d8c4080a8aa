// One process that sends many sessions, each through the whole command line, commit included.
import { main } from "../../src/cli/main.ts";

const [writer, count] = process.argv.slice(2);
for (let n = 0; n < Number(count); n++) {
  const session = { task: `parallel ${writer}-${n}`, decisions: [`Rule ${n} of writer ${writer}`] };
  const status = await main(["session", "add", JSON.stringify(session)]);
  if (status !== 0) console.error(`Session ${n} of writer ${writer} ended with status ${status}.`);
}
