import { realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { selectValue } from "../../../platform/sqlite/connection.ts";
import { type Grammar, hasFlag, intentBy, listOf, unlessGiven, wordPlaces } from "../../launch/arguments.ts";
import { type Launcher, renderDeliveryFunctions } from "../../launch/launcher.ts";
import { hasTable, withForeignDatabase } from "../../transcripts/client-database.ts";

const grammar: Grammar = {
  valued: listOf("-m --model --prompt --agent --log-level --port --hostname"),
  otherCommands: listOf(`completion acp mcp attach debug providers auth agent upgrade uninstall serve web models stats
    export import github pr session plugin plug db update api service reload pair`),
  otherFlags: ["-v", "--attach", "--server"],
  naming: ["-s", "--session"],
  choosing: ["-c", "--continue", "--fork"],
};

const pluginFor = (folder: string) => `import fs from "node:fs";
${renderDeliveryFunctions(folder)}
const server = async () => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    note(sessionID);
    const text = take();
    const id = (parts.at(-1)?.id ?? "prt_" + message.id) + "run";
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  },
  event: async ({ event }) => {
    if (event.type === "session.idle") note(event.properties.sessionID);
  },
});
const setup = async ({ session }) => {
  await session.hook("prompt", async ({ sessionID, delivery }) => {
    if ((await session.get({ sessionID })).parentID) return;
    note(sessionID);
    const text = take();
    if (text) await session.synthetic({ sessionID, text, delivery, resume: false });
  });
};
export default { id: "ams-run", server, setup };
`;

/** By its package, since asking the program would delay every launch. */
const isSecondVersion = (program: string) => /[/\\]@opencode[/\\]cli/.test(realpathSync(program));

export const opencodeLauncher: Launcher = {
  agent: "opencode",
  title: "opencode",
  programs: ["opencode"],
  parseIntent: (args) => intentBy(grammar, args),
  yoloFlags: (args) => unlessGiven(args, "--auto"),
  buildArguments(args, { resume, flags }) {
    const [first = -1] = wordPlaces(args, [...grammar.valued, ...grammar.naming]);
    return args.toSpliced(
      ["run", "mini"].includes(args[first] ?? "") ? first + 1 : 0,
      0,
      ...(resume ? ["--session", resume] : []),
      ...flags,
    );
  },
  // Its lists of plugins add up.
  handoffChannel({ folder, args, env, program }) {
    if (env.OPENCODE_CONFIG_CONTENT || env.OPENCODE_PURE || hasFlag(args, ["--pure"])) return undefined;
    const OPENCODE_CONFIG_CONTENT = JSON.stringify({ plugin: [pathToFileURL(join(folder, "ams-run")).href] });
    // Version 2 would else use a shared server, which has the variables of whoever started it.
    const flags = program && isSecondVersion(program) ? unlessGiven(args, "--standalone") : [];
    return {
      proof: "courier",
      flags,
      env: { OPENCODE_CONFIG_CONTENT },
      files: { "ams-run/index.js": pluginFor(folder) },
    };
  },
  canResume: ({ format, path }, id) =>
    format === "database"
      ? withForeignDatabase(path, async (db) =>
          ["session", "session_v2"].some(
            (table) => hasTable(db, table) && selectValue(db, `SELECT 1 FROM ${table} WHERE id = ?`, id),
          ),
        )
      : basename(path) === `${id}.json`,
};
