import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { checkRemote, normaliseRemote } from "../platform/git-url.ts";
import { absolutePath, realPath } from "../platform/paths.ts";
import type { Checkout } from "./checkout.ts";
import { remotesOf } from "./project-aliases.ts";
import { readRepoPolicy } from "./repo-file.ts";

/** A remote for a memory, as it is stored. Besides what is unsafe, it refuses two slips that are easy to make. */
export function checkMemoryRemote(written: string, checkout: Checkout | undefined): string {
  const url = checkRemote(written);
  const fix = "Give the URL of a repository that is only for memory, such as git@github.com:you/memory.git.";
  // `origin`, or `owner/name`.
  if (isAbsolute(url) && !isAbsolute(written) && !existsSync(url))
    throw new AmsError("INVALID_INPUT", "The remote is neither a URL nor a folder that exists.", fix);
  const git = checkout?.git;
  if (!git || readRepoPolicy(git.root).file) return url;
  const identityOf = (remote: string) => normaliseRemote(remote) ?? realPath(absolutePath(remote, git.root));
  if (![git.root, ...remotesOf(git)].map(identityOf).includes(identityOf(url))) return url;
  throw new AmsError("INVALID_INPUT", "That is this project's own repository, where AMS never writes.", fix);
}
