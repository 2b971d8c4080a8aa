// One import for the operations, which are declared by every command and must not load these until they run.
export { adopt } from "../../skills/adopting.ts";
export { heldBy } from "../../skills/assessment.ts";
export { markPatched, rollBack, uninstall } from "../../skills/custody.ts";
export { moveSkill } from "../../skills/lifecycle.ts";
export { parsePackage, watchPackages } from "../../skills/packages.ts";
export { acceptSkills, diffSkills } from "../../skills/reviewing.ts";
export { makeRound } from "../../skills/round.ts";
export { lastRound } from "../../skills/schedule.ts";
export { addScope, describeScopes, removeScope } from "../../skills/scope-settings.ts";
export { editSkillsConfig, sourceMeant } from "../../skills/sources/registry.ts";
export { addSource, describeSources, removeSource } from "../../skills/sources/settings.ts";
export { Upstreams } from "../../skills/sources/upstreams.ts";
export { allSkills, assessmentsOf, lifecycleOf, statusOf } from "../../skills/status.ts";
export { unreadNews } from "../../skills/store/news.ts";
export { updateSkills } from "../../skills/updating.ts";
export { governing, looking, wardenOf } from "./open.ts";
export { installRequested } from "./orders.ts";
export { describeProfiles, lockSkills, saveProfile } from "./set-files.ts";
