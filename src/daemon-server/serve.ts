// The servers' entry point. The CLI starts it like a program, so that no other command pays for loading it.

// For its switch against telemetry, which must be set on this thread before any other starts.
import "../embedding/runtime.ts";

export { serveDaemon, serveRest } from "./daemon.ts";
