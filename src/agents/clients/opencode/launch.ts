import { realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { selectValue } from "../../../platform/sqlite/connection.ts";
import {
  type CommandLineSyntax,
  findPositionals,
  flagIfMissing,
  hasFlag,
  parseIntent,
  wordList,
} from "../../launch/arguments.ts";
import { type Launcher, renderDeliveryFunctions } from "../../launch/launcher.ts";
import { hasTable, withClientDatabase } from "../../transcripts/client-database.ts";

const syntax: CommandLineSyntax = {
  valueFlags: wordList("-m --model --prompt --agent --log-level --port --hostname"),
  nonChatCommands:
    wordList(`completion acp mcp attach debug providers auth agent upgrade uninstall serve web models stats
    export import github pr session plugin plug db update api service reload pair`),
  nonChatFlags: ["-v", "--attach", "--server"],
  sessionIdFlags: ["-s", "--session"],
  sessionChoiceFlags: ["-c", "--continue", "--fork"],
};

const renderDeliveryPlugin = (folder: string) => `import fs from "node:fs";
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

/** This looks at the package's path, since asking the program would delay every launch. */
const isVersion2 = (program: string) => /[/\\]@opencode[/\\]cli/.test(realpathSync(program));

export const opencodeLauncher: Launcher = {
  agent: "opencode",
  title: "opencode",
  programs: ["opencode"],
  parseIntent: (args) => parseIntent(syntax, args),
  yoloFlags: (args) => flagIfMissing(args, "--auto"),
  buildArguments(args, { resume, flags }) {
    const [subcommandIndex = -1] = findPositionals(args, [...syntax.valueFlags, ...syntax.sessionIdFlags]);
    const insertAt = ["run", "mini"].includes(args[subcommandIndex] ?? "") ? subcommandIndex + 1 : 0;
    return args.toSpliced(insertAt, 0, ...(resume ? ["--session", resume] : []), ...flags);
  },
  // opencode joins the plugin lists of all its configurations, so the user's plugins still load.
  handoffChannel({ folder, args, env, program }) {
    if (env.OPENCODE_CONFIG_CONTENT || env.OPENCODE_PURE || hasFlag(args, ["--pure"])) return undefined;
    const OPENCODE_CONFIG_CONTENT = JSON.stringify({ plugin: [pathToFileURL(join(folder, "ams-run")).href] });
    // Version 2 would otherwise use a shared server, which has the variables of whoever started it.
    const flags = program && isVersion2(program) ? flagIfMissing(args, "--standalone") : [];
    return {
      proof: "courier",
      flags,
      env: { OPENCODE_CONFIG_CONTENT },
      files: { "ams-run/index.js": renderDeliveryPlugin(folder) },
    };
  },
  canResume({ format, path }, id) {
    if (format !== "database") return basename(path) === `${id}.json`;
    return withClientDatabase(path, async (db) =>
      ["session", "session_v2"].some(
        (table) => hasTable(db, table) && selectValue(db, `SELECT 1 FROM ${table} WHERE id = ?`, id),
      ),
    );
  },
};
