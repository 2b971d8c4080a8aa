// `npm run demo`: indexes docs/example with the real model and searches it. It writes only under .cache/.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";

const home = ".cache/demo";
const env = {
  AMS_MODEL: "english",
  ...process.env,
  AMS_HOME: home,
  AMS_MODEL_DIR: process.env.AMS_MODEL_DIR || ".cache/models",
};

function ams(...args) {
  console.log(`\n$ ams ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
  const { status } = spawnSync(process.execPath, ["dist/ams.cjs", ...args, "--text"], { env, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

rmSync(home, { recursive: true, force: true });
ams("repo", "add", "example", "docs/example");
ams("repo", "use", "example");
ams("index", "--workers", "8");
ams("search", "where do we keep customer payments?", "--limit", "3");
console.log(
  "\nTo use AMS on your own notes, run the same commands with your folder; `npm link` puts `ams` on your PATH.",
);
