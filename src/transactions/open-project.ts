import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { type ProjectContext, projectContextOf } from "./project-context.ts";
import { mintProject, openStore } from "./write-context.ts";

/** The caller's checkout. Its project is minted if it is new. */
export async function openProjectContext(context: Context): Promise<ProjectContext> {
  const { settings } = context;
  const scope = context.scope.project && !context.scope.project.id ? await mintProject(context) : context.scope;
  const projectContext = projectContextOf(scope, settings, await openStore(context, scope));
  if (projectContext) return projectContext;
  throw new AmsError("UNKNOWN_PROJECT", "This is not in a project.", "Run it in the project's folder.");
}
