// One import for the operations, which are declared by every command and must not load these until they run.
export { adoptSkills } from "../install/adopt.ts";
export { installSkills } from "../install/install.ts";
export { changeSkillState, uninstallSkills } from "../install/lifecycle.ts";
export { describeProfiles, lockSkills, saveProfile } from "../install/sets.ts";
export { runRound } from "../round.ts";
export { capabilitiesOf } from "../scan/assessment.ts";
export { addScope, addSource, describeScopes, describeSources, removeScope, removeSource } from "../settings.ts";
export { SourceReader } from "../sources/reader.ts";
export { editSkillsConfig, resolveSource } from "../sources/registry.ts";
export { assessCopies, describeLifecycle, describeSkill, listSkills } from "../status.ts";
export { unreadNews } from "../store/news.ts";
export { lastRound } from "../store/records.ts";
export { openSkillContext, withSkillsRead, withSkillsWrite } from "../transactions.ts";
export { checkPackages, parsePackage } from "../updates/packages.ts";
export { acceptSkills, diffSkills } from "../updates/review.ts";
export { markPatched, rollBackSkill } from "../updates/rollback.ts";
export { updateSkills } from "../updates/update.ts";
