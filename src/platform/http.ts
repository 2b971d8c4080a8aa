import type { Agent, Dispatcher } from "undici";

/** Of a parsed URL, which has already put every way of writing an address into one form. */
export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[(::1?|::ffff:7f[\da-f]{2}:[\da-f]+)\])$/.test(hostname);
}

/**
 * Honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, which Node's own fetch ignores. What is addressed to this machine
 * never goes to the proxy, which would read it and could not deliver it.
 */
export async function openDispatcher(options: Agent.Options): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent, Pool } = await import("undici");
  return new Agent({
    factory: (origin) => (isLoopback(new URL(origin)) ? new Pool(origin, options) : new EnvHttpProxyAgent(options)),
  });
}
