import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { defaultRepositoryName } from "../config/repositories.ts";
import type { Scope } from "../config/scope.ts";
import { replaceFile } from "../platform/durable.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { initGitRepository } from "../platform/git.ts";
import type { Monitor } from "../platform/progress.ts";
import { sharedFolder, userFolder } from "./layout.ts";

/** Lays out a repository in a new or empty folder. A folder with anything in it is adopted untouched. */
export async function createOrAdopt({ repository, user }: Scope, monitor: Monitor): Promise<"created" | "adopted"> {
  const { name, root } = repository;
  const existing = statSync(root, { throwIfNoEntry: false });
  if (existing && !existing.isDirectory()) {
    throw new AmsError("INVALID_INPUT", `${root} is a file, not a folder.`, "Name the folder that holds your notes.");
  }
  if (existing && readdirSync(root).length > 0) return "adopted";

  for (const folder of [userFolder(user), sharedFolder]) mkdirSync(join(root, folder), { recursive: true });
  const description = {
    name,
    users: { [user]: { memoryDir: userFolder(user), role: "member" } },
    shared: { enabled: true, memoryDir: sharedFolder, writePolicy: "review" },
  };
  await replaceFile(join(root, "repo.json"), `${JSON.stringify(description, null, 2)}\n`);
  await initGitRepository(root).catch((error) => {
    monitor.say?.(`${root} is not under version control, because git failed: ${messageOf(error).split("\n")[0]}`);
  });
  return "created";
}

/** The default repository appears on first use. Any other that is missing may be on an unplugged disk. */
export async function requireRepository(scope: Scope, monitor: Monitor): Promise<void> {
  const { name, root } = scope.repository;
  if (existsSync(root)) return;
  if (name !== defaultRepositoryName) {
    const fix = `Restore the folder, or correct repositories.${name}.memoryDir in AMS's config.json.`;
    throw new AmsError("NOT_FOUND", `The folder of repository ${name} is missing: ${root}`, fix);
  }
  await createOrAdopt(scope, monitor);
}
