import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable } from "../output/format.ts";
import { bold, dim, success, table } from "../output/style.ts";

export const teamViews = {
  tokenCreate: ({ id, user, role, token }: OutputOf<"tokenCreate">) =>
    [success(`Token ${id}, for ${bold(user)} as ${role}. It is shown only this once:`), "", `  ${token}`].join("\n"),
  tokenList: renderTokens,
  tokenRevoke: ({ id, user }: OutputOf<"tokenRevoke">) => success(`Token ${id} of ${bold(user)} is revoked`),
  activity: renderActivity,
};

function renderTokens({ tokens }: OutputOf<"tokenList">): string {
  if (tokens.length === 0) return "There are no tokens. `ams token create --user NAME` makes one.";
  const rows = tokens.map(({ id, user, role, created, expires, revoked, valid, label = "" }) => {
    const whileValid = expires ? `until ${localDay(expires)}` : "valid";
    const unlessRevoked = valid ? whileValid : "expired";
    const state = revoked ? "revoked" : unlessRevoked;
    return [id, user, role, localDay(created), state, printable(label)].map((cell) => (valid ? cell : dim(cell)));
  });
  return table([["Id", "User", "Role", "Made", "State", ""].map(dim), ...rows], 6);
}

function renderActivity({ days }: OutputOf<"activity">): string {
  if (days.length === 0) return "Nobody has called the daemon in that time.";
  const rows = days.map(({ day, user, client, reads, writes }) => [
    day,
    printable(user),
    printable(client),
    formatCount(reads),
    formatCount(writes),
  ]);
  return table([["Day", "User", "Client", "Reads", "Writes"].map(dim), ...rows], 3);
}
