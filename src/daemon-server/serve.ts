// The entry point of dist/server.js. The CLI loads that bundle only to serve, so that no other command pays for it.

// The import turns ONNX Runtime's telemetry off, which must happen on this thread before any other thread starts.
import "../embedding/runtime.ts";

export { serveDaemon, serveRest } from "./daemon.ts";
