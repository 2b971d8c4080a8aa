import * as z from "zod";
import { packagePattern } from "../../config/files/skills-config.ts";
import { reloadContext } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { withDeadline } from "../../platform/async.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { stripCredentials } from "../../platform/git-url.ts";
import { openDispatcher } from "../../platform/http.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import type { SkillContext } from "../context.ts";
import type { PackageStatus } from "../schemas.ts";
import { editSkillsConfig } from "../sources/registry.ts";
import { addNews } from "../store/news.ts";
import { openSkillContext } from "../transactions.ts";

const Version = z.string().regex(/^\d[\w.+!-]{0,39}$/);
const timeoutMs = 15_000;
const maxReplyBytes = 32 * 2 ** 20;

const withoutSlash = (url: string) => url.replace(/\/+$/, "");

/** Each registry honours the environment variable that its own installer uses. */
const registries = {
  npm: {
    address: (name: string, env = process.env) =>
      `${withoutSlash(env.npm_config_registry || env.NPM_CONFIG_REGISTRY || "https://registry.npmjs.org")}/${name.replace("/", "%2f")}`,
    accept: "application/vnd.npm.install-v1+json, application/json",
    Latest: z.object({ "dist-tags": z.object({ latest: Version }) }).transform((reply) => reply["dist-tags"].latest),
    page: (name: string, version: string) => `https://www.npmjs.com/package/${name}/v/${version}`,
  },
  pypi: {
    address: (name: string, env = process.env) =>
      `${withoutSlash(env.PIP_INDEX_URL || "https://pypi.org").replace(/\/simple$/, "")}/pypi/${name}/json`,
    accept: "application/json",
    Latest: z.object({ info: z.object({ version: Version }) }).transform((reply) => reply.info.version),
    page: (name: string, version: string) => `https://pypi.org/project/${name}/${version}/`,
  },
};

function parsePackage(spec: string) {
  const [, isNpm, npmName, , pypiName = "", version] = packagePattern.exec(spec) ?? [];
  const registry: keyof typeof registries = isNpm ? "npm" : "pypi";
  const name = npmName ?? pypiName;
  return { id: `${registry}:${name}`, registry, name, version };
}

/** Changes the list of watched packages, and then checks them all. */
export async function watchPackages(context: Context, { add, remove }: { add: string[]; remove: string[] }) {
  const isAmong = (specs: readonly string[], spec: string) =>
    specs.some((other) => parsePackage(other).id === parsePackage(spec).id);
  if (add.length + remove.length > 0) {
    await editSkillsConfig(context.settings.home, (skills) => {
      const { packages = [] } = skills;
      const unknown = remove.find((spec) => !isAmong(packages, spec));
      if (unknown) throw new AmsError("NOT_FOUND", `${unknown} is not watched.`, "`ams skills packages` lists them.");
      skills.packages = [...packages.filter((spec) => !isAmong([...add, ...remove], spec)), ...new Set(add)];
    });
  }
  return checkPackages(openSkillContext(reloadContext(context, {})));
}

/** Asks the registries for the latest versions. Nothing is downloaded or upgraded. */
export async function checkPackages({ home, settings, monitor }: SkillContext): Promise<PackageStatus[]> {
  const watched = settings.config.skills?.packages ?? [];
  if (watched.length === 0) return [];
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ maxResponseSize: maxReplyBytes, connections: 4 });

  async function checkPackage(spec: string): Promise<PackageStatus> {
    const { id, registry, name, version } = parsePackage(spec);
    const { address, accept, Latest, page } = registries[registry];
    const known = version ?? getState<string>(home, `package ${id}`);
    try {
      const signal = withDeadline(monitor.signal, timeoutMs);
      const response = await fetch(address(name), { dispatcher, signal, headers: { accept } });
      if (!response.ok) throw new Error(`its registry answered ${response.status}`);
      const latest = Latest.safeParse(await response.json().catch(() => undefined)).data;
      if (!latest) throw new Error("its registry named no latest version");
      if (!known) setState(home, `package ${id}`, latest);
      const current = known ?? latest;
      const outdated = isNewer(latest, current);
      if (outdated)
        await addNews(home, id, { kind: "package", name, detail: `${current} → ${latest}`, version: latest });
      return { package: id, current, latest, outdated, url: page(name, latest) };
    } catch (error) {
      const cause = stripCredentials(messageOf((error as Error).cause ?? error));
      return { package: id, current: known, outdated: false, error: cause };
    }
  }

  return Promise.all(watched.map(checkPackage)).finally(() => dispatcher.destroy());
}

const stages = { preview: 0, release: 1, postRelease: 2 };

function parseVersion(version: string) {
  const [, numbers = "", suffix = ""] = /^([\d.]*\d)(.*)$/.exec(version) ?? [];
  let stage = /^(\+|$)/.test(suffix) ? stages.release : stages.preview;
  if (/^[.-]?post/.test(suffix)) stage = stages.postRelease;
  return { numbers: numbers.replace(/(\.0+)+$/, ""), stage, suffix };
}

/** Compares the leading numbers, which npm and PyPI treat alike. If those are equal, a release follows its previews. */
export function isNewer(version: string, than: string): boolean {
  const a = parseVersion(version);
  const b = parseVersion(than);
  const compareNumeric = (x: string, y: string) => x.localeCompare(y, "en", { numeric: true });
  const bySuffix = a.stage === stages.release ? 0 : compareNumeric(a.suffix, b.suffix);
  return (compareNumeric(a.numbers, b.numbers) || a.stage - b.stage || bySuffix) > 0;
}
