import type { Scope } from "../config/scope.ts";
import type { Rating } from "../store/records/feedback.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { Filter } from "./filters.ts";
import { recordsWhere } from "./item-record.ts";
import { ratingsInForce, ratingsOf } from "./reputation.ts";

const list = "(SELECT value FROM json_each(?))";
const withIds = `id IN (SELECT item FROM names WHERE name IN (SELECT lower(value) FROM json_each(?))) AND key IN ${list}`;
const ofTheirChats = `session IS NOT NULL AND session IN (SELECT session FROM items WHERE ${withIds})`;

/** An agent alone never changes what other people or other projects are told. */
function appliesTo({ user, project }: Scope, rating: Rating): boolean {
  if (rating.agent === undefined) return true;
  return rating.by === user && (rating.project === undefined || project?.keys.includes(rating.project) === true);
}

/** Keeps what was rated `wrong` out of all that an agent is handed. A chat goes with its summary and its other parts. */
export function notRatedWrong(readContext: ReadContext): Filter[] {
  const ratings = ratingsOf(readContext);
  const withholds = (rating: Rating) => rating.signal === "wrong" && appliesTo(readContext.scope, rating);
  const suspects = [...ratings].flatMap(([id, ofItem]) => (ofItem.some(withholds) ? id : []));
  if (suspects.length === 0) return [];
  const wrong = recordsWhere(readContext.db, [{ sql: withIds, parameters: Array(2).fill(JSON.stringify(suspects)) }])
    .filter((record) => ratingsInForce(record, ratings).some(withholds))
    .map(({ id }) => id);
  const refuses = `id IN (SELECT id FROM items WHERE ${withIds} UNION SELECT id FROM items WHERE ${ofTheirChats})`;
  const parameters = Array(4).fill(JSON.stringify(wrong));
  return wrong.length > 0 ? [{ name: "wrong", value: "items", sql: `NOT (${refuses})`, refuses, parameters }] : [];
}
