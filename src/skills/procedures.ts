import { existsSync } from "node:fs";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { checkoutAt } from "../config/projects/checkout.ts";
import { listRepositories, resolveRepository } from "../config/repositories.ts";
import { resolveMemoryTarget, resolveScope } from "../config/scope.ts";
import { withScope } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { shortHash } from "../platform/strings.ts";
import { userMemoryFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { registerProject } from "../store/projects.ts";
import { decodeText } from "../text/encoding.ts";
import { setFrontMatterFields } from "../text/markdown/edit.ts";
import { readFrontMatter } from "../text/markdown/front-matter.ts";
import { escapeMarkers } from "../text/markdown/markers.ts";
import { screen } from "../text/secrets/screen.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import type { SkillContext } from "./context.ts";
import { mainFile } from "./files.ts";
import { isReachable, listInstalledSkills } from "./folders/inventory.ts";
import { listSkillScopes } from "./folders/scopes.ts";
import { readSkillManifest } from "./manifest.ts";
import { isTrusted } from "./states.ts";
import { skillKey } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { readSkillVersion } from "./store/versions.ts";

// Copies the text of approved skills into the store as procedures, so that search can find it.

/** This folder is searched but not committed, because each machine has its own skills. */
const proceduresFolder = "cache/skills";

/** Only text that a person has approved may be searched. */
function indexedSkills(skillContext: SkillContext): Skill[] {
  const scopes = listSkillScopes(skillContext.settings);
  return listInstalledSkills(skillContext).filter(
    (skill) => scopes.get(skill.scope)?.index && isTrusted(skill.state) && isReachable(skill),
  );
}

/** Makes the folder hold exactly one note for each of `skills`. The caller must hold the `files` lock. */
async function mirrorProcedures(
  store: MemoryStore,
  skills: readonly Skill[],
  projectOf: (folder: string) => Promise<string | undefined>,
): Promise<void> {
  const folder = store.userPath(proceduresFolder);
  const wanted = new Map(skills.map((skill) => [`${skillKey(skill)}.md`, skill]));
  for (const name of store.list(folder)) if (!wanted.has(name)) store.remove(`${folder}/${name}`);
  for (const [name, skill] of wanted) {
    const note = renderProcedure(store, skill, skill.project && (await projectOf(skill.project)));
    if (store.read(`${folder}/${name}`)?.toString() !== note) await store.write(`${folder}/${name}`, note);
  }
}

/** The skill's own front matter is dropped, so that it cannot pin itself or pass for a decision. */
function renderProcedure({ home, scope }: MemoryStore, skill: Skill, project: string | undefined): string {
  const files = readSkillVersion(home, skill.hash);
  const lines = decodeText(files.get(mainFile)?.bytes ?? Buffer.alloc(0)).text.split("\n");
  const body = lines.slice(readFrontMatter(lines).lineCount).join("\n").trim();
  const { description = "" } = readSkillManifest(new Map([...files].filter(([path]) => path === mainFile)));
  const text = escapeMarkers([`# Skill: ${skill.name}`, description, body].filter(Boolean).join("\n\n"));
  const fields = { type: "procedure", tags: ["skill"], project, version: shortHash(skill.hash) };
  return screen(setFrontMatterFields(`${text}\n`, fields), scope.allowedSecrets).text;
}

/** Updates the procedures in this repository and in any other that has some, so that none finds a disabled skill. */
export async function syncProcedures(context: Context, skillContext: SkillContext): Promise<void> {
  const { home } = skillContext;
  const settings = { ...skillContext.settings, config: readGlobalConfig(home) };
  const indexed = indexedSkills({ ...skillContext, settings });
  const { repository: current, user } = resolveMemoryTarget(settings, context.caller);
  for (const { name, root, server } of listRepositories(home, settings.config)) {
    const skills = indexed.filter(
      ({ project }) => !project || resolveRepository(home, settings.config, checkoutAt(project)).name === name,
    );
    const isWanted = skills.some(({ project }) => project || name === current.name);
    if (server || !(isWanted || existsSync(`${root}/${userMemoryFolder(user)}/${proceduresFolder}`))) continue;
    const repositoryContext = withScope(context, resolveScope(settings, { repository: name, user }));
    await withWriteContext(repositoryContext, {}, async ({ store }) => {
      await mirrorProcedures(store, skills, async (folder) => (await registerProject(store, checkoutAt(folder))).id);
      return { result: undefined, message: "Add a skill's project" };
    });
  }
}
