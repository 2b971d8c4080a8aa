import type { FastifyInstance, FastifyReply } from "fastify";
import * as z from "zod";
import { Handshake } from "../../daemon-client/discovery.ts";
import { handshakePath } from "../../daemon-client/files.ts";
import { DaemonStatus, statusPath, stopPath } from "../../daemon-client/status.ts";
import { inputFromQuery } from "../../operations/fields.ts";
import type { Operation } from "../../operations/operation.ts";
import { packageInfo } from "../../platform/fs/paths.ts";
import { operations } from "../../registry/operations.ts";
import { type Tool, tools } from "../../registry/tools.ts";
import { SessionInfo, sessionPath } from "../auth.ts";
import type { Dispatch, DispatchRequest } from "../dispatch.ts";
import { httpStatuses } from "./statuses.ts";

// The REST API and its OpenAPI description, both generated from the operations.

export interface RestRoute extends Pick<Tool, "operation" | "preset"> {
  readonly name: string;
  readonly path: string;
  readonly summary: string;
  /** A read answers GET as well as POST. */
  readonly isRead: boolean;
}

const routeAliases: Record<string, Operation> = { usage: operations.usage };

function listRoutes(): RestRoute[] {
  const restOperations = Object.values<Operation>(operations).filter(({ surfaces }) => surfaces.includes("rest"));
  const byName = new Map<string, Pick<Tool, "operation"> & Partial<Tool>>([
    ...restOperations.map((operation) => [operation.name, { operation }] as const),
    ...Object.entries(routeAliases).map(([name, operation]) => [name, { operation }] as const),
    ...tools.map((tool) => [tool.name.replace(/^memory_/, ""), tool] as const),
  ]);
  return Array.from(byName, ([name, { operation, preset, description, does }]) => ({
    name,
    path: `/api/v1/memory/${name}`,
    operation,
    preset,
    summary: (preset && description) ?? operation.summary,
    isRead: operation.effect === "read" || does === "reads",
  }));
}

/** There is a route for each tool, and for each operation that is not for the command line alone. */
export const restRoutes = listRoutes();

type Query = { Querystring: Record<string, string | string[]> };

export function addRestRoutes(app: FastifyInstance, dispatch: Dispatch): void {
  for (const { path, operation, preset, isRead } of restRoutes) {
    const respond = async (reply: FastifyReply, request: Omit<DispatchRequest, "operation" | "channel" | "isRead">) =>
      reply.type("application/json").send(await dispatch({ operation, preset, channel: "rest", isRead, ...request }));
    app.post<Query>(path, ({ body, headers, query: { repository } }, reply) =>
      respond(reply, { args: body, headers, repository, allowsSwitches: true }),
    );
    if (isRead)
      app.get<Query>(path, { exposeHeadRoute: false }, ({ query, headers }, reply) =>
        respond(reply, { args: inputFromQuery(operation.input, query), headers }),
      );
  }
  let description: object | undefined;
  app.get("/api/v1/openapi.json", async () => {
    description ??= describeApi();
    return description;
  });
}

const Failure = z.object({
  error: z.looseObject({ code: z.enum(Object.keys(httpStatuses)), message: z.string(), fix: z.string() }),
});
const repository = z.string().optional().describe("a repository other than the project's, or the active one");

const headerDescriptions = {
  "X-AMS-Project": "The folder of a registered project, percent-encoded or raw; or its id, or its identity",
  "X-AMS-User": "Another memory user than the project's; a token overrides it",
  "X-AMS-Agent": "The agent that is calling",
};

function toJsonSchema(type: z.ZodType, io: "input" | "output") {
  const { $schema, ...schema } = z.toJSONSchema(type, { io });
  return schema;
}

const jsonContent = (schema: object) => ({ content: { "application/json": { schema } } });

function describeResponses(output: z.ZodType) {
  return {
    responses: {
      200: { description: "The answer", ...jsonContent(toJsonSchema(output, "output")) },
      default: { $ref: "#/components/responses/Failure" },
    },
  };
}

function describeRoute({ name, summary, operation, preset, isRead }: RestRoute) {
  const input = toJsonSchema((preset ? z.strictObject({}) : operation.input).extend({ repository }), "input");
  const queryParameters = Object.entries(input.properties ?? {})
    .filter(([field]) => !operation.switches?.includes(field))
    .map(([field, schema]) => ({
      name: field,
      in: "query",
      required: input.required?.includes(field) ?? false,
      schema,
    }));
  const shared = { summary, ...describeResponses(operation.output) };
  return {
    parameters: Object.keys(headerDescriptions).map((header) => ({ $ref: `#/components/parameters/${header}` })),
    post: { operationId: name, requestBody: { required: true, ...jsonContent(input) }, ...shared },
    ...(isRead && { get: { operationId: `get_${name}`, parameters: queryParameters, ...shared } }),
  };
}

function describeApi(): object {
  const parameters = Object.entries(headerDescriptions).map(([name, description]) => [
    name,
    { name, in: "header", description, schema: { type: "string" } },
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "AMS", version: packageInfo().version },
    security: [{}, { token: [] }],
    paths: {
      [sessionPath]: {
        get: { operationId: "session", summary: "Say who the caller is", ...describeResponses(SessionInfo) },
      },
      [handshakePath]: {
        get: {
          operationId: "handshake",
          summary: "Say which server this is",
          ...describeResponses(Handshake.extend({ status: z.literal("ok") })),
        },
      },
      [statusPath]: {
        get: {
          operationId: "daemon_status",
          summary: "Say what the daemon is doing",
          ...describeResponses(DaemonStatus),
        },
      },
      [stopPath]: {
        post: {
          operationId: "daemon_stop",
          summary: "Stop the daemon",
          requestBody: { required: true, ...jsonContent({ type: "object" }) },
          ...describeResponses(z.object({ stopping: z.literal(true) })),
        },
      },
      ...Object.fromEntries(restRoutes.map((route) => [route.path, describeRoute(route)])),
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      parameters: Object.fromEntries(parameters),
      responses: {
        Failure: {
          description: "What went wrong, and how to fix it",
          ...jsonContent(toJsonSchema(Failure, "output")),
        },
      },
    },
  };
}
