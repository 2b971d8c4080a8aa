import * as z from "zod";
import { handshakePath } from "../../client/files.ts";
import { Handshake } from "../../client/find.ts";
import { DaemonStatus, statusPath, stopPath } from "../../client/status.ts";
import { packageInfo } from "../../platform/paths.ts";
import { Session, sessionPath } from "../auth/session.ts";
import { type Route, routes } from "./routes.ts";
import { httpStatuses } from "./statuses.ts";

const Failure = z.object({
  error: z.looseObject({ code: z.enum(Object.keys(httpStatuses)), message: z.string(), fix: z.string() }),
});
const repository = z.string().optional().describe("a repository other than the project's, or the active one");

const headers = {
  "X-AMS-Project": "The folder of a registered project, percent-encoded or raw; or its id, or its identity",
  "X-AMS-User": "Another memory user than the project's; a token overrides it",
  "X-AMS-Agent": "The agent that is calling",
};

function schemaOf(type: z.ZodType, io: "input" | "output") {
  const { $schema, ...schema } = z.toJSONSchema(type, { io });
  return schema;
}

const asJson = (schema: object) => ({ content: { "application/json": { schema } } });

function answering(output: z.ZodType) {
  return {
    responses: {
      200: { description: "The answer", ...asJson(schemaOf(output, "output")) },
      default: { $ref: "#/components/responses/Failure" },
    },
  };
}

function describeRoute({ name, summary, operation, preset, isRead }: Route) {
  const input = schemaOf((preset ? z.strictObject({}) : operation.input).extend({ repository }), "input");
  const inQuery = Object.entries(input.properties ?? {})
    .filter(([field]) => !operation.switches?.includes(field))
    .map(([field, schema]) => ({
      name: field,
      in: "query",
      required: input.required?.includes(field) ?? false,
      schema,
    }));
  const shared = { summary, ...answering(operation.output) };
  return {
    parameters: Object.keys(headers).map((header) => ({ $ref: `#/components/parameters/${header}` })),
    post: { operationId: name, requestBody: { required: true, ...asJson(input) }, ...shared },
    ...(isRead && { get: { operationId: `get_${name}`, parameters: inQuery, ...shared } }),
  };
}

export function describeApi(): object {
  const parameters = Object.entries(headers).map(([name, description]) => [
    name,
    { name, in: "header", description, schema: { type: "string" } },
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "AMS", version: packageInfo().version },
    security: [{}, { token: [] }],
    paths: {
      [sessionPath]: { get: { operationId: "session", summary: "Say who the caller is", ...answering(Session) } },
      [handshakePath]: {
        get: {
          operationId: "handshake",
          summary: "Say which server this is",
          ...answering(Handshake.extend({ status: z.literal("ok") })),
        },
      },
      [statusPath]: {
        get: { operationId: "daemon_status", summary: "Say what the daemon is doing", ...answering(DaemonStatus) },
      },
      [stopPath]: {
        post: {
          operationId: "daemon_stop",
          summary: "Stop the daemon",
          requestBody: { required: true, ...asJson({ type: "object" }) },
          ...answering(z.object({ stopping: z.literal(true) })),
        },
      },
      ...Object.fromEntries(routes.map((route) => [route.path, describeRoute(route)])),
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      parameters: Object.fromEntries(parameters),
      responses: {
        Failure: { description: "What went wrong, and how to mend it", ...asJson(schemaOf(Failure, "output")) },
      },
    },
  };
}
