// Preloaded into the binary: dies, as in a crash, just before the KILL_AT-th step that changes anything on disk.
const { createRequire } = require("node:module");
const Database = createRequire(__filename)("better-sqlite3");

let steps = 0;
function countAsStep(owner, name) {
  const real = owner[name];
  owner[name] = function (...args) {
    if (++steps === Number(process.env.KILL_AT)) process.kill(process.pid, "SIGKILL");
    return real.apply(this, args);
  };
}

for (const name of ["writeFile", "rename", "open"]) countAsStep(require("node:fs/promises"), name);
if (process.env.KILL_SYNC) countAsStep(require("node:fs"), "renameSync");
countAsStep(require("node:child_process"), "spawn");
countAsStep(Database.prototype, "transaction");
