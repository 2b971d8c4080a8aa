import { dropFindings } from "../importing/backlog.ts";
import { recordChange } from "../review/write.ts";
import { addForgotten } from "../store/forgotten.ts";
import { requirePerson } from "../transactions/person-required.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import type { Erasure } from "./erasure.ts";

/** The marks go first, so that after a crash nothing comes back, and running it again removes the rest. */
export async function applyErasure(writeContext: WriteContext, { steps, marks, isDropped }: Erasure): Promise<void> {
  const { store } = writeContext;
  if (steps.some(({ kind }) => kind === "note")) requirePerson(writeContext, "ams forget");
  await addForgotten(store, marks);
  dropFindings(store, isDropped);
  for (const step of steps) {
    await step.apply();
    if (step.kind === "note")
      await recordChange(
        writeContext,
        "write",
        { path: step.file.slice(store.userPath("").length) },
        store.read(step.file) ?? "",
      );
  }
}
