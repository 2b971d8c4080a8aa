import { readIfThere } from "../../config/json-file.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { absolutePath } from "../../platform/paths.ts";
import { openStore } from "../../transactions/write-context.ts";
import { checkSkillName } from "../containment.ts";
import { type InstallOptions, install, type Order, sourceWith } from "../installing.ts";
import { readProfile } from "../profiles.ts";
import { defaultScope, reachOf } from "../scopes.ts";
import { readSet, type SkillSet } from "../set-format.ts";
import { missingScopes, ordersFor } from "../sets.ts";
import { editSkillsConfig, sourceMeant } from "../sources/registry.ts";
import { Upstreams } from "../sources/upstreams.ts";
import { requirePerson, type Warden } from "../warden.ts";

interface Request extends InstallOptions {
  readonly names: readonly string[];
  readonly source?: string;
  readonly ref?: string;
  readonly scope?: string;
  readonly all?: boolean;
  readonly profile?: string;
  readonly lock?: string;
  readonly latest?: boolean;
}

const misuse = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help skills install`.");

export async function installRequested(context: Context, warden: Warden, request: Request) {
  if (!request.dry_run) requirePerson(warden, `install ${request.names.map(checkSkillName).join(" ")} …`);
  const upstreams = new Upstreams(warden);
  const set = await setRequested(context, request);
  if (!set) return install(warden, await ordersByName(warden, upstreams, request), request);

  // Every look-up ends before a failure is reported, since each holds a mirror.
  const orders = ordersFor(warden, upstreams, set, request.latest);
  await Promise.allSettled(orders);
  const [ready, scopes] = [await Promise.all(orders), missingScopes(warden, set)];
  if (!request.dry_run && Object.keys(scopes).length > 0)
    await editSkillsConfig(warden.home, (skills) => Object.assign(skills, { scopes: { ...scopes, ...skills.scopes } }));
  return install(warden, ready, request);
}

async function setRequested(
  context: Context,
  { profile, lock, names, ...rest }: Request,
): Promise<SkillSet | undefined> {
  if (profile === undefined && lock === undefined) return undefined;
  if ((profile && lock) || rest.source || rest.ref || rest.scope)
    throw misuse("A profile or a lock file says where its skills come from and go; give one, and no source or scope.");
  const set = profile
    ? readProfile(await openStore(context, context.scope), profile)
    : readLock(absolutePath(lock ?? ""));
  const absent = names.find((name) => !set.skills.some((skill) => skill.name === name));
  if (absent) throw new AmsError("NOT_FOUND", `${profile ?? lock} has no skill named ${absent}.`, "Name none for all.");
  return { ...set, skills: set.skills.filter(({ name }) => names.length === 0 || names.includes(name)) };
}

function readLock(path: string): SkillSet {
  const bytes = readIfThere(path);
  if (bytes) return readSet(bytes, path);
  throw new AmsError("NOT_FOUND", `There is no ${path}.`, "`ams skills lock --write` makes one.");
}

async function ordersByName(warden: Warden, upstreams: Upstreams, request: Request): Promise<Order[]> {
  const { settings } = warden;
  const named = request.source === undefined ? undefined : sourceMeant(settings, request.source, request.ref);
  if (!named && (request.all || request.ref)) throw misuse("--all and --ref need a --source.");
  if (request.names.length === 0 && !request.all) throw misuse("Name a skill, or give --all, --profile or --lock.");
  const reach = reachOf(settings, request.scope ?? defaultScope);
  const listed = named && request.all ? (await upstreams.require(named)).listings.map(({ name }) => name) : [];
  const orders: Order[] = [];
  for (const name of new Set([...request.names, ...listed].map(checkSkillName))) {
    const source = named ?? (await sourceWith(warden, upstreams, name));
    orders.push({ name, source, reach, offer: await upstreams.offer(source, name) });
  }
  if (orders.length > 0) return orders;
  throw new AmsError("NOT_FOUND", `${named?.url} has no skill.`, "A skill is a committed folder with a SKILL.md.");
}
