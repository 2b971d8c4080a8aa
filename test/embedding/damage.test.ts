import { closeSync, cpSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { Encoder } from "../../src/embedding/encoder.ts";
import { findModel } from "../../src/embedding/model-store.ts";
import { modelDir } from "../support/fetch-model.ts";
import { newFolder } from "../support/git.ts";

test("weights that are damaged between their check and their loading are refused", async () => {
  const manifest = builtInModel("english");
  const copy = newFolder("models");
  for (const { path } of manifest.files) cpSync(join(modelDir, manifest.id, path), join(copy, manifest.id, path));
  const model = await findModel(manifest, { modelDir: copy });
  const file = openSync(join(model.folder, model.graph), "r+");
  writeSync(file, "noise", 5_000_000);
  closeSync(file);
  await expect(Encoder.load(model)).rejects.toMatchObject({
    message: expect.stringContaining("changed after they were checked"),
    fix: expect.stringContaining("ams index"),
  });
});
