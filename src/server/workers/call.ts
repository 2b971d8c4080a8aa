import type { Settings } from "../../config/settings.ts";
import { failureOf } from "../../operations/failure.ts";
import type { Caller, Context } from "../../operations/operation.ts";
import { errorFrom, type Failure } from "../../platform/errors.ts";
import type { Progress } from "../../platform/progress.ts";

/** What a context is made from, as plain data that can go to another thread or process. */
export interface Call extends Omit<Caller, "person">, Pick<Context, "upkeep"> {
  readonly settings: Settings;
}

/** An Error would lose its own fields on the way back. */
export type Outcome<T> = { value: T } | { failure: Failure };

/** What a bulk process tells its server. */
export type BulkMessage<Value = unknown> = { progress: Progress } | { said: string } | { outcome: Outcome<Value> };

export async function outcomeOf<T>(work: () => Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { failure: failureOf(error) };
  }
}

export function valueIn<T>(outcome: Outcome<T>): T {
  if ("failure" in outcome) throw errorFrom(outcome.failure);
  return outcome.value;
}
