import { listProjects } from "../config/projects.ts";
import { readCharter } from "../config/repo-file.ts";
import { hashOf, isAgent } from "../ledger/candidate.ts";
import type { NotePath } from "../ledger/note-path.ts";
import { editNote, ownTextOf, withOwnText } from "../ledger/notes.ts";
import { Proposals } from "../ledger/proposals.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { citedBy } from "../retrieval/drift/cited-now.ts";
import { blockIn, withBlock } from "../text/curated-block.ts";
import { parseBound } from "../text/dates.ts";
import { readDetails } from "../text/details.ts";
import { withFields } from "../text/item-fields.ts";
import { everyProject } from "../text/metadata.ts";
import { readLines } from "../text/sections.ts";
import { agentRefused, requireAuthority } from "./authority.ts";
import { type Desk, mayDecide } from "./desk.ts";

export interface OwnNote {
  readonly body: string;
  readonly global?: boolean;
  readonly pinned?: boolean;
  /** False takes it off. */
  readonly expires?: string | false;
}

/** Why a note cannot go straight into Knowledge, if it cannot. */
export function reasonForReview(
  desk: Pick<Desk, "ledger" | "witness">,
  { isShared }: Pick<NotePath, "isShared">,
): string | undefined {
  const isDirect = () => readCharter(desk.ledger.root).file?.shared?.writePolicy === "direct";
  if (isShared && (isAgent(desk.witness) || !isDirect()))
    return "Shared memory is written through review, and added to as an item.";
  return mayDecide(desk) ? undefined : "This repository does not take a write that an agent relays.";
}

/** Replaces the file's own text, and leaves the approved items in it. False if it was so already. */
export async function writeNote(desk: Desk, target: NotePath, note: OwnNote): Promise<boolean> {
  const { body, global, pinned, expires } = note;
  const { project } = desk.memory.scope;
  if (global && isAgent(desk.witness))
    throw agentRefused(
      "That note is for every project",
      "Ask the user to run `ams write` in their own terminal, or propose it with `ams remember --global`.",
    );
  const edit = (text: string) => {
    const [had, given] = [text, body].map((one) => readLines(one).frontMatter.fields);
    const owner = had?.get("project")?.[0];
    if (owner && owner !== everyProject && project && !project.keys.includes(owner.toLowerCase())) {
      const fix = "Choose another path, or write it from that project's folder.";
      const known = listProjects(desk.ledger.root).find(({ keys }) => keys.includes(owner.toLowerCase()));
      // A note that names no project is found in all of them.
      const name = known?.name ?? (/^p-[\da-f]{12}$/.test(owner) ? owner : undefined);
      if (name !== undefined)
        throw new AmsError("INVALID_INPUT", `${target.path} belongs to another project (${name}).`, fix);
    }
    // A note stays in the project that it was in, or in none.
    const isNew = ownTextOf(text, target.file).trim() === "";
    const fields = {
      ...((global || !given?.has("project")) && { project: global ? undefined : isNew ? project?.id : owner }),
      ...((pinned !== undefined || !given?.has("pinned")) && {
        pinned: (pinned ?? had?.get("pinned")?.[0] === "true") || undefined,
      }),
      ...((expires !== undefined || !given?.has("expires_at")) && {
        expires_at: (expires ?? lasting(had?.get("expires_at")?.[0])) || undefined,
      }),
    };
    const cited = citedBy(desk.memory, {
      content: body,
      files: given && readDetails(given, () => {}).files,
      project: "project" in fields ? fields.project : given?.get("project")?.[0],
    });
    const own = withFields(`${body.trimEnd()}\n`, { ...fields, cited });
    return withOwnText(text, target.file, withBlock(own, blockIn(own) ?? blockIn(text)));
  };
  requireAuthority(desk, `ams write ${target.path}`, [[target.file, edit]]);
  const changed = await editNote(desk.ledger, target.file, edit);
  if (changed) await recordChange(desk, "write", target, body);
  return changed;
}

/** New text under a date that has passed would be hidden as soon as it was written. */
function lasting(expiry: string | undefined): string | undefined {
  return expiry && (parseBound(expiry, "end") ?? "") > new Date().toISOString() ? expiry : undefined;
}

/** With no candidate, a change to Knowledge is still somebody's decision. */
export function recordChange(
  { ledger, witness }: Pick<Desk, "ledger" | "witness">,
  decision: "write" | "restore",
  { path }: Pick<NotePath, "path">,
  content: string | Buffer,
): Promise<void> {
  const at = new Date().toISOString();
  const id = fingerprint(`${path} ${at}`).slice(0, 14);
  return new Proposals(ledger).record({
    id,
    decision,
    at,
    ...witness,
    content_hash: hashOf(content),
    target_paths: [path],
  });
}
