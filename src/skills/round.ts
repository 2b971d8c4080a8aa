import { adopt } from "./adopting.ts";
import { watchPackages } from "./packages.ts";
import { noteRound } from "./schedule.ts";
import { sourcesOf } from "./sources/registry.ts";
import { Upstreams } from "./sources/upstreams.ts";
import { announce } from "./store/news.ts";
import { keyOf } from "./store/records.ts";
import { updateSkills } from "./updating.ts";
import type { Warden } from "./warden.ts";

/** Adopts, updates and looks at packages, asking each source once. It approves nothing. */
export async function makeRound(warden: Warden, { deep }: { deep?: boolean }) {
  const { home } = warden;
  // First, so that a round that fails or is killed is not repeated at once.
  noteRound(home);
  const upstreams = new Upstreams(warden);
  const adoption = await adopt(warden, upstreams, {});
  for (const skill of adoption.adopted) {
    const source = sourcesOf(warden.settings).find(({ name }) => name === skill.source);
    const detail = `it was put in an agent's folder, and is now tracked${source ? `, from ${source.url}` : ""}`;
    await announce(home, keyOf(skill), { kind: "discovered", name: skill.name, detail, version: skill.hash });
  }
  for (const { name, reason } of adoption.skipped)
    await announce(home, name, { kind: "failed", name, detail: reason, version: reason });
  const updates = await updateSkills(warden, { deep }, upstreams);
  return { ...updates, ...adoption, packages: await watchPackages(warden) };
}
