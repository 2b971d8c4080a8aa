import { join } from "node:path";
import { namePattern } from "../config/names.ts";
import { defaultProjectName } from "../config/projects/aliases.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { findProjectRepository, listRepositories } from "../config/repositories.ts";
import { toFailure } from "../operations/failure.ts";
import type { Context } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { repoAdd, repoImport } from "../repositories/operations.ts";

/** Asks for a line. Throws if the person gives up. */
type Ask = (question: string, fallback?: string) => Promise<string>;

/** Returns the repository that `--repo` names or that the user picks, or undefined if the project already has one. */
export async function chooseRepository(
  context: Context,
  checkout: Checkout,
  github?: boolean,
): Promise<string | undefined> {
  const { settings, caller, monitor } = context;
  if (caller.repository !== undefined || findProjectRepository(settings.home, settings.config, checkout))
    return caller.repository;
  const known = listRepositories(settings.home, settings.config).map(({ name }) => name);
  const required = new AmsError(
    "START_REPOSITORY_REQUIRED",
    `This project has no memory repository yet. Known: ${known.join(", ")}.`,
    `Run \`ams project start --repo ${settings.config.activeRepository ?? known[0]}\`, or run it in a terminal to be asked.`,
  );
  const ask: Ask = async (question, fallback) => {
    const answer = await caller.person?.ask(`${question}${fallback ? ` [${fallback}]` : ""}: `);
    if (answer === undefined) throw required;
    return answer.trim() || fallback || ask(question);
  };
  async function pick<Choice extends string>(question: string, choices: readonly Choice[]): Promise<Choice> {
    const menu = choices.map((choice, index) => `  ${index + 1}. ${choice}\n`).join("");
    const answer = await ask(`${menu}${question}`, "1");
    return choices[Number(answer) - 1] ?? choices.find((choice) => choice === answer) ?? pick(question, choices);
  }

  const suggested = namePattern.test(defaultProjectName(checkout)) ? defaultProjectName(checkout) : undefined;
  const options = {
    async "Create a new memory repository"() {
      const name = await ask("Its name", suggested);
      return (await perform(repoAdd, { name, dir: join(settings.home, "repositories", name), github }, context)).name;
    },
    "Use an existing local memory repository": () => pick("Which one", known),
    async "Import a GitHub memory repository"() {
      const url = await ask("Its URL");
      return (await perform(repoImport, { url, name: await ask("A name for it", suggested) }, context)).name;
    },
  };
  for (;;) {
    try {
      return await options[
        await pick("Where should this project's memory live", Object.keys(options) as (keyof typeof options)[])
      ]();
    } catch (error) {
      if (error === required || toAmsError(error).code === "INTERRUPTED") throw error;
      monitor.say?.(toFailure(error).message);
    }
  }
}
