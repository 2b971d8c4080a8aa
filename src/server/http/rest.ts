import type { FastifyInstance, FastifyReply } from "fastify";
import { inputFromQuery } from "../../operations/fields.ts";
import type { Asked, Dispatch } from "../dispatch.ts";
import { describeApi } from "./openapi.ts";
import { routes } from "./routes.ts";

type Query = { Querystring: Record<string, string | string[]> };

export function addRest(app: FastifyInstance, dispatch: Dispatch): void {
  for (const { path, operation, preset, isRead } of routes) {
    const answer = async (reply: FastifyReply, asked: Omit<Asked, "operation" | "channel" | "isRead">) =>
      reply.type("application/json").send(await dispatch({ operation, preset, channel: "rest", isRead, ...asked }));
    app.post<Query>(path, ({ body, headers, query: { repository } }, reply) =>
      answer(reply, { args: body, headers, repository, takesSwitches: true }),
    );
    if (isRead)
      app.get<Query>(path, { exposeHeadRoute: false }, ({ query, headers }, reply) =>
        answer(reply, { args: inputFromQuery(operation.input, query), headers }),
      );
  }
  let description: object | undefined;
  app.get("/api/v1/openapi.json", async () => {
    description ??= describeApi();
    return description;
  });
}
