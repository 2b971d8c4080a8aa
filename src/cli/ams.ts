import { systemCodeOf } from "../platform/errors.ts";
import { main } from "./main.ts";

// `ams search … | head` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCodeOf(error) !== "EPIPE") throw error;
  });
}

void main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
