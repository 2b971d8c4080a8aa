import { getState, setState } from "../platform/state.ts";

const fact = "last round of skills";

export const lastRound = (home: string) => getState<string>(home, fact);
export const noteRound = (home: string) => void setState(home, fact, new Date().toISOString());

/** A clock that was set back does not put it off. */
export function isRoundDue(home: string, everyHours: number): boolean {
  return Math.abs(Date.now() - new Date(lastRound(home) ?? 0).getTime()) >= everyHours * 3_600_000;
}
