// One import for the operations, which are declared by every command and must not load these until they run.
export { adopt } from "../adopting.ts";
export { heldBy } from "../assessment.ts";
export { markPatched, rollBack, uninstall } from "../custody.ts";
export { moveSkill } from "../lifecycle.ts";
export { parsePackage, watchPackages } from "../packages.ts";
export { acceptSkills, diffSkills } from "../reviewing.ts";
export { makeRound } from "../round.ts";
export { lastRound } from "../schedule.ts";
export { addScope, describeScopes, removeScope } from "../scope-settings.ts";
export { editSkillsConfig, sourceMeant } from "../sources/registry.ts";
export { addSource, describeSources, removeSource } from "../sources/settings.ts";
export { Upstreams } from "../sources/upstreams.ts";
export { allSkills, assessmentsOf, lifecycleOf, statusOf } from "../status.ts";
export { unreadNews } from "../store/news.ts";
export { updateSkills } from "../updating.ts";
export { governing, looking, wardenOf } from "./open.ts";
export { installRequested } from "./orders.ts";
export { describeProfiles, lockSkills, saveProfile } from "./set-files.ts";
