import * as z from "zod";
import { packagePattern } from "../../config/files/skills-config.ts";
import { withDeadline } from "../../platform/async.ts";
import { messageOf } from "../../platform/errors.ts";
import { stripCredentials } from "../../platform/git-url.ts";
import { openDispatcher } from "../../platform/http.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import type { SkillContext } from "../context.ts";
import { addNews } from "../store/news.ts";

export interface PackageStatus {
  /** Such as `npm:left-pad`. */
  readonly package: string;
  /** The version that the user named, or else the one that was the latest when watching began. */
  readonly current?: string;
  readonly latest?: string;
  readonly outdated: boolean;
  /** Where its release notes are. */
  readonly url?: string;
  readonly error?: string;
}

const Version = z.string().regex(/^\d[\w.+!-]{0,39}$/);
const timeoutMs = 15_000;
const maxReplyBytes = 32 * 2 ** 20;

const withoutSlash = (url: string) => url.replace(/\/+$/, "");

/** Each honours the variable that its own installer does. */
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

export function parsePackage(written: string) {
  const [, isNpm, npmName, , pypiName = "", version] = packagePattern.exec(written) ?? [];
  const [registry, name] = [isNpm ? "npm" : "pypi", npmName ?? pypiName] as const;
  return { id: `${registry}:${name}`, registry, name, version };
}

/** It only reads the registries. Nothing is downloaded or upgraded. */
export async function checkPackages({ home, settings, monitor }: SkillContext): Promise<PackageStatus[]> {
  const watched = settings.config.skills?.packages ?? [];
  if (watched.length === 0) return [];
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ maxResponseSize: maxReplyBytes, connections: 4 });

  async function checkPackage(written: string): Promise<PackageStatus> {
    const { id, registry, name, version } = parsePackage(written);
    const { address, accept, Latest, page } = registries[registry];
    const known = version ?? getState<string>(home, `package ${id}`);
    try {
      const signal = withDeadline(monitor.signal, timeoutMs);
      const response = await fetch(address(name), { dispatcher, signal, headers: { accept } });
      if (!response.ok) throw new Error(`its registry answered ${response.status}`);
      const latest = Latest.safeParse(await response.json().catch(() => undefined)).data;
      if (!latest) throw new Error("its registry named no latest version");
      if (!known) setState(home, `package ${id}`, latest);
      const [current, outdated] = [known ?? latest, isNewer(latest, known ?? latest)];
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

/** By the leading numbers, which npm's and PyPI's schemes share. Where those tie, a release follows its previews. */
export function isNewer(version: string, than: string): boolean {
  const split = (text: string) => {
    const [, numbers = "", rest = ""] = /^([\d.]*\d)(.*)$/.exec(text) ?? [];
    return {
      numbers: numbers.replace(/(\.0+)+$/, ""),
      rank: /^[.-]?post/.test(rest) ? 2 : /^(\+|$)/.test(rest) ? 1 : 0,
      rest,
    };
  };
  const [a, b] = [split(version), split(than)];
  const compareNumeric = (x: string, y: string) => x.localeCompare(y, "en", { numeric: true });
  return (
    (compareNumeric(a.numbers, b.numbers) || a.rank - b.rank || (a.rank === 1 ? 0 : compareNumeric(a.rest, b.rest))) > 0
  );
}
