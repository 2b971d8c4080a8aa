// `npm run test:clients`: installs the real coding agents, and runs the checks in this folder where they can reach
// nothing but this machine's loopback. Linux only. Arguments go to vitest, as in `-- -t Codex`.
// With `--record`, it writes test/fixtures/recorded anew instead. That needs tmux.
import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const dependencies = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@google/gemini-cli": "0.72.0",
  "@modelcontextprotocol/conformance": "0.1.16",
  "@moonshot-ai/kimi-code": "2.1.0",
  "@openai/codex": "0.177.3",
  "@opencode/cli": "2.2.5",
  "opencode-ai": "1.19.5",
};
const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = join(root, ".cache", "clients");
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "inherit" });

function installClients() {
  const isInstalled = ([name, version]) => {
    const manifest = join(folder, "node_modules", name, "package.json");
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version;
  };
  if (Object.entries(dependencies).every(isInstalled)) return;
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
  run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund");
}

/** Gemini CLI and the conformance suite need Node 22, and opencode would try to download ripgrep. */
function programFolders() {
  const system = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
  const conda = join(folder, "node", "bin");
  const hasPrograms =
    Number.parseInt(process.versions.node, 10) >= 22 && system.some((bin) => existsSync(join(bin, "rg")));
  if (hasPrograms) return [dirname(process.execPath), ...system];
  if (!["node", "rg"].every((name) => existsSync(join(conda, name))))
    run(
      "micromamba",
      "create",
      "--yes",
      "--prefix",
      dirname(conda),
      "--channel",
      "conda-forge",
      "nodejs=22",
      "ripgrep",
    );
  return [conda, ...system];
}

/** New network and process namespaces, so that whatever a client leaves running ends with them, and no root inside. */
function namespaceArguments(command) {
  const [uid, gid] = [process.getuid(), process.getgid()];
  const unprivileged =
    uid === 0
      ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
      : ["unshare", `--map-user=${uid}`, `--map-group=${gid}`];
  return [
    ...(uid === 0 ? [] : ["--map-root-user"]),
    ...["--net", "--pid", "--fork", "--kill-child", "--mount-proc"],
    // The shell stays as the first process, to reap the daemons that end.
    ...["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"],
    ...unprivileged,
    ...command,
  ];
}

/** The clients may run as a user who cannot write in this checkout. */
function createWritableFolder() {
  const path = mkdtempSync(join(tmpdir(), "recordings-"));
  chmodSync(path, 0o777);
  return path;
}

function keepRecordings(from) {
  for (const name of readdirSync(from)) {
    const fixture = join(root, "test", "fixtures", "recorded", name);
    rmSync(fixture, { recursive: true, force: true });
    cpSync(join(from, name), fixture, { recursive: true });
  }
  rmSync(from, { recursive: true });
}

if (process.platform !== "linux") throw new Error("The clients are only run inside a Linux network namespace.");
mkdirSync(folder, { recursive: true });
installClients();
const vitest = [process.execPath, join(root, "node_modules", "vitest", "vitest.mjs"), "run"];
const RECORDINGS = process.argv.includes("--record") ? createWritableFolder() : undefined;
const args = process.argv.slice(2).filter((arg) => arg !== "--record");
const options = ["--config", "test/clients/vitest.config.mjs", "--configLoader", "native", ...args];
const { status, error } = spawnSync("unshare", namespaceArguments([...vitest, ...options]), {
  cwd: root,
  env: { PATH: programFolders().join(":"), LANG: "C.UTF-8", ORT_DISABLE_TELEMETRY: "1", RECORDINGS },
  stdio: ["ignore", "inherit", "inherit"],
});
if (RECORDINGS) keepRecordings(RECORDINGS);
if (error) throw error;
process.exitCode = status ?? 1;
