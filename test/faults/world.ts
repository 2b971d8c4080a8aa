import { execFileSync } from "node:child_process";
import { cpSync, createReadStream } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import english from "../../models/english.json" with { type: "json" };
import { modelDir } from "../support/fetch-model.ts";
import { bareRemote, newFolder } from "../support/git.ts";
import { noProxy } from "../support/language-model.ts";
import { serve } from "../support/server.ts";
import { Journal } from "./journal.ts";
import { Machine } from "./machine.ts";
import { kill } from "./processes.ts";

function compilePreload() {
  const library = join(newFolder("preload"), "preload.so");
  execFileSync("cc", ["-shared", "-fPIC", "-O1", "-o", library, join(import.meta.dirname, "preload.c")]);
  return library;
}

/** Serves the English model on loopback, so that a damaged copy can be fetched again. */
async function serveModelHub() {
  const { url } = await serve((request, response) => {
    const file = english.files.find(({ path }) => request.url.endsWith(`${english.revision}/${path}`));
    if (file) createReadStream(join(modelDir, english.id, file.path)).pipe(response);
    else response.writeHead(404).end();
  });
  return url;
}

/**
 * Creates a desktop with a daemon and its own copy of the model, a laptop with neither, and the git remote that they
 * share.
 */
export async function createWorld() {
  const preload = compilePreload();
  const remote = bareRemote();
  const desktop = await Machine.withPreload("desktop", preload, {
    AMS_MODEL: "english",
    HF_ENDPOINT: await serveModelHub(),
    ...noProxy,
  });
  const laptop = await Machine.withPreload("laptop", preload);
  const machines = [desktop, laptop];
  onTestFinished(() => kill(machines.flatMap(({ processes }) => processes.running())));

  desktop.env.AMS_MODEL_DIR = join(desktop.home, "models");
  desktop.modelFolder = join(desktop.env.AMS_MODEL_DIR, english.id);
  desktop.modelFiles = english.files.map(({ path }) => join(desktop.modelFolder, path));
  for (const { path } of english.files) cpSync(join(modelDir, english.id, path), join(desktop.modelFolder, path));
  desktop.configure({ sync: { intervalSeconds: 10, debounceSeconds: 2 } });
  for (const machine of machines) {
    await machine.mustRun("sync", "--remote", remote, "--pull", "--push");
  }
  // The daemon imports a registered project's chats, so it competes with the import command.
  desktop.checkout = await desktop.project();
  laptop.checkout = newFolder("scratch");
  await desktop.mustRun("daemon", "start");
  return { desktop, laptop, machines, remote, journal: new Journal() };
}
