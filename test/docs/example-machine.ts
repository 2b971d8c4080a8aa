import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitCode, git, newFolder } from "../support/git.ts";
import { claudeRows, codexRows, jsonLines, put } from "../support/transcripts.ts";

const claudeChat = [
  ["ask", "The nightly export loses rows whenever the worker restarts."],
  [
    "answer",
    "The Redis queue acknowledges a job before it has finished, so a restart drops the job. I moved the export to the Postgres queue.",
  ],
  ["ask", "From now on, always use pnpm, never npm."],
  ["answer", "Understood. I replaced package-lock.json with pnpm-lock.yaml."],
];
const codexChat = [
  ["ask", "Why is the checkout total sometimes off by one cent?"],
  ["answer", "The checkout total was a sum of floats, and it was sometimes rounded down. It now adds integer cents."],
];

/** Makes the machine that the manual's examples come from: a project in `~/shop`, with two chats about it. */
export function createExampleMachine() {
  const HOME = newFolder("home");
  const cwd = join(HOME, "shop");
  put(cwd, "README.md", "# Shop\n\nShop is the online store of a small bakery, with orders and invoices.\n");
  put(cwd, "src/auth.ts", "export const checkToken = () => true;\n");
  git(cwd, "init");
  commitCode(cwd);
  put(HOME, ".claude/projects/shop/4f2a91c0.jsonl", jsonLines(claudeRows(claudeChat, { id: "4f2a91c0", cwd })));
  put(
    HOME,
    ".codex/sessions/2026/03/10/rollout-7be03d15.jsonl",
    jsonLines(codexRows(codexChat, { id: "7be03d15", cwd })),
  );

  // The PATH has no coding agent on it, whatever this machine has installed.
  const PATH = join(HOME, "bin");
  mkdirSync(PATH);
  for (const program of ["git", "script"])
    symlinkSync(
      spawnSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).stdout.trim(),
      join(PATH, program),
    );
  return { cwd, env: { HOME, AMS_HOME: join(HOME, ".ams"), PATH, SHELL: "/bin/sh", TZ: "UTC" } };
}
