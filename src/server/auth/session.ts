import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { listRepositories } from "../../config/repositories.ts";
import { placeOfMemory } from "../../config/scope.ts";
import { roles } from "../../config/tokens.ts";
import { callOf } from "../callers.ts";
import type { Gate } from "./gate.ts";

export const sessionPath = "/api/v1/session";

export const Session = z.object({
  user: z.string(),
  role: z.enum(roles),
  token_required: z.boolean(),
  repository: z.string(),
  repositories: z.array(z.string()),
});
export type Session = z.infer<typeof Session>;

/** Tells a caller who the server takes it for. */
export function addSession(app: FastifyInstance, gate: Gate): void {
  app.get(sessionPath, async ({ headers }): Promise<Session> => {
    const token = gate.tokenOf(headers);
    const { settings, ...caller } = callOf("rest", headers, undefined, token);
    const { user, repository } = placeOfMemory(settings, caller);
    return {
      user,
      role: token?.role ?? "admin",
      token_required: gate.exposure.requiresToken,
      repository: repository.name,
      repositories: listRepositories(settings.home, settings.config).map(({ name }) => name),
    };
  });
}
