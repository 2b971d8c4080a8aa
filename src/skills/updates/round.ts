import type { SkillContext } from "../context.ts";
import { adoptSkills } from "../install/adopt.ts";
import { SourceReader } from "../sources/reader.ts";
import { listSources } from "../sources/registry.ts";
import { addNews } from "../store/news.ts";
import { recordRound, skillKey } from "../store/records.ts";
import { checkPackages } from "./packages.ts";
import { updateSkills } from "./update.ts";

/**
 * Runs one round of updates, for `ams skills run` or the daemon: adopts skills, updates them and checks the watched
 * packages. It asks each source once, and approves nothing.
 */
export async function runRound(skillContext: SkillContext, { deep }: { deep?: boolean }) {
  const { home } = skillContext;
  // The round is recorded first, so that one that fails or is killed is not repeated at once.
  recordRound(home);
  const reader = new SourceReader(skillContext);
  const adoption = await adoptSkills(skillContext, reader, {});
  for (const skill of adoption.adopted) {
    const source = listSources(skillContext.settings).find(({ name }) => name === skill.source);
    const detail = `it was put in an agent's folder, and is now tracked${source ? `, from ${source.url}` : ""}`;
    await addNews(home, skillKey(skill), { kind: "discovered", name: skill.name, detail, version: skill.hash });
  }
  for (const { name, reason } of adoption.skipped)
    await addNews(home, name, { kind: "failed", name, detail: reason, version: reason });
  const updates = await updateSkills(skillContext, { deep }, reader);
  return { ...updates, ...adoption, packages: await checkPackages(skillContext) };
}
