import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { handshakePath } from "../../src/daemon-client/files.ts";
import { bridgeStdio } from "../../src/mcp-proxy/bridge.ts";
import { daemonUpstream } from "../../src/mcp-proxy/proxy.ts";
import { packageInfo, realPath } from "../../src/platform/fs/paths.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serve } from "../support/server.ts";

test.each([
  ['{"error":{"code":"TOO_LARGE","message":"Too much.","fix":"Send less."}}', /^TOO_LARGE: Too much. Send less.$/],
  ["<h1>Not found</h1>", /^DAEMON_UNAVAILABLE: .+ status 404/],
])("a refusal on the daemon's port is the answer to its request: %s", async (refusal, message) => {
  const home = realPath(new Sandbox().home);
  const handshake = { service: "ams-daemon", version: packageInfo().version, pid: 1, home };
  const { server } = await serve(({ url }, response) =>
    url === handshakePath ? response.end(JSON.stringify(handshake)) : response.writeHead(404).end(refusal),
  );
  const streams = { input: Readable.from(['{"jsonrpc":"2.0","id":7,"method":"ping"}\n']), output: new PassThrough() };
  await bridgeStdio(daemonUpstream({ home, port: server.address().port }), {}, streams);
  expect(JSON.parse(streams.output.read())).toMatchObject({
    id: 7,
    error: { message: expect.stringMatching(message) },
  });
});
