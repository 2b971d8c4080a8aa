import { json } from "node:stream/consumers";
import { serve } from "./server.ts";

/** So that no request to a mock goes through the developer's proxy. */
export const noProxy = { NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" };

export const refusal =
  (status, message = "No.", headers = { "retry-after": "0" }) =>
  ({ response }) =>
    void response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify({ error: { message } }));

/** The objects between `<material>` and `</material>`. */
export const sourcesIn = (text) => text.match(/^\{"id":.*$/gm).map((line) => JSON.parse(line));

/**
 * A model of either protocol. Each request takes the next step, and the last one repeats. A step is, or returns,
 * a list of claims or a text; one that returns nothing has answered by itself, or never will.
 */
export async function mockModel(provider, ...steps) {
  const requests = [];
  const { url } = await serve(async (request, response) => {
    const body = await json(request);
    const seen = {
      path: request.url,
      headers: request.headers,
      body,
      material: sourcesIn(body.messages.at(-1).content),
    };
    const step = steps[Math.min(requests.push(seen), steps.length) - 1];
    const said = typeof step === "function" ? await step({ ...seen, response }) : step;
    if (said === undefined) return;
    const text = Array.isArray(said) ? JSON.stringify({ claims: said }) : said;
    const reply =
      provider === "openai"
        ? { choices: [{ message: { role: "assistant", content: text }, finish_reason: "stop" }] }
        : { content: [{ type: "text", text }], stop_reason: "end_turn" };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  return { requests, llm: { provider, baseUrl: provider === "openai" ? `${url}/v1` : url, model: "mock" } };
}
