import { askServer, checkAnswer, type Link } from "../../client/team-server.ts";
import { identityOf } from "../../config/project-identity.ts";
import { serverBehind } from "../../config/team-server.ts";
import type { ProjectContext } from "../../transactions/project-context.ts";
import { type Answered, type Message, messages, type Sent } from "./protocol.ts";

/** Undefined unless the site's memory is on a server. */
export function linkOf({ store, checkout }: ProjectContext, signal?: AbortSignal): Link | undefined {
  const server = serverBehind(store.home, store.scope.repository);
  return server && { server, project: identityOf(checkout, store.home), signal };
}

export async function relay<Name extends Message>(link: Link, name: Name, input: Sent<Name>): Promise<Answered<Name>> {
  return checkAnswer(link, messages[name].output, await askServer(link, name, input)) as Answered<Name>;
}
