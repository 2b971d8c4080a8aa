import { openDispatcher } from "../../platform/http.ts";
import type { Model } from "./choice.ts";

export interface Transport {
  readonly fetch: typeof globalThis.fetch;
  close(): Promise<void>;
}

const maxReplyBytes = 4 * 1024 * 1024;
/** The libraries would add facts about this machine, and whatever headers the environment has for other programs. */
const passedOn = ["accept", "content-type", "user-agent", "anthropic-version"];

/** The key is added here, so no library ever holds it, and it follows no redirect. */
export async function openTransport({ provider }: Model, key: string): Promise<Transport> {
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: maxReplyBytes });
  const credential = provider === "openai" ? { authorization: `Bearer ${key}` } : { "x-api-key": key };
  return {
    async fetch(url, { method, body, signal, headers: given } = {}) {
      const kept = [...new Headers(given)].filter(([name]) => passedOn.includes(name));
      const headers = [...kept, ...(key ? Object.entries(credential) : [])];
      const init = { method, body: String(body), signal, headers, dispatcher };
      const response = await fetch(String(url), { ...init, redirect: "manual" });
      // Read whole, so that a body that stalls or breaks off fails as a connection does.
      const text = await response.text();
      return new Response(text || null, { status: response.status, headers: [...response.headers] });
    },
    close: () => dispatcher.destroy(),
  };
}
