import type { Agent, Dispatcher } from "undici";

/** Whether a URL points at this machine. Parsing has already normalised the many ways to write an address. */
export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[(::1?|::ffff:7f[\da-f]{2}:[\da-f]+)\])$/.test(hostname);
}

/**
 * Opens an HTTP dispatcher that honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, which Node's own fetch ignores. Requests
 * to this machine bypass the proxy, which would read them and could not deliver them.
 */
export async function openDispatcher(options: Agent.Options): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent, Pool } = await import("undici");
  return new Agent({
    factory: (origin) => (isLoopback(new URL(origin)) ? new Pool(origin, options) : new EnvHttpProxyAgent(options)),
  });
}
