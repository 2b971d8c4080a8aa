import { mergeConfig } from "../config/files/preferences.ts";
import type { RepoFile } from "../config/files/repo-file.ts";
import type { Context } from "../operations/operation.ts";
import { editRepoFile } from "../store/repository.ts";
import { prepareForSync } from "../sync/sync.ts";
import { requirePerson } from "../transactions/actor.ts";
import { actorOf, openStore, queueCommit } from "../transactions/write-context.ts";
import type { RepoPolicyInput } from "./schemas.ts";

// This is apart from registrations.ts because changing the policy loads git and the write path.

/** Changes the rules in repo.json, and returns the new file. Only a person may relax a rule. */
export async function changePolicy(context: Context, { relayed, shared }: RepoPolicyInput): Promise<RepoFile> {
  const { scope } = context;
  const store = await openStore(context, scope);
  if (relayed === "accept" || shared === "direct")
    requirePerson({ store, actor: actorOf(context, scope) }, "ams repo policy");
  await prepareForSync(store, {});
  const changes = { ...(relayed && { review: { relayed } }), ...(shared && { shared: { writePolicy: shared } }) };
  const file = await store.withLock("files", () => editRepoFile(store, (current) => mergeConfig(current, changes)));
  queueCommit(context, store, "Change the repository's policy");
  return file;
}
